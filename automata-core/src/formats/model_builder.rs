//! Builds a validated, canonical model from the states and transitions parsed from a file.

use std::borrow::Cow;

use super::ParseError;
use crate::text::{format_count, quote_name};
use crate::timing::{Timing, TransitionTiming};
use crate::{Alphabet, BuildError, Counts, Kind, MachineBuilder, Model, StateId, Symbol};

struct ParsedState<'a> {
    name: Cow<'a, str>,
    end_count: Option<u64>,
}

/// A transition as parsed from a file.
pub(super) struct ParsedEdge {
    pub(super) from: StateId,
    /// The input and the output, from [`ModelBuilder::intern_symbols`].
    pub(super) symbols: [Symbol; 2],
    pub(super) to: StateId,
    pub(super) count: Option<u64>,
    /// Its location in the file, in a unit that the parser chooses: a line or an index.
    pub(super) location: usize,
}

struct AddedEdge {
    from: StateId,
    input: Symbol,
    count: Option<u64>,
    location: usize,
}

pub(super) struct ModelBuilder<'a> {
    kind: Kind,
    builder: MachineBuilder,
    states: Vec<ParsedState<'a>>,
    edges: Vec<AddedEdge>,
    /// The durations of transitions, each with its index in `edges`.
    durations: Vec<(usize, TransitionTiming)>,
}

impl<'a> ModelBuilder<'a> {
    /// `inputs` may contain symbols that no transition uses.
    pub(super) fn new(kind: Kind, inputs: Alphabet) -> ModelBuilder<'a> {
        let outputs = match kind {
            Kind::Dfa => Alphabet::new_dfa_outputs(),
            Kind::Moore | Kind::Mealy => Alphabet::new(),
        };
        ModelBuilder {
            kind,
            builder: MachineBuilder::new(kind, inputs, outputs),
            states: Vec::new(),
            edges: Vec::new(),
            durations: Vec::new(),
        }
    }

    /// Adds the next state. The machine's kind determines whether `is_accepting` or `output` is
    /// used.
    pub(super) fn add_state(
        &mut self,
        name: Cow<'a, str>,
        is_accepting: bool,
        output: &str,
        end_count: Option<u64>,
    ) -> StateId {
        let output = match self.kind {
            Kind::Moore => self.builder.outputs.intern_name(output),
            Kind::Dfa | Kind::Mealy => Symbol(u32::from(is_accepting)),
        };
        self.states.push(ParsedState { name, end_count });
        self.builder.add_state(output)
    }

    /// Interns a transition's input and output. `output` is used only in a Mealy machine.
    pub(super) fn intern_symbols(&mut self, input: &str, output: &str) -> [Symbol; 2] {
        let output = match self.kind {
            Kind::Mealy => self.builder.outputs.intern_name(output),
            Kind::Dfa | Kind::Moore => Symbol::default(),
        };
        [self.builder.inputs.intern_name(input), output]
    }

    pub(super) fn add_edge(&mut self, edge: ParsedEdge) {
        let [input, output] = edge.symbols;
        self.builder
            .add_transition(edge.from, input, edge.to, output);
        self.edges.push(AddedEdge {
            from: edge.from,
            input,
            count: edge.count,
            location: edge.location,
        });
    }

    /// Sets the durations of the edge that was added last.
    pub(super) fn set_last_durations(&mut self, durations: Option<TransitionTiming>) {
        let index = self.edges.len().checked_sub(1);
        self.durations.extend(index.zip(durations));
    }

    /// Builds the model, with its counts, state names and a note on any removed states. `get_line`
    /// converts the location of an edge into its line. `timing` is the file's entry without the
    /// durations of the transitions.
    pub(super) fn build_model(
        self,
        timing: Option<Timing>,
        get_line: impl Fn(usize) -> usize,
    ) -> Result<Model, ParseError> {
        let ModelBuilder {
            kind,
            builder,
            states,
            edges,
            durations,
        } = self;
        let inputs = builder.inputs.clone();
        let machine = builder.build().map_err(|error| match error {
            BuildError::Nondeterministic { first, second } => {
                let edge = &edges[second];
                let hint = match kind {
                    Kind::Mealy => {
                        ", or read a DOT file's choices as equally likely with --kind stochastic"
                    }
                    Kind::Dfa | Kind::Moore => "",
                };
                let cause = format!(
                    "the machine is not deterministic: state {} has another transition on {} at \
                     line {}; keep one of them{hint}",
                    quote_name(&states[edge.from.as_index()].name),
                    quote_name(inputs.get_name(edge.input)),
                    get_line(edges[first].location),
                );
                ParseError::new(get_line(edge.location), cause)
            }
            other => ParseError::new(1, other.to_string()),
        })?;
        let (machine, old_ids) = machine.renumber_states(Some);
        let mut model = Model::from_canonical(machine);

        let mut new_ids = vec![None; states.len()];
        for (new, old) in model.machine.iter_states().zip(&old_ids) {
            new_ids[old.as_index()] = Some(new);
        }
        let new_inputs = inputs.build_symbol_map(model.machine.get_inputs());
        let find_index = |edge: &AddedEdge| {
            let (state, input) = (
                new_ids[edge.from.as_index()]?,
                new_inputs[edge.input.as_index()]?,
            );
            model.machine.find_transition_index(state, input)
        };
        if states.iter().any(|s| s.end_count.is_some()) || edges.iter().any(|e| e.count.is_some()) {
            let mut counts = Counts::new_zeroed(&model.machine);
            for (end_count, old) in counts.end_counts.iter_mut().zip(&old_ids) {
                *end_count = states[old.as_index()].end_count.unwrap_or(0);
            }
            for edge in &edges {
                if let Some(index) = find_index(edge) {
                    counts.transitions[index] = edge.count.unwrap_or(0);
                }
            }
            model.counts = Some(counts);
        }
        if timing.is_some() || !durations.is_empty() {
            let mut timing = timing.unwrap_or_default();
            timing.transitions = vec![Default::default(); model.machine.get_transition_count()];
            for (edge_index, transition_timing) in durations {
                if let Some(index) = find_index(&edges[edge_index]) {
                    timing.transitions[index] = transition_timing;
                }
            }
            model.timing = Some(timing);
        }

        model.state_names =
            collect_state_names(old_ids.iter().map(|old| &*states[old.as_index()].name));
        (model.notes).extend(describe_removed_states(states.len() - old_ids.len()));
        Ok(model)
    }
}

/// Collects `names`, or returns no names if they are the default `s0`, `s1`, ….
pub(super) fn collect_state_names<'n>(names: impl Iterator<Item = &'n str> + Clone) -> Vec<String> {
    let mut numbered = (0..).map(StateId).zip(names.clone());
    if numbered.any(|(state, name)| name != state.to_string()) {
        names.map(str::to_owned).collect()
    } else {
        Vec::new()
    }
}

/// The note on `removed_count` unreachable states, unless there are none.
pub(super) fn describe_removed_states(removed_count: usize) -> Option<String> {
    let removed_states = format_count(removed_count, "state");
    (removed_count > 0)
        .then(|| format!("Left out: {removed_states} that the start state cannot reach."))
}
