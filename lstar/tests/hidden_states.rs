//! The default tester reaches states behind locks and counters, and degenerate systems are reported.

mod common;

use automata_core::{Kind, Machine};
use common::{
    METHODS, MockSystem, QueryLog, TestObserver, build_config, build_machine, build_random_machine,
};
use lstar::{Config, Error, Learned, Target, learn};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

fn is_learned(machine: &Machine, seed: u64) -> bool {
    let config = Config {
        seed,
        ..Config::default()
    };
    let learned = learn(Target::from_black_box(machine), &config, &mut ()).unwrap();
    learned.machine == machine.minimized()
}

/// Learns a Mealy system over `a` and `b` whose reply is a function of the word so far.
fn learn_replies(
    config: &Config,
    get_reply: impl Fn(&[String]) -> String + Send,
) -> (Result<Learned, Error>, String) {
    let (machine, mut observer) = (
        build_random_machine(Kind::Mealy, 1, 2, 0),
        TestObserver::with_cancel_at_cost(300_000),
    );
    let system = MockSystem::new(&machine, &QueryLog::default())
        .with_interceptor(move |word, _| Ok(get_reply(word)));
    let result = learn(system.into_target(), config, &mut observer);
    (result, observer.messages)
}

/// Replies to `b` with the number of `a`s so far, up to `max_count`.
fn get_counter_reply(word: &[String], max_count: usize) -> String {
    let count = word.iter().filter(|&input| input == "a").count();
    match word.last().map(String::as_str) {
        Some("b") => format!("count={}", count.min(max_count)),
        _ => "ok".to_owned(),
    }
}

#[test]
fn default_tester_opens_combination_locks() {
    let mut rng = Pcg64Mcg::seed_from_u64(1);
    let sizes = [(2, 8), (2, 10), (3, 6), (4, 5)].repeat(10);
    let opened = (0..).zip(sizes).filter(|&(seed, (input_count, length))| {
        let code: Vec<u32> = (0..length)
            .map(|_| rng.random_range(0..input_count))
            .collect();
        let get_step = |state: u32, input| match code[state as usize] == input {
            true => Some(((state + 1) % length, u32::from(state + 1 == length))),
            false => Some((0, 0)),
        };
        let lock = build_machine(Kind::Mealy, (length, input_count), |_| 0, get_step);
        is_learned(&lock, seed)
    });
    assert!(opened.count() >= 38);
}

#[test]
fn default_tester_reaches_lockout_thresholds() {
    // Input 0 logs in and input 1 fails to. Only input 0 shows the lockout.
    for threshold in [5, 8] {
        let get_step = |state: u32, input| {
            let is_locked = state / 2 == threshold;
            Some(match input {
                0 if is_locked => (state, 2),
                0 => (1, 0),
                1 => (if is_locked { state } else { state + 2 }, 1),
                2 => (state & !1, 0),
                _ => (state, 1 - state % 2),
            })
        };
        let account = build_machine(Kind::Mealy, (2 * threshold + 2, 6), |_| 0, get_step);
        assert!(is_learned(&account, threshold.into()), "{threshold}");
    }
}

#[test]
fn default_tester_counts_cycles_of_several_inputs() {
    // Input 0 names a user. Then input 1 fails, and input 2 succeeds until the tenth failure.
    let get_step = |state: u32, input| {
        Some(match (state % 2, input) {
            (0, 0) => (state + 1, 0),
            (1, 1) => ((state + 1).min(20), 0),
            (1, 2) if state == 21 => (20, 2),
            (1, 2) => (0, 0),
            _ => (state, 1),
        })
    };
    assert!(is_learned(
        &build_machine(Kind::Mealy, (22, 4), |_| 0, get_step),
        0
    ));
}

#[test]
fn default_tester_finds_a_pair_among_many_silent_inputs() {
    // In state 2, input 41 enters state 3, which differs from it only in the output of input 17.
    let get_step = |state: u32, input| {
        Some(match (state, input) {
            (2, 41) => (3, 0),
            (_, 0) => ((state.min(2) + 1) % 3, state.min(2)),
            (3, 17) => (3, 1),
            _ => (state, 0),
        })
    };
    let machine = build_machine(Kind::Mealy, (4, 60), |_| 0, get_step);
    for seed in 0..4 {
        let config = Config {
            seed,
            budget: Some(40_000),
            ..Config::default()
        };
        let learned = learn(Target::from_black_box(&machine), &config, &mut ()).unwrap();
        assert_eq!(learned.machine.state_count(), 4, "seed {seed}");
    }
}

#[test]
fn constant_reply_is_reported() {
    let (_, notes) = learn_replies(&Config::default(), |_| "unknown command".to_owned());
    assert!(notes.contains("same reply (`unknown command`)"), "{notes}");
    let (_, notes) = learn_replies(&Config::default(), |word| format!("{:?}", word.last()));
    assert_eq!(notes, "");
}

#[test]
fn unbounded_counter_is_an_error() {
    let replies: [fn(&[String]) -> String; 2] = [
        |word| format!("request {}", word.len()),
        |word| get_counter_reply(word, usize::MAX),
    ];
    for method in METHODS {
        for get_reply in replies {
            let (result, _) = learn_replies(&build_config(method), get_reply);
            let is_reported = matches!(result, Err(Error::UnboundedOutputs { .. }));
            assert!(is_reported, "{method:?}");
        }
    }
}

#[test]
fn bounded_counter_is_learned() {
    let (result, _) = learn_replies(&Config::default(), |word| get_counter_reply(word, 20));
    assert_eq!(result.unwrap().machine.state_count(), 21);
}

#[test]
fn counter_with_budget_is_a_warning() {
    let config = Config {
        budget: Some(20_000),
        ..Config::default()
    };
    let (result, notes) = learn_replies(&config, |word| format!("request {}", word.len()));
    assert!(
        result.is_ok() && notes.contains("may contain a counter"),
        "{notes}"
    );
}
