//! Output files: validated before the work starts, and replaced atomically.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::NamedTempFile;

use super::error::FileError;

type BoxedError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug)]
struct OutputFile {
    path: PathBuf,
    /// `path` with symbolic links resolved, so that replacing the file preserves the link.
    resolved_path: PathBuf,
    /// The file whose permissions the output gets, if that file exists.
    permissions_source: PathBuf,
    extension: &'static str,
}

/// Output files that are writable and are not inputs.
#[derive(Debug)]
pub struct OutputFiles(Vec<OutputFile>);

impl OutputFiles {
    /// Validates `paths` against the `extensions` that the caller can write and the `inputs` that
    /// it reads, so that a long run does not fail at its end.
    pub fn new(
        paths: &[PathBuf],
        extensions: &[&'static str],
        inputs: &[impl AsRef<Path>],
    ) -> Result<OutputFiles, FileError> {
        let outputs = paths.iter().map(|path| {
            OutputFile::new(path, extensions, inputs)
                .map_err(|error| build_write_error(path, error))
        });
        outputs.collect::<Result<_, _>>().map(OutputFiles)
    }

    /// Gives each output the permissions of `source` instead of its own, if `source` exists.
    pub fn inherit_permissions(&mut self, source: &Path) {
        if source.is_file() {
            for output in &mut self.0 {
                source.clone_into(&mut output.permissions_source);
            }
        }
    }

    /// Whether there are no output files.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Writes each file by calling `write_content` with its extension. No file is replaced until
    /// all have been flushed to disk.
    pub fn write_atomically<E: Into<BoxedError>>(
        &self,
        mut write_content: impl FnMut(&str, &mut dyn Write) -> Result<(), E>,
    ) -> Result<(), FileError> {
        let mut staged = Vec::new();
        for output in &self.0 {
            staged.push(
                output
                    .write_temporary_file(&mut write_content)
                    .map_err(|error| build_write_error(&output.path, error))?,
            );
        }
        for (output, file) in self.0.iter().zip(staged) {
            file.persist(&output.resolved_path)
                .map_err(|error| build_write_error(&output.path, error.error))?;
        }
        Ok(())
    }
}

fn build_write_error(path: &Path, source: impl Into<BoxedError>) -> FileError {
    FileError::Write {
        path: path.to_owned(),
        source: source.into(),
    }
}

impl OutputFile {
    fn new(
        path: &Path,
        extensions: &[&'static str],
        inputs: &[impl AsRef<Path>],
    ) -> Result<OutputFile, BoxedError> {
        let actual_extension = path.extension().unwrap_or_default();
        let Some(extension) = extensions
            .iter()
            .find(|e| actual_extension.eq_ignore_ascii_case(e))
        else {
            return Err(format!("the name must end in .{}", extensions.join(", .")).into());
        };
        let output = OutputFile {
            path: path.to_owned(),
            resolved_path: fs::canonicalize(path).or_else(|_| std::path::absolute(path))?,
            permissions_source: path.to_owned(),
            extension,
        };
        if let Ok(existing) = fs::metadata(path) {
            if !existing.is_file() {
                return Err("it is not a regular file".into());
            }
            if existing.permissions().readonly() {
                return Err("it is read-only".into());
            }
            let handle = Handle::from_path(path)?;
            let is_input = inputs.iter().any(|input| {
                let input = input.as_ref();
                is_same_file(&handle, input) || output.is_inside(input)
            });
            if is_input {
                return Err("it is also an input; choose another name".into());
            }
        }
        output.create_temporary_file()?;
        Ok(output)
    }

    /// Whether the output is inside `directory`, in which case it counts as an input.
    fn is_inside(&self, directory: &Path) -> bool {
        fs::canonicalize(directory).is_ok_and(|directory| self.resolved_path.starts_with(directory))
    }

    /// Creates an empty file in the output's directory, since a rename is atomic only within one
    /// file system.
    fn create_temporary_file(&self) -> io::Result<NamedTempFile> {
        let directory = self.resolved_path.parent().unwrap_or(Path::new("."));
        // Unlike tempfile's default mode, this gives the permissions of the user's umask.
        let create = |path: &Path| fs::File::create_new(path);
        let file = tempfile::Builder::new()
            .prefix(".statelearn")
            .make_in(directory, create)?;
        if let Ok(existing) = fs::metadata(&self.permissions_source) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(file)
    }

    fn write_temporary_file<E: Into<BoxedError>>(
        &self,
        write_content: impl FnOnce(&str, &mut dyn Write) -> Result<(), E>,
    ) -> Result<NamedTempFile, BoxedError> {
        let file = self.create_temporary_file()?;
        let mut out = BufWriter::with_capacity(1 << 16, file.as_file());
        write_content(self.extension, &mut out).map_err(Into::<BoxedError>::into)?;
        out.flush()?;
        drop(out);
        file.as_file().sync_all()?;
        Ok(file)
    }
}

fn is_same_file(output: &Handle, input: &Path) -> bool {
    // Opening a named pipe would affect its writer, so only regular files are compared.
    let input = if input == "-" {
        Handle::stdin()
    } else if input.is_file() {
        Handle::from_path(input)
    } else {
        return false;
    };
    input.is_ok_and(|input| input == *output)
}
