//! Test suites that are generated from a model: traces with their expected outputs or labels.

mod complete;
mod cover;
mod paths;
mod random;

use std::fmt;

use serde::Serialize;

use crate::text::{format_count, format_thousands};
use crate::{Kind, Model, RuleMonitor, StateId, Symbol};

/// The maximum number of inputs plus traces in a suite, before duplicates are removed.
const MAX_SUITE_SIZE: usize = 100_000_000;
/// The maximum number of states in the product of a machine and its rules, for a complete suite.
const MAX_PRODUCT_STATES: usize = 2000;

/// How the traces of a [`TestSuite`] are selected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SuiteMethod {
    /// Traces that take every transition. A DFA also gets a rejected trace for each missing
    /// transition, each non-accepting state, and each rule that its machine does not imply.
    #[default]
    TransitionCover,
    /// A suite that every different system fails, unless it has more than `extra_states` states
    /// beyond those of the minimal model.
    Complete {
        /// Each extra state multiplies the size by about the number of inputs.
        extra_states: usize,
    },
    /// Accepted traces, drawn by the model's counts, or uniformly where it has none. For a
    /// stochastic machine, inputs are uniform and outputs follow their probabilities.
    Random {
        /// The number of traces.
        walk_count: usize,
        /// The seed of the random choices.
        seed: u64,
    },
}

/// The error of a suite that exceeds the size limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the suite would have more than {} inputs and traces; request fewer extra states or random walks",
    format_thousands(MAX_SUITE_SIZE)
)]
#[non_exhaustive]
pub struct SuiteTooLarge;

/// A trace with its expected result. It serialises as one line of a JSON Lines trace file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum TestCase<'m> {
    /// A trace of a DFA.
    Labelled {
        /// Whether the model, rules included, accepts the trace.
        label: bool,
        /// The events.
        events: Vec<&'m str>,
    },
    /// A trace of a Mealy or Moore machine.
    InputOutput {
        /// The inputs.
        inputs: Vec<&'m str>,
        /// The expected outputs. Those of a Moore machine begin with the start state's.
        outputs: Vec<&'m str>,
    },
}

/// The size and the guarantee of a suite. It serialises as the output of `generate --json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SuiteSummary {
    /// The number of traces.
    pub traces: usize,
    /// The number of traces that the model rejects.
    pub rejected: usize,
    /// The total number of inputs.
    pub symbols: usize,
    /// Every different system with at most this many states fails the suite.
    pub complete_up_to_states: Option<usize>,
    /// The ways in which the suite falls short of its method.
    pub warnings: Vec<String>,
}

impl fmt::Display for SuiteSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (traces, inputs) = (
            format_count(self.traces, "trace"),
            format_count(self.symbols, "input"),
        );
        write!(f, "{traces} with {inputs}")?;
        if self.rejected > 0 {
            write!(
                f,
                "; the model rejects {} of the traces",
                format_thousands(self.rejected)
            )?;
        }
        writeln!(f, ".")?;
        self.complete_up_to_states.map_or(Ok(()), |state_count| {
            let states = format_count(state_count, "state");
            writeln!(
                f,
                "The suite is complete for systems with at most {states}."
            )
        })
    }
}

/// Traces for testing a system against a model.
#[derive(Clone, Debug)]
pub struct TestSuite<'m> {
    model: &'m Model,
    monitors: Vec<RuleMonitor>,
    words: Vec<Vec<Symbol>>,
    size: usize,
    complete_up_to_states: Option<usize>,
    warnings: Vec<String>,
}

