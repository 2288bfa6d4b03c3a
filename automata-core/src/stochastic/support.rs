//! The support of a stochastic machine, and minimisation through it.

use super::builder::StochasticBuilder;
use super::machine::{StochasticMachine, StochasticTransition};
use super::model::{AnyModel, StochasticModel};
use crate::{Alphabet, Counts, Kind, Machine, Model, SupportLabels, Symbol, Transition};

/// The runs of positive probability, as a deterministic automaton over input/output pairs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Support {
    /// A DFA in which every state accepts. Its state ids and transition indices equal those of the
    /// stochastic machine. Its inputs are named `input / output`, with `'` appended if two pairs
    /// would have the same name; they are in the order of `pairs`, which need not be byte order.
    pub machine: Machine,
    /// The stochastic machine's input and output for each input of `machine`, sorted.
    pub pairs: Vec<(Symbol, Symbol)>,
}

impl Support {
    /// The input of [`Support::machine`] that stands for `input` and `output`, if there is one.
    pub fn find_pair_symbol(&self, input: Symbol, output: Symbol) -> Option<Symbol> {
        let index = self.pairs.binary_search(&(input, output)).ok()?;
        Some(Symbol(index as u32))
    }
}

impl StochasticMachine {
    /// Builds the automaton of the possible runs.
    pub fn to_support(&self) -> Support {
        let mut pairs: Vec<_> = (self.transitions.iter().map(|it| (it.input, it.output))).collect();
        pairs.sort_unstable();
        pairs.dedup();
        let mut names = Alphabet::new();
        for &(input, output) in &pairs {
            let (input, output) = (self.inputs.get_name(input), self.outputs.get_name(output));
            names.intern_name(&SupportLabels::build_pair_name(input, output, &names));
        }
        let transitions = self.transitions.iter().map(|it| Transition {
            input: Symbol(pairs.partition_point(|&pair| pair < (it.input, it.output)) as u32),
            output: Symbol::ACCEPT,
            target: it.target,
        });
        let machine = Machine {
            kind: Kind::Dfa,
            inputs: names,
            outputs: Alphabet::new_dfa_outputs(),
            state_outputs: vec![Symbol::ACCEPT; self.state_count()],
            row_starts: self.row_starts.iter().map(|&start| start as u32).collect(),
            transitions: transitions.collect(),
        };
        Support { machine, pairs }
    }

    /// Merges the states that give every run exactly the same probability. Counts are dropped.
    pub fn minimized(&self) -> StochasticMachine {
        // The support becomes a Mealy machine whose outputs are the probabilities.
        let Support { mut machine, pairs } = self.to_support();
        machine.kind = Kind::Mealy;
        machine.state_outputs.fill(Symbol::default());
        machine.outputs = Alphabet::new();
        for (labelled, original) in machine.transitions.iter_mut().zip(&self.transitions) {
            labelled.output = (machine.outputs).intern_name(&original.probability.to_string());
        }
        let minimal = machine.minimized();
        let pair_symbols = minimal.inputs.intern_into(&mut machine.inputs);
        let mut builder = StochasticBuilder::new(self.inputs.clone(), self.outputs.clone());
        for (source, it) in minimal.iter_transitions() {
            let (input, output) = pairs[pair_symbols[it.input.as_index()].as_index()];
            let transition = StochasticTransition {
                input,
                output,
                target: it.target,
                probability: minimal.outputs.get_name(it.output).parse().unwrap_or(0.0),
                count: 0,
            };
            builder.transitions.push((source, transition));
        }
        let built = builder.build(minimal.state_count());
        built.expect("minimisation preserves every distribution").0
    }
}

impl StochasticModel {
    /// Builds the deterministic model that [`SupportLabels`] describes. Its state ids and transition
    /// indices equal those of the stochastic machine.
    pub fn to_support_model(&self) -> Model {
        let Support { mut machine, pairs } = self.machine.to_support();
        let transitions = &self.machine.transitions;
        machine.kind = Kind::Mealy;
        machine.state_outputs.fill(Symbol::default());
        machine.outputs.clone_from(&self.machine.outputs);
        for (labelled, original) in machine.transitions.iter_mut().zip(transitions) {
            labelled.output = original.output;
        }
        Model {
            counts: self.machine.has_counts().then(|| Counts {
                end_counts: vec![0; machine.state_count()],
                transitions: transitions.iter().map(|it| it.count).collect(),
            }),
            reading: self.reading.clone(),
            method: self.method.clone(),
            notes: self.notes.clone(),
            state_names: self.state_names.clone(),
            support: Some(SupportLabels {
                inputs: self.machine.inputs.clone(),
                pairs,
                probabilities: transitions.iter().map(|it| it.probability).collect(),
            }),
            ..Model::from_canonical(machine)
        }
    }
}

impl AnyModel {
    /// Returns a deterministic model unchanged, and the [support](StochasticModel::to_support_model)
    /// of a stochastic one.
    pub fn into_support_model(self) -> Model {
        match self {
            AnyModel::Deterministic(model) => model,
            AnyModel::Stochastic(model) => model.to_support_model(),
        }
    }
}
