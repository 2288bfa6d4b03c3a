//! Random machines, and a mock system that simulates one and logs its queries.
#![allow(dead_code, reason = "each test file uses a part of this")]

use std::sync::{Arc, Mutex};

use automata_core::{Alphabet, Kind, Machine, MachineBuilder, Observer, Progress, StateId, Symbol};
use lstar::{Config, Fault, Learned, Method, System, Target};
use proptest::prelude::*;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

pub(crate) const METHODS: [Method; 4] = [
    Method::LStar,
    Method::RivestSchapire,
    Method::KearnsVazirani,
    Method::LSharp,
];
pub(crate) const KINDS: [Kind; 3] = [Kind::Dfa, Kind::Moore, Kind::Mealy];

pub(crate) fn build_seeded_config(cases: u32) -> ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    ProptestConfig {
        cases,
        rng_seed,
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub(crate) fn build_config(method: Method) -> Config {
    Config {
        method,
        ..Config::default()
    }
}

pub(crate) fn parse_word(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

/// Builds a machine over a, b, … with outputs 0, 1 and 2. `label` returns a state's output, and
/// `transition` a transition's target and output, if it exists.
pub(crate) fn build_machine(
    kind: Kind,
    (state_count, input_count): (u32, u32),
    mut label: impl FnMut(u32) -> u32,
    mut transition: impl FnMut(u32, u32) -> Option<(u32, u32)>,
) -> Machine {
    let names: Alphabet = ('a'..)
        .take(input_count as usize)
        .map(String::from)
        .collect();
    let mut builder = MachineBuilder::new(kind, names, Alphabet::from_iter(["0", "1", "2"]));
    for state in 0..state_count {
        let from = builder.add_state(Symbol(label(state)));
        for input in 0..input_count {
            if let Some((target, output)) = transition(state, input) {
                builder.add_transition(from, Symbol(input), StateId(target), Symbol(output));
            }
        }
    }
    builder.build().unwrap()
}

/// A complete machine, not always minimal. One output is more frequent, so that states are hard to
/// separate.
pub(crate) fn build_random_machine(
    kind: Kind,
    state_count: u32,
    input_count: u32,
    seed: u64,
) -> Machine {
    let [mut label_rng, mut transition_rng] =
        [0, 1].map(|stream| Pcg64Mcg::seed_from_u64(2 * seed + stream));
    let transition = |_, _| {
        Some((
            transition_rng.random_range(0..state_count),
            transition_rng.random_range(0..6u32).saturating_sub(3),
        ))
    };
    build_machine(
        kind,
        (state_count, input_count),
        |_| label_rng.random_bool(0.4).into(),
        transition,
    )
}

/// A copy of `machine` in which the transition from `from` on `input` leads to `to`.
pub(crate) fn redirect_transition(machine: &Machine, from: u32, input: u32, to: u32) -> Machine {
    let size = (
        machine.state_count() as u32,
        machine.get_inputs().len() as u32,
    );
    let parse_output = |symbol| machine.get_outputs().get_name(symbol).parse().unwrap();
    let label = |state| {
        machine
            .get_state_output(StateId(state))
            .map_or(0, parse_output)
    };
    build_machine(machine.get_kind(), size, label, |state, symbol| {
        let transition = machine.get_transition(StateId(state), Symbol(symbol))?;
        Some((
            if (state, symbol) == (from, input) {
                to
            } else {
                transition.target.0
            },
            parse_output(transition.output),
        ))
    })
}

pub(crate) fn generate_machine() -> impl Strategy<Value = Machine> {
    (0..3usize, 1..12u32, 1..4u32, 0..u64::MAX / 2).prop_map(
        |(kind, state_count, input_count, seed)| {
            build_random_machine(KINDS[kind], state_count, input_count, seed)
        },
    )
}

/// The words sent to a system, one per reset.
#[derive(Clone, Default)]
pub(crate) struct QueryLog(Arc<Mutex<Vec<Vec<String>>>>);

impl QueryLog {
    pub(crate) fn get_words(&self) -> Vec<Vec<String>> {
        self.0.lock().unwrap().clone()
    }

    pub(crate) fn get_total_cost(&self) -> u64 {
        self.get_words()
            .iter()
            .map(|word| 1 + word.len() as u64)
            .sum()
    }

    /// The cost of the words that are a prefix of an earlier word.
    pub(crate) fn compute_repeated_cost(&self) -> usize {
        let mut queried_words = std::collections::BTreeSet::<Vec<String>>::new();
        let mut repeated = 0;
        for word in self.get_words() {
            if queried_words
                .range(word.clone()..)
                .next()
                .is_some_and(|queried_word| queried_word.starts_with(&word))
            {
                repeated += 1 + word.len();
            }
            queried_words.insert(word);
        }
        repeated
    }
}

/// Receives the word so far and the correct reply, and returns the reply to send.
type ReplyInterceptor<'a> = Box<dyn FnMut(&[String], String) -> Result<String, Fault> + Send + 'a>;

pub(crate) struct MockSystem<'a> {
    machine: &'a Machine,
    state: StateId,
    log: QueryLog,
    log_index: usize,
    interceptor: ReplyInterceptor<'a>,
}

impl<'a> MockSystem<'a> {
    pub(crate) fn new(machine: &'a Machine, log: &QueryLog) -> Self {
        Self {
            machine,
            state: StateId::START,
            log: log.clone(),
            log_index: 0,
            interceptor: Box::new(|_, reply| Ok(reply)),
        }
    }

    pub(crate) fn with_interceptor(
        self,
        interceptor: impl FnMut(&[String], String) -> Result<String, Fault> + Send + 'a,
    ) -> Self {
        Self {
            interceptor: Box::new(interceptor),
            ..self
        }
    }

    /// Makes each reply wrong with probability `1 / period`.
    pub(crate) fn with_noise(self, period: u32, seed: u64) -> Self {
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        self.with_interceptor(move |_, reply| {
            Ok(if rng.random_ratio(1, period) {
                u8::from(reply == "0").to_string()
            } else {
                reply
            })
        })
    }

    pub(crate) fn into_target(self) -> Target<'a> {
        Target::system(
            self.machine.get_kind(),
            self.machine.get_inputs().iter_names(),
            self,
        )
    }

    pub(crate) fn run_learner(self, config: &Config) -> Learned {
        lstar::learn(self.into_target(), config, &mut ()).unwrap()
    }
}

