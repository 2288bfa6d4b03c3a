//! Python callables as systems under learning.

use std::collections::HashMap;

use automata_core::Kind;
use hashbrown::DefaultHashBuilder;
use lstar::{Acceptor, Fault, System};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::monitor::Monitor;

/// The callables and the symbol tables of a `statelearn._systems.Callbacks`.
#[derive(FromPyObject)]
pub(crate) struct Callbacks {
    /// `None` for a function from a word to a bool, which is then `step`.
    pub(crate) reset: Option<Py<PyAny>>,
    step: Py<PyAny>,
    /// The Python value of each input, by name.
    input_values: HashMap<String, Py<PyAny>, DefaultHashBuilder>,
    /// A mapping from each output to its name, which adds missing keys.
    output_names: Py<PyAny>,
}

pub(crate) struct PythonSystem<'a> {
    pub(crate) callbacks: &'a Callbacks,
    pub(crate) kind: Kind,
    pub(crate) monitor: &'a Monitor,
}

impl PythonSystem<'_> {
    /// An exception cancels the run, so the learner does not retry, and the fault is never shown.
    fn call_python<T>(&self, callback: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T, Fault> {
        (self.monitor.call_python(callback)).ok_or_else(|| "a callback raised an exception".into())
    }

    fn encode_output(&self, output: &Bound<'_, PyAny>) -> PyResult<String> {
        // A DFA's string reply is validated by the learner, since `"0"` is truthy.
        if self.kind == Kind::Dfa {
            return match output.is_instance_of::<PyString>() {
                true => output.extract(),
                false => Ok(u8::from(output.is_truthy()?).to_string()),
            };
        }
        let output_names = self.callbacks.output_names.bind(output.py());
        output_names.get_item(output)?.extract()
    }
}

impl System for PythonSystem<'_> {
    fn reset(&mut self) -> Result<String, Fault> {
        let reset = self
            .callbacks
            .reset
            .as_ref()
            .ok_or("the system has no reset")?;
        self.call_python(|py| {
            let output = reset.bind(py).call0()?;
            match self.kind {
                Kind::Mealy => Ok(String::new()),
                Kind::Dfa | Kind::Moore => self.encode_output(&output),
            }
        })
    }

    fn step(&mut self, input: &str) -> Result<String, Fault> {
        let Callbacks {
            step, input_values, ..
        } = self.callbacks;
        self.call_python(|py| self.encode_output(&step.bind(py).call1((&input_values[input],))?))
    }
}

impl Acceptor for PythonSystem<'_> {
    fn accepts(&mut self, word: &[&str]) -> Result<bool, Fault> {
        let Callbacks {
            step, input_values, ..
        } = self.callbacks;
        self.call_python(|py| {
            let word = PyTuple::new(py, word.iter().map(|&input| &input_values[input]))?;
            step.bind(py).call1((word,))?.is_truthy()
        })
    }
}
