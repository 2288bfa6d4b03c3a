//! Converts input/output traces to traces of a stochastic machine's support.

use hashbrown::HashMap;

use super::repair::split_outputs;
use crate::{Kind, Model, Names, SupportLabels, Symbol, Trace};

/// Joins each input with its output if the model is a support, and otherwise changes nothing. All
/// traces must share one [`Names`].
pub(super) struct StepEncoder<'m> {
    model: &'m Model,
    names: Names,
    /// The event in `names` for each input and output of the original traces.
    pair_events: HashMap<(Symbol, Option<Symbol>), Symbol>,
    events: Vec<Symbol>,
}

impl<'m> StepEncoder<'m> {
    pub(super) fn new(model: &'m Model) -> StepEncoder<'m> {
        StepEncoder {
            model,
            names: Names::default(),
            pair_events: HashMap::new(),
            events: Vec::new(),
        }
    }

    /// Returns the trace to check, and the names of its symbols.
    #[inline]
    pub(super) fn encode_trace<'a: 't, 't>(
        &'a mut self,
        names: &'a Names,
        trace: &Trace<'t>,
    ) -> (&'a Names, Trace<'t>) {
        if self.model.support.is_none() {
            return (names, *trace);
        }
        let new_files = names.files.iter().skip(self.names.files.len());
        self.names.files.extend(new_files.cloned());
        let (_, outputs) = split_outputs(Kind::Mealy, trace);
        self.events.clear();
        for (position, &input) in trace.events.iter().enumerate() {
            let output = outputs.get(position).copied();
            let event = self.pair_events.entry((input, output)).or_insert_with(|| {
                let output = output.map(|output| names.outputs.get_name(output));
                let name = build_event_name(self.model, names.events.get_name(input), output);
                self.names.events.intern_name(&name)
            });
            self.events.push(*event);
        }
        let encoded = Trace {
            events: &self.events,
            outputs: &[],
            ..*trace
        };
        (&self.names, encoded)
    }

    /// Converts the `names` of the original traces to those of the encoded ones.
    pub(super) fn into_names(self, mut names: Names) -> Names {
        if self.model.support.is_some() {
            names.events = self.names.events;
        }
        names
    }
}

fn build_event_name(model: &Model, input: &str, output: Option<&str>) -> String {
    let pair_names = model.machine.get_inputs();
    match (model.find_step_input(input, output), output) {
        (Some(pair), _) => pair_names.get_name(pair).to_owned(),
        (None, Some(output)) => SupportLabels::build_pair_name(input, output, pair_names),
        (None, None) => input.to_owned(),
    }
}