impl<'m> TestSuite<'m> {
    /// Generates the suite of `model` by `method`.
    pub fn generate(model: &'m Model, method: SuiteMethod) -> Result<TestSuite<'m>, SuiteTooLarge> {
        let is_dfa = model.machine.kind == Kind::Dfa;
        let mut suite = TestSuite {
            model,
            monitors: if is_dfa {
                model.build_rule_monitors()
            } else {
                Vec::new()
            },
            words: Vec::new(),
            size: 0,
            complete_up_to_states: None,
            warnings: Vec::new(),
        };
        if !is_dfa && !model.rules.is_empty() {
            suite
                .warnings
                .push("the suite tests the machine alone, and not the rules".to_owned());
        }
        match method {
            SuiteMethod::Random { walk_count, seed } => {
                suite.add_random_walks(walk_count, seed)?;
                return Ok(suite);
            }
            SuiteMethod::Complete { .. } if model.support.is_some() => {
                let warning =
                    "no suite is complete for a stochastic machine, so this is a transition cover";
                suite.warnings.push(warning.to_owned());
            }
            SuiteMethod::Complete { extra_states } => suite.add_complete_tests(extra_states)?,
            SuiteMethod::TransitionCover => {}
        }
        suite.add_transition_cover()?;
        suite.words.sort_unstable_by(|a, b| b.cmp(a));
        // The outputs of a word include those of its prefixes, but its label does not.
        suite
            .words
            .dedup_by(|word, next| word == next || !is_dfa && next.starts_with(word));
        suite.words.reverse();
        suite.words.sort_by_key(Vec::len);
        Ok(suite)
    }

    /// Removes the traces that the model rejects, and with them any claim of completeness.
    pub fn retain_accepted(&mut self) {
        let mut words = std::mem::take(&mut self.words);
        let word_count = words.len();
        words.retain(|word| self.is_accepted(word));
        self.complete_up_to_states
            .take_if(|_| words.len() < word_count);
        self.words = words;
    }

    /// Iterates over the traces with their expected results.
    pub fn iter_cases(&self) -> impl ExactSizeIterator<Item = TestCase<'m>> {
        let (model, machine) = (self.model, &self.model.machine);
        self.words.iter().map(move |word| {
            let inputs: Vec<_> = word
                .iter()
                .map(|&input| machine.inputs.get_name(input))
                .collect();
            if machine.kind == Kind::Dfa {
                return TestCase::Labelled {
                    label: self.is_accepted(word),
                    events: inputs,
                };
            }
            let start_output = machine.get_state_output(StateId::START);
            let start_output = start_output.map(|output| machine.outputs.get_name(output));
            let outputs = start_output
                .into_iter()
                .chain(machine.respond(&inputs))
                .collect();
            let inputs = word.iter().map(|&input| {
                model
                    .get_system_inputs()
                    .get_name(model.get_system_input(input))
            });
            TestCase::InputOutput {
                inputs: inputs.collect(),
                outputs,
            }
        })
    }

    /// Builds the summary that `generate --json` prints.
    pub fn to_summary(&self) -> SuiteSummary {
        SuiteSummary {
            traces: self.words.len(),
            rejected: self
                .words
                .iter()
                .filter(|word| !self.is_accepted(word))
                .count(),
            symbols: self.words.iter().map(Vec::len).sum(),
            complete_up_to_states: self.complete_up_to_states,
            warnings: self.warnings.clone(),
        }
    }

    fn add_complete_tests(&mut self, extra_states: usize) -> Result<(), SuiteTooLarge> {
        let machine = &self.model.machine;
        let product = match machine.kind {
            Kind::Dfa => self.model.build_rule_product(MAX_PRODUCT_STATES),
            _ => None,
        };
        let minimal = product.as_deref().unwrap_or(machine).minimized();
        let state_count = self.add_complete_suite(&minimal, extra_states)?;
        if machine.kind == Kind::Dfa && product.is_none() {
            self.warnings.push(format!(
                "the machine and its rules together need more than {} states, so the suite is built \
                 from the machine and labelled by the rules, and is not complete",
                format_thousands(MAX_PRODUCT_STATES)
            ));
        } else if machine.kind != Kind::Dfa && !minimal.is_complete() {
            let warning =
                "missing transitions have no expected output, so the suite is not complete";
            self.warnings.push(warning.to_owned());
        } else {
            self.complete_up_to_states = Some(state_count + extra_states);
        }
        Ok(())
    }

    fn reserve_size(&mut self, size: usize) -> Result<(), SuiteTooLarge> {
        self.size += size;
        if self.size > MAX_SUITE_SIZE {
            Err(SuiteTooLarge)
        } else {
            Ok(())
        }
    }

    /// Adds `word`. For a Mealy or Moore machine, it is truncated at a missing transition.
    fn add_word(&mut self, mut word: Vec<Symbol>) -> Result<(), SuiteTooLarge> {
        if self.model.machine.kind != Kind::Dfa {
            word.truncate(self.iter_targets(&word).count());
        }
        self.reserve_size(word.len() + 1)?;
        self.words.push(word);
        Ok(())
    }

    /// The states that `word` visits after the start state, up to a missing transition.
    fn iter_targets(&self, word: &[Symbol]) -> impl Iterator<Item = StateId> {
        word.iter().scan(StateId::START, |state, &input| {
            *state = self.model.machine.get_transition(*state, input)?.target;
            Some(*state)
        })
    }

    fn satisfies_rules(&self, word: &[Symbol]) -> bool {
        self.monitors
            .iter()
            .all(|monitor| monitor.accepts_trace(word))
    }

    fn is_accepted(&self, word: &[Symbol]) -> bool {
        let mut states = std::iter::once(StateId::START).chain(self.iter_targets(word));
        states
            .nth(word.len())
            .is_some_and(|state| self.model.machine.is_accepting(state))
            && self.satisfies_rules(word)
    }
}
