//! Reads a file of templates.

use std::fs::File;
use std::io;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

use crate::Error;

/// Reads the templates in `path`, one per line, for [`Reading::templates`](crate::Reading::templates).
///
/// # Errors
/// If the file cannot be read or contains no templates.
pub fn read_templates(path: &Path) -> Result<Vec<String>, Error> {
    let file_name = path.display().to_string();
    let text = File::open(path)
        .and_then(|file| io::read_to_string(DecodeReaderBytes::new(file)))
        .map_err(|error| Error::new(format!("cannot read {file_name}: {error}")))?;
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let templates: Vec<String> = lines.map(str::to_owned).collect();
    if templates.is_empty() {
        let message =
            "the file contains no templates; `statelearn traces --list-templates` prints them";
        return Err(Error::at(1, message).with_file(&file_name));
    }
    Ok(templates)
}
