//! Converts the libraries' errors to Python exceptions.

use automata_core::ParseError;
use automata_core::files::FileError;
use pyo3::prelude::*;

/// Returns the exception that `error` wraps, or else a `statelearn.Error` with its location.
pub(crate) fn convert_error(error: impl Into<anyhow::Error>) -> PyErr {
    let error = match error.into().downcast::<PyErr>() {
        Ok(exception) => return exception,
        Err(error) => error,
    };
    let (file, line) = error.chain().find_map(find_location).unwrap_or_default();
    Python::attach(|py| {
        let arguments = (format!("{error:#}"), file, line);
        py.import("statelearn._diagnostics")
            .and_then(|module| module.call_method1("create_error", arguments))
            .map_or_else(|import_error| import_error, PyErr::from_value)
    })
}

fn find_location(
    error: &(dyn std::error::Error + 'static),
) -> Option<(Option<String>, Option<u64>)> {
    if let Some(trace_io::Error::Invalid(diagnostic)) = error.downcast_ref() {
        return Some((diagnostic.file.clone(), diagnostic.line));
    }
    if let Some(error) = error.downcast_ref::<ParseError>() {
        return Some((None, Some(error.line as u64)));
    }
    let (path, line) = match error.downcast_ref::<FileError>()? {
        FileError::Parse { path, error } => (path, Some(error.line as u64)),
        FileError::Read { path, .. } | FileError::Write { path, .. } => (path, None),
        _ => return None,
    };
    Some((Some(path.display().to_string()), line))
}
