//! `statelearn._native`, the extension module of the Python package.
//!
//! Options arrive as one JSON object, and results leave as the JSON of the libraries' `Serialize`
//! types. `statelearn/_native.pyi` declares the interface.

#![cfg(feature = "extension")]

mod analysis;
mod data;
mod error;
mod learn;
mod model;
mod monitor;
mod options;
mod probe;
mod system;
mod trace_list;

use std::ffi::OsString;
use std::process::ExitCode;

use pyo3::prelude::*;

/// Runs the `statelearn` command, and returns its exit code.
#[pyfunction]
fn run_command_line(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    let exit_code = py.detach(|| statelearn::run(&trace_io::Registry::new(), arguments));
    (0..u8::MAX)
        .find(|&code| ExitCode::from(code) == exit_code)
        .unwrap_or(u8::MAX)
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("FORMAT_VERSION", automata_core::FORMAT_VERSION)?;
    module.add_class::<model::NativeModel>()?;
    module.add_class::<trace_list::TraceTable>()?;
    module.add_function(wrap_pyfunction!(analysis::check_traces, module)?)?;
    module.add_function(wrap_pyfunction!(analysis::diff_models, module)?)?;
    module.add_function(wrap_pyfunction!(analysis::generate_suite, module)?)?;
    module.add_function(wrap_pyfunction!(analysis::score_traces, module)?)?;
    module.add_function(wrap_pyfunction!(analysis::verify_properties, module)?)?;
    module.add_function(wrap_pyfunction!(learn::learn_model, module)?)?;
    module.add_function(wrap_pyfunction!(model::load_model, module)?)?;
    module.add_function(wrap_pyfunction!(model::parse_model, module)?)?;
    module.add_function(wrap_pyfunction!(probe::probe_system, module)?)?;
    module.add_function(wrap_pyfunction!(trace_list::build_trace_table, module)?)?;
    module.add_function(wrap_pyfunction!(trace_list::split_label, module)?)?;
    module.add_function(wrap_pyfunction!(run_command_line, module)?)
}
