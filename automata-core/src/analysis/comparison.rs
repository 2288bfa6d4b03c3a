//! Equivalence of two models, rules included, with a shortest witness.

use super::trace_search::{Monitor, SearchLimitExceeded, TraceSearch};
use crate::{Difference, Kind, KindMismatch, Machine, Model, RuleMonitor, StateId, Symbol};

/// The result of [`Model::compare_model`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModelComparison {
    /// The models give the same verdict on every trace.
    Equivalent,
    /// The models disagree on this word.
    Different(Difference),
    /// The machines or the rules differ, but the search reached its size limit before it found a
    /// witness or proved that there is none.
    Undecided,
}

/// Selects the traces that another model's machine rejects. State -1 is its implicit sink.
struct RejectionMonitor<'m> {
    machine: &'m Machine,
    /// For each input of the searched model, the same input of `machine`.
    inputs: Vec<Option<Symbol>>,
}

impl Monitor for RejectionMonitor<'_> {
    fn get_successor(&self, state: i32, input: Symbol) -> i32 {
        let source = u32::try_from(state).ok().zip(self.inputs[input.as_index()]);
        let step =
            source.and_then(|(state, input)| self.machine.get_transition(StateId(state), input));
        step.map_or(-1, |step| step.target.0 as i32)
    }

    fn is_goal(&self, state: i32) -> bool {
        !u32::try_from(state).is_ok_and(|state| self.machine.is_accepting(StateId(state)))
    }
}

/// The shortest witness so far, and whether any search was cut short.
#[derive(Default)]
struct WitnessSearch {
    witness: Option<Difference>,
    is_incomplete: bool,
}

impl WitnessSearch {
    /// Searches for a trace that `accepting` accepts and `rejecting` does not.
    fn search_direction(&mut self, accepting: &Model, rejecting: &Model, is_left_accepting: bool) {
        let inputs = accepting.machine.get_inputs();
        let mut search = TraceSearch::new(accepting);
        let machine = &rejecting.machine;
        let rejection = RejectionMonitor {
            machine,
            inputs: inputs
                .iter_names()
                .map(|name| machine.get_inputs().get_symbol(name))
                .collect(),
        };
        let rules = rejecting.find_rules_missing_from(accepting).into_iter();
        let rule_monitors = rules.map(|rule| Some(RuleMonitor::new(rule, inputs)));
        for rule_monitor in std::iter::once(None).chain(rule_monitors) {
            let max_length = self
                .witness
                .as_ref()
                .map_or(usize::MAX, |known| known.word.len());
            let result = match rule_monitor {
                Some(monitor) => search.find_shortest_trace(&monitor, max_length),
                None => search.find_shortest_trace(&rejection, max_length),
            };
            match result {
                Ok(Some(trace)) => self.add_witness(inputs.spell(&trace), is_left_accepting),
                Ok(None) => {}
                Err(SearchLimitExceeded) => {
                    self.is_incomplete = true;
                    return;
                }
            }
        }
    }

    fn add_witness(&mut self, word: Vec<String>, is_left_accepting: bool) {
        let is_earlier = |known: &Difference| (word.len(), &word) < (known.word.len(), &known.word);
        if self.witness.as_ref().is_none_or(is_earlier) {
            let format_verdict = |is_accepted: bool| Some(u8::from(is_accepted).to_string());
            self.witness = Some(Difference {
                word,
                left: format_verdict(is_left_accepting),
                right: format_verdict(!is_left_accepting),
            });
        }
    }
}

impl Model {
    /// Compares the verdicts of two models. For DFAs, a witness is a trace that one model accepts,
    /// rules included, and the other rejects.
    pub fn compare_model(&self, other: &Model) -> Result<ModelComparison, KindMismatch> {
        let difference = self.machine.difference(&other.machine)?;
        let has_same_rules = self.find_rules_missing_from(other).is_empty()
            && other.find_rules_missing_from(self).is_empty();
        let has_rules = !self.rules.is_empty() || !other.rules.is_empty();
        let search = match difference {
            None if has_same_rules => WitnessSearch::default(),
            _ if has_rules && self.machine.get_kind() == Kind::Dfa => {
                let mut search = WitnessSearch::default();
                search.search_direction(self, other, true);
                search.search_direction(other, self, false);
                search
            }
            witness => WitnessSearch {
                witness,
                is_incomplete: true,
            },
        };
        Ok(match search.witness {
            Some(witness) => ModelComparison::Different(witness),
            None if search.is_incomplete => ModelComparison::Undecided,
            None => ModelComparison::Equivalent,
        })
    }
}
