//! Random targets, and samples of them.
#![allow(dead_code, reason = "each test file uses a part of this")]

use std::collections::BTreeMap;

use automata_core::{Kind, Machine, Sample};
use proptest::test_runner::{Config as ProptestConfig, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use state_merge::{Config, Learned, learn};

pub(crate) type Word = Vec<&'static str>;

/// Event names in byte order, which differs from both length order and dictionary order.
pub(crate) const EVENTS: [&str; 6] = ["Z", "a", "ab", "b", "c", "é"];
pub(crate) const OUTPUTS: [&str; 3] = ["x", "y", "z"];

pub(crate) fn build_proptest_config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// One recorded trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Example {
    pub(crate) word: Word,
    pub(crate) outputs: Word,
    pub(crate) accepted: bool,
}

impl Example {
    pub(crate) fn is_consistent_with(&self, machine: &Machine) -> bool {
        let first_output_index = usize::from(machine.get_kind() == Kind::Moore);
        match machine.get_kind() {
            Kind::Dfa => machine.accepts(&self.word) == self.accepted,
            _ => machine.respond(&self.word) == self.outputs[first_output_index..],
        }
    }
}

pub(crate) fn build_sample(examples: &[Example]) -> Sample {
    let mut sample = Sample::new();
    for example in examples {
        if example.outputs.is_empty() {
            sample.add_word(&example.word, example.accepted.into());
        } else {
            sample.add_io_trace(&example.word, &example.outputs);
        }
    }
    sample
}

pub(crate) fn learn_from_examples(examples: &[Example], config: &Config) -> Learned {
    learn(&build_sample(examples), config, &mut ()).unwrap()
}

pub(crate) fn compute_accuracy(machine: &Machine, examples: &[Example]) -> f64 {
    let correct = examples
        .iter()
        .filter(|example| example.is_consistent_with(machine));
    correct.count() as f64 / examples.len() as f64
}

/// A complete machine with uniformly random transition targets.
pub(crate) struct RandomTarget {
    kind: Kind,
    event_count: usize,
    /// By state and event: the next state, and a Mealy machine's output.
    transitions: Vec<(usize, usize)>,
    /// By state: whether it accepts, or a Moore machine's output.
    state_outputs: Vec<usize>,
    pub(crate) rng: Pcg64,
}

impl RandomTarget {
    pub(crate) fn new(kind: Kind, state_count: usize, event_count: usize, seed: u64) -> Self {
        let mut rng = Pcg64::seed_from_u64(seed);
        let output_count = if kind == Kind::Dfa { 2 } else { OUTPUTS.len() };
        let mut generate_transition = |_| {
            (
                rng.random_range(0..state_count),
                rng.random_range(0..output_count),
            )
        };
        Self {
            kind,
            event_count,
            transitions: (0..state_count * event_count)
                .map(&mut generate_transition)
                .collect(),
            state_outputs: (0..state_count).map(|state| state % output_count).collect(),
            rng,
        }
    }

    /// At most `count` distinct traces, none of them empty.
    pub(crate) fn generate_examples(&mut self, count: usize, max_length: usize) -> Vec<Example> {
        let mut examples = BTreeMap::new();
        for _ in 0..count {
            let length = self.rng.random_range(1..=max_length);
            let (mut state, mut word) = (0, Vec::new());
            let mut outputs = Vec::from_iter((self.kind == Kind::Moore).then_some(OUTPUTS[0]));
            for _ in 0..length {
                let event = self.rng.random_range(0..self.event_count);
                let (next, output) = self.transitions[state * self.event_count + event];
                state = next;
                word.push(EVENTS[event]);
                match self.kind {
                    Kind::Dfa => {}
                    Kind::Moore => outputs.push(OUTPUTS[self.state_outputs[state]]),
                    Kind::Mealy => outputs.push(OUTPUTS[output]),
                }
            }
            let accepted = self.kind != Kind::Dfa || self.state_outputs[state] == 1;
            examples.insert(
                word.clone(),
                Example {
                    word,
                    outputs,
                    accepted,
                },
            );
        }
        examples.into_values().collect()
    }
}

pub(crate) fn modify_config(base: impl Into<Config>, modify: impl FnOnce(&mut Config)) -> Config {
    let mut config = base.into();
    modify(&mut config);
    config
}