impl System for MockSystem<'_> {
    fn reset(&mut self) -> Result<String, Fault> {
        self.state = StateId::START;
        let mut words = self.log.0.lock().unwrap();
        self.log_index = words.len();
        words.push(Vec::new());
        let label = self.machine.get_state_output(self.state);
        (self.interceptor)(
            &[],
            label
                .map_or("", |symbol| self.machine.get_outputs().get_name(symbol))
                .to_owned(),
        )
    }

    fn step(&mut self, input: &str) -> Result<String, Fault> {
        let transition = self
            .machine
            .get_transition(
                self.state,
                self.machine.get_inputs().get_symbol(input).unwrap(),
            )
            .unwrap();
        self.state = transition.target;
        let word = &mut self.log.0.lock().unwrap()[self.log_index];
        word.push(input.to_owned());
        (self.interceptor)(
            word,
            self.machine
                .get_outputs()
                .get_name(transition.output)
                .to_owned(),
        )
    }
}

/// An observer that collects messages, and cancels at a given cost.
#[derive(Default)]
pub(crate) struct TestObserver {
    pub(crate) messages: String,
    pub(crate) cancel_at_cost: Option<u64>,
    cost: u64,
}

impl TestObserver {
    pub(crate) fn with_cancel_at_cost(cost: u64) -> Self {
        Self {
            cancel_at_cost: Some(cost),
            ..Self::default()
        }
    }
}

impl Observer for TestObserver {
    fn on_progress(&mut self, progress: Progress) {
        if let Progress::Querying { cost, .. } = progress {
            self.cost = cost;
        }
    }

    fn on_message(&mut self, message: &str) {
        self.messages += message;
    }

    fn is_cancelled(&self) -> bool {
        self.cancel_at_cost.is_some_and(|limit| self.cost >= limit)
    }
}
