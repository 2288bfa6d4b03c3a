//! The system under learning.

use std::sync::Arc;

use automata_core::{Alphabet, Kind, Machine};

use crate::Error;
use crate::membership::{OpenTarget, SystemInstance};
use crate::structures::symbol_table::SymbolTable;
use crate::system::{Acceptor, System};

/// Returns the 95 printable ASCII characters, from the space to `~`, as input names.
pub fn list_printable_ascii() -> Vec<String> {
    (' '..='~').map(String::from).collect()
}

/// A system to learn or test, with its kind and its inputs.
pub struct Target<'a> {
    pub(crate) kind: Kind,
    pub(crate) inputs: Alphabet,
    pub(crate) backend: TargetBackend<'a>,
}

pub(crate) enum TargetBackend<'a> {
    Model {
        machine: &'a Machine,
        is_exact: bool,
    },
    Live(Vec<SystemInstance<'a>>),
}

impl<'a> Target<'a> {
    /// A model, whose equivalence with each hypothesis is decided exactly.
    pub fn from_model(machine: &'a Machine) -> Self {
        Self::from_simulation(machine, true)
    }

    /// A model that can only be tested, as if it were a live system.
    pub fn from_black_box(machine: &'a Machine) -> Self {
        Self::from_simulation(machine, false)
    }

    /// A live system.
    pub fn system(
        kind: Kind,
        inputs: impl IntoIterator<Item = impl AsRef<str>>,
        system: impl System + 'a,
    ) -> Self {
        Self::from_systems(kind, inputs, [system])
    }

    /// Several instances of one live system, which are queried concurrently.
    pub fn from_systems(
        kind: Kind,
        inputs: impl IntoIterator<Item = impl AsRef<str>>,
        instances: impl IntoIterator<Item = impl System + 'a>,
    ) -> Self {
        let system_instances = instances
            .into_iter()
            .map(|system| SystemInstance::System(Box::new(system)));
        Self {
            kind,
            inputs: inputs.into_iter().collect(),
            backend: TargetBackend::Live(system_instances.collect()),
        }
    }

    /// The language that a closure accepts.
    pub fn language(
        inputs: impl IntoIterator<Item = impl AsRef<str>>,
        accepts: impl FnMut(&[&str]) -> bool + Send + 'a,
    ) -> Self {
        Self::from_acceptors(inputs, [accepts])
    }

    /// The language that each of `instances` accepts. They are queried concurrently.
    pub fn from_acceptors(
        inputs: impl IntoIterator<Item = impl AsRef<str>>,
        instances: impl IntoIterator<Item = impl Acceptor + 'a>,
    ) -> Self {
        let system_instances = instances
            .into_iter()
            .map(|acceptor| SystemInstance::Acceptor(Box::new(acceptor)));
        let backend = TargetBackend::Live(system_instances.collect());
        Self {
            kind: Kind::Dfa,
            inputs: inputs.into_iter().collect(),
            backend,
        }
    }

    fn from_simulation(machine: &'a Machine, is_exact: bool) -> Self {
        let backend = TargetBackend::Model { machine, is_exact };
        Self {
            kind: machine.get_kind(),
            inputs: machine.get_inputs().to_sorted(),
            backend,
        }
    }

    pub(crate) fn open_target(self) -> Result<OpenTarget<'a>, Error> {
        let names = SymbolTable::new(self.kind, self.inputs);
        match self.backend {
            TargetBackend::Live(system_instances)
                if system_instances.is_empty() || names.inputs.is_empty() =>
            {
                Err(Error::EmptyTarget)
            }
            TargetBackend::Live(system_instances) => Ok(OpenTarget {
                names,
                instances: system_instances,
                exact_model: None,
            }),
            TargetBackend::Model {
                machine,
                is_exact: exact,
            } => {
                let model = Arc::new(names.convert_to_automaton(machine)?);
                // With no inputs there is nothing to test, and the single state is known exactly.
                let exact = (exact || names.inputs.is_empty()).then(|| Arc::clone(&model));
                Ok(OpenTarget {
                    names,
                    instances: vec![SystemInstance::Model(model, 0)],
                    exact_model: exact,
                })
            }
        }
    }
}
