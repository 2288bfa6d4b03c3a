//! Reading text files and models.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::error::FileError;
use crate::stochastic::{AnyKind, AnyModel};
use crate::{Kind, Model, ParseError};

const MAX_FILE_BYTES: u64 = 2 << 30;

/// Reads the model at `path`, which is `-` for standard input. `kind` is as for [`Model::parse`].
pub fn load_model(path: &Path, kind: Option<Kind>) -> Result<Model, FileError> {
    parse_file(path, |text| Model::parse(text, kind))
}

/// Reads a model of any kind, as [`load_model`] does. `kind` is as for [`AnyModel::parse`].
pub fn load_any_model(path: &Path, kind: Option<AnyKind>) -> Result<AnyModel, FileError> {
    parse_file(path, |text| AnyModel::parse(text, kind))
}

fn parse_file<T>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, ParseError>,
) -> Result<T, FileError> {
    parse(&read_text(path)?).map_err(|error| FileError::Parse {
        path: path.to_owned(),
        error,
    })
}

/// Reads at most 2 GiB of UTF-8, or of UTF-16 with a byte order mark, from `path`, which is `-`
/// for standard input.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    let bytes = read_decoded(path).map_err(|source| FileError::Read {
        path: path.to_owned(),
        source,
    })?;
    String::from_utf8(bytes).map_err(|error| {
        let valid_prefix = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let error = ParseError {
            line: valid_prefix.split(|&byte| byte == b'\n').count(),
            cause: "this is not UTF-8 text; save the file as UTF-8".to_owned(),
        };
        FileError::Parse {
            path: path.to_owned(),
            error,
        }
    })
}

fn read_decoded(path: &Path) -> io::Result<Vec<u8>> {
    let validate_size = |byte_count: u64| match byte_count {
        ..=MAX_FILE_BYTES => Ok(()),
        _ => Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            "a model may have at most 2 GiB",
        )),
    };
    let source: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        let file = File::open(path)?;
        validate_size(file.metadata()?.len())?;
        Box::new(file)
    };
    let mut bytes = Vec::new();
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source)
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)?;
    validate_size(bytes.len() as u64)?;
    Ok(bytes)
}
