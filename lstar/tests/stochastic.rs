//! Active learning of stochastic systems.

use std::sync::atomic::{AtomicU64, Ordering};

use automata_core::stochastic::{StochasticMachine, StochasticModel};
use automata_core::{Kind, Observer, Sample};
use lstar::{Config, Error, Fault, Journal, LearnedStochastic, StopReason, System, Target};

const LOSSY_LINK: &str = r#"digraph {
    s0 -> s1 [label="connect/ok:0.8"]; s0 -> s0 [label="connect/timeout:0.2"];
    s0 -> s0 [label="send/error:1.0"]; s1 -> s1 [label="connect/error:1.0"];
    s1 -> s1 [label="send/ok:0.9"]; s1 -> s0 [label="send/lost:0.1"] }"#;

fn parse_machine(dot: &str) -> StochasticMachine {
    StochasticModel::from_dot(dot).unwrap().machine
}

fn learn_machine(
    machine: &StochasticMachine,
    config: &Config,
    observer: &mut dyn Observer,
) -> LearnedStochastic {
    let target = Target::from_stochastic_model(machine, config.seed);
    lstar::learn_stochastic(target, config, observer).unwrap()
}

/// Records messages, and cancels after it has been polled `remaining_polls` times.
struct CancellingObserver {
    remaining_polls: AtomicU64,
    messages: Vec<String>,
}

impl CancellingObserver {
    fn new(poll_count: u64) -> Self {
        Self {
            remaining_polls: poll_count.into(),
            messages: Vec::new(),
        }
    }
}

impl Observer for CancellingObserver {
    fn on_message(&mut self, message: &str) {
        self.messages.push(message.to_owned());
    }

    fn is_cancelled(&self) -> bool {
        let remaining = self.remaining_polls.load(Ordering::Relaxed);
        self.remaining_polls
            .store(remaining.saturating_sub(1), Ordering::Relaxed);
        remaining == 0
    }
}

#[test]
fn default_rule_finds_the_support_with_covering_intervals() {
    let system = parse_machine(LOSSY_LINK);
    let (mut covered_count, mut interval_count) = (0, 0);
    for seed in 0..40 {
        let learned = learn_machine(
            &system,
            &Config {
                seed,
                ..Config::default()
            },
            &mut (),
        );
        assert_eq!(
            learned.machine.to_support(),
            system.to_support(),
            "seed {seed}"
        );
        assert!(learned.precision.is_sufficient && learned.precision.max_interval_radius <= 0.05);
        let pairs = learned
            .machine
            .iter_transitions()
            .zip(system.iter_transitions());
        for ((state, actual), (_, expected)) in pairs.filter(|it| it.1.1.probability < 1.0) {
            let interval = learned.machine.compute_interval(state, actual).unwrap();
            covered_count += usize::from(interval.contains(expected.probability));
            interval_count += 1;
        }
    }
    assert!(
        covered_count * 100 >= interval_count * 88,
        "{covered_count} of {interval_count}"
    );
}

#[test]
fn deterministic_counter_is_learned_exactly() {
    let edges = (0..12).map(|state| {
        let output = if state == 11 { "wrap" } else { "ok" };
        let next = (state + 1) % 12;
        format!(
            r#"s{state} -> s{next} [label="tick/{output}"] s{state} -> s{state} [label="wait/ok"]"#
        )
    });
    let system = parse_machine(&format!("digraph {{ {} }}", edges.collect::<String>()));
    let learned = learn_machine(&system, &Config::default(), &mut ());
    assert_eq!(learned.machine.minimized(), system);
}

#[test]
fn states_that_differ_only_in_probability_are_separated() {
    let system = parse_machine(
        r#"digraph { s0 -> s1 [label="a/x:0.8"] s0 -> s0 [label="a/y:0.2"]
        s1 -> s0 [label="a/x:0.4"] s1 -> s1 [label="a/y:0.6"] }"#,
    );
    let learned = learn_machine(&system, &Config::default(), &mut ());
    assert_eq!(learned.machine.to_support(), system.to_support());
}

#[test]
fn budget_is_spent_and_never_exceeded() {
    let system = parse_machine(LOSSY_LINK);
    for budget in [0, 1, 7, 1234] {
        let config = Config {
            budget: Some(budget),
            ..Config::default()
        };
        let learned = learn_machine(&system, &config, &mut ());
        let cost = learned.statistics.cost.get_total();
        assert!(cost <= budget && cost + 1 >= budget, "{cost} of {budget}");
        assert_eq!(learned.stop_reason.is_none(), learned.machine.is_complete());
    }
}

#[test]
fn journal_is_resumed_unless_the_system_changed() {
    let system = parse_machine(LOSSY_LINK);
    for (dot, is_same) in [
        (LOSSY_LINK.to_owned(), true),
        (LOSSY_LINK.replace("send/error", "send/refused"), false),
    ] {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("link.journal");
        let config = Config {
            journal: Some(Journal::Resume(path.clone())),
            ..Config::default()
        };
        let first = learn_machine(&system, &config, &mut CancellingObserver::new(1000));
        assert_eq!(first.stop_reason, Some(StopReason::Cancelled));
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(text.starts_with("statelearn journal 2\n"));
        let mut sample = Sample::new();
        lstar::read_journal(text.as_bytes(), &path, &mut sample).unwrap();
        assert_eq!(sample.get_trace_count(), text.lines().count() as u64 - 2);

        let (current, mut observer) = (parse_machine(&dot), CancellingObserver::new(u64::MAX));
        let second = learn_machine(&current, &config, &mut observer);
        assert_eq!(second.machine.to_support(), current.to_support());
        assert_eq!(
            second.statistics.journalled_cost > 0,
            is_same,
            "{:?}",
            observer.messages
        );
        assert_eq!(path.with_added_extension("1").exists(), !is_same);
    }
}

/// Replies to each input with the number of inputs since the reset, or fails on every `crash`.
struct CountingSystem(u64);

impl System for CountingSystem {
    fn reset(&mut self) -> Result<String, Fault> {
        self.0 = 0;
        Ok(String::new())
    }

    fn step(&mut self, input: &str) -> Result<String, Fault> {
        self.0 += 1;
        match input {
            "crash" => Err("the process exited".into()),
            _ => Ok(self.0.to_string()),
        }
    }
}

#[test]
fn counters_and_persistent_faults_are_errors() {
    let learn_inputs = |inputs: &[&str]| {
        let target = Target::system(Kind::Mealy, inputs, CountingSystem(0));
        lstar::learn_stochastic(target, &Config::default(), &mut ()).unwrap_err()
    };
    assert!(matches!(
        learn_inputs(&["next"]),
        Error::TooManyOutputs { .. }
    ));
    assert!(matches!(
        learn_inputs(&["next", "crash"]),
        Error::System { .. }
    ));
}

#[test]
fn limits_end_the_run_with_their_reason() {
    let system = parse_machine(LOSSY_LINK);
    let mut configs = [(); 3].map(|()| Config::default());
    configs[0].limits.max_states = Some(1);
    configs[1].limits.max_length = Some(0);
    configs[2].limits.time_limit = Some(std::time::Duration::ZERO);
    let expected = [
        StopReason::MaxStates(1),
        StopReason::MaxLength(0),
        StopReason::TimeLimit,
    ];
    let reasons = configs.map(|config| learn_machine(&system, &config, &mut ()).stop_reason);
    assert_eq!(reasons, expected.map(Some));
}
