//! Byte sources: files, directories, standard input and memory.

use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use arrow_array::RecordBatchReader;

use super::file_set::{is_auxiliary_file, remove_parquet_metadata, sort_rotated_files};
use crate::Error;
use crate::source::live::{Live, PolledPipe, TailReader};

/// A source of traces. It may be compressed with gzip or zstd.
pub struct Source {
    name: String,
    content: Content,
}

enum Content {
    Path(PathBuf),
    StandardInput,
    Stream(Box<dyn Read>),
    Batches(Box<dyn RecordBatchReader>),
}

/// The content of an open [`Source`].
pub(crate) enum OpenSource {
    Stream(Box<dyn Read>),
    Parquet(File),
    Batches(Box<dyn RecordBatchReader>),
}

impl Source {
    /// A file, a directory (all files below it, except hidden ones and documentation), or standard
    /// input for `-`.
    pub fn path(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Self {
                name: "standard input".to_owned(),
                content: Content::StandardInput,
            };
        }
        Self {
            name: path.display().to_string(),
            content: Content::Path(path.to_owned()),
        }
    }

    /// Content in memory. `name` appears in messages, and its extension is used to detect the
    /// format.
    pub fn bytes(name: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self::from_reader(name, Cursor::new(content.into()))
    }

    /// Any stream, named as in [`Source::bytes`].
    pub fn from_reader(name: impl Into<String>, reader: impl Read + 'static) -> Self {
        Self {
            name: name.into(),
            content: Content::Stream(Box::new(reader)),
        }
    }

    /// An Arrow table, which is read like a Parquet file. `name` appears in messages.
    pub fn from_record_batches(
        name: impl Into<String>,
        batches: impl RecordBatchReader + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            content: Content::Batches(Box::new(batches)),
        }
    }

    pub(crate) fn get_name(&self) -> &str {
        &self.name
    }

    /// The size of a regular file.
    pub(crate) fn get_size(&self) -> Option<u64> {
        let Content::Path(path) = &self.content else {
            return None;
        };
        fs::metadata(path)
            .ok()
            .filter(fs::Metadata::is_file)
            .map(|metadata| metadata.len())
    }

    /// Replaces each directory by the files below it, in the order of their names, and orders the
    /// files of a rotated log oldest first.
    pub(crate) fn expand_directories(
        sources: impl IntoIterator<Item = Self>,
    ) -> Result<Vec<Self>, Error> {
        let mut files = Vec::new();
        for source in sources {
            match &source.content {
                Content::Path(path) if path.is_dir() => {
                    let paths = list_files_recursively(path).map_err(|error| {
                        Error::new(format!("cannot list the directory: {error}"))
                            .with_file(&source.name)
                    })?;
                    if paths.is_empty() {
                        return Err(
                            Error::new("the directory contains no files").with_file(&source.name)
                        );
                    }
                    files.extend(paths.into_iter().map(Self::path));
                }
                _ => files.push(source),
            }
        }
        Ok(sort_rotated_files(files, |source| match &source.content {
            Content::Path(path) => Some(path),
            Content::StandardInput | Content::Stream(_) | Content::Batches(_) => None,
        }))
    }

    pub(crate) fn open_content(self) -> Result<OpenSource, Error> {
        Ok(match self.content {
            Content::Path(path) => {
                let mut file = open_file(&path)?;
                let is_parquet = has_parquet_magic(&mut file)
                    .map_err(|error| Error::new(format!("cannot read the file: {error}")))?;
                match is_parquet {
                    true => OpenSource::Parquet(file),
                    false => OpenSource::Stream(Box::new(file)),
                }
            }
            Content::StandardInput => OpenSource::Stream(Box::new(io::stdin())),
            Content::Stream(stream) => OpenSource::Stream(stream),
            Content::Batches(batches) => OpenSource::Batches(batches),
        })
    }

    /// Opens the source for a live read, in which a regular file ends only on cancellation.
    pub(crate) fn open_live<'a>(self, live: &'a Live<'a>) -> Result<Box<dyn Read + 'a>, Error> {
        let opened: io::Result<Box<dyn Read + 'a>> =
            match self.content {
                Content::Path(path) if path.is_file() || !path.exists() => {
                    Ok(Box::new(TailReader::new(open_file(&path)?, path, live)))
                }
                Content::Path(path) => PolledPipe::spawn_reader(|| File::open(path), live)
                    .map(|pipe| Box::new(pipe) as _),
                Content::StandardInput => PolledPipe::spawn_reader(|| Ok(io::stdin()), live)
                    .map(|pipe| Box::new(pipe) as _),
                Content::Stream(stream) => Ok(stream),
                Content::Batches(_) => Err(io::Error::other("it is an Arrow table")),
            };
        opened.map_err(|error| Error::new(format!("cannot follow the input: {error}")))
    }
}

fn open_file(path: &Path) -> Result<File, Error> {
    File::open(path).map_err(|error| {
        Error::new(format!(
            "cannot open the file: {error}; check its name and permissions"
        ))
    })
}

/// Whether `file` is a regular file that starts with Parquet's magic number, and is not text that
/// happens to start with it. Rewinds `file`.
fn has_parquet_magic(file: &mut File) -> io::Result<bool> {
    const HEAD_BYTES: u64 = 16;
    if !file.metadata()?.is_file() {
        return Ok(false);
    }
    let mut head = Vec::new();
    Read::take(&mut *file, HEAD_BYTES).read_to_end(&mut head)?;
    file.rewind()?;
    let is_binary = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    Ok(head.starts_with(b"PAR1") && head.iter().any(is_binary))
}

fn list_files_recursively(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut directories = vec![directory.to_owned()];
    while let Some(directory) = directories.pop() {
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            // Symbolic links to directories are not followed, since they can form cycles.
            if entry.file_type()?.is_dir() {
                directories.push(entry.path());
            } else if entry.path().is_file() && !is_auxiliary_file(&entry.path()) {
                files.push(entry.path());
            }
        }
    }
    remove_parquet_metadata(&mut files, directory);
    files.sort();
    Ok(files)
}
