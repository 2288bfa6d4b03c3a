//! Tests that every learner finds the minimal machine for every kind of target.

mod common;

use automata_core::{Kind, Model};
use common::{
    KINDS, METHODS, MockSystem, QueryLog, TestObserver, build_config, build_machine,
    build_random_machine, build_seeded_config, generate_machine, parse_word, redirect_transition,
};
use lstar::{Config, Error, Method, StopReason, Target, Verdict, learn};
use proptest::prelude::*;

fn is_in_tomita_language(number: usize, word: &str) -> bool {
    let count = |letter| word.matches(letter).count();
    let runs: Vec<_> = word.as_bytes().chunk_by(|a, b| a == b).collect();
    let is_odd_run_of = |run: &[u8], letter| run[0] == letter && run.len() % 2 == 1;
    match number {
        1 => count('0') == 0,
        2 => word == "10".repeat(word.len() / 2),
        3 => !runs
            .iter()
            .skip_while(|run| !is_odd_run_of(run, b'1'))
            .any(|run| is_odd_run_of(run, b'0')),
        4 => !word.contains("000"),
        5 => count('0') % 2 == 0 && count('1') % 2 == 0,
        6 => count('0').abs_diff(count('1')) % 3 == 0,
        _ => runs.len() <= if word.starts_with('0') { 4 } else { 3 },
    }
}

#[test]
fn all_methods_learn_tomita_languages() {
    let mut snapshot = String::new();
    for (number, states) in (1..).zip([2, 3, 5, 4, 4, 3, 5]) {
        let machines = METHODS.map(|method| {
            let target = Target::language(["0", "1"], |word| {
                is_in_tomita_language(number, &word.concat())
            });
            learn(target, &build_config(method), &mut ())
                .unwrap()
                .machine
        });
        assert!(
            machines.iter().all(|machine| *machine == machines[0]),
            "Tomita {number}"
        );
        assert_eq!(machines[0].state_count(), states, "Tomita {number}");
        snapshot += &format!("Tomita {number}\n{}\n", Model::new(&machines[0]).to_dot());
    }
    insta::assert_snapshot!(snapshot);
}

proptest! {
    #![proptest_config(build_seeded_config(100))]

    #[test]
    fn learn_from_model_returns_proved_minimal_machine(machine in generate_machine()) {
        for method in METHODS {
            let learned = learn(Target::from_model(&machine), &build_config(method), &mut ()).unwrap();
            prop_assert_eq!(learned.machine, machine.minimized());
            prop_assert_eq!(learned.verdict, Verdict::Proved);
        }
    }

    #[test]
    fn learn_preserves_missing_transitions(kind in 0..3usize, missing_mask: u32, shift in 1..7u32) {
        let step = |state: u32, input: u32| (missing_mask >> (2 * state + input) & 3 != 0).then_some(((state * shift + input + 1) % 7, state % 2));
        let machine = build_machine(KINDS[kind], (7, 2), |state| (state % 3 == 0).into(), step);
        for method in METHODS {
            let learned = learn(Target::from_model(&machine), &build_config(method), &mut ()).unwrap();
            prop_assert_eq!(learned.machine.difference(&machine).unwrap(), None);
        }
    }

    #[test]
    fn learn_ignores_incorrect_reference_model(machine in generate_machine(), other: u32, size in 1..12u32) {
        let (states, inputs) = (machine.state_count() as u32, machine.get_inputs().len() as u32);
        let unrelated_machine = build_random_machine(machine.get_kind(), size, 1 + other % 4, other.into());
        for reference in [unrelated_machine, redirect_transition(&machine, other % states, other % inputs, size % states)] {
            let config = Config { reference: Some(reference), ..Config::default() };
            prop_assert_eq!(learn(Target::from_model(&machine), &config, &mut ()).unwrap().machine, machine.minimized());
        }
    }
}

#[test]
fn learn_rarely_repeats_queries_and_reports_exact_cost() {
    for (seed, kind) in (0..).zip(KINDS) {
        let machine = build_random_machine(kind, 9, 3, seed);
        for method in METHODS {
            let log = QueryLog::default();
            let learned = MockSystem::new(&machine, &log).run_learner(&build_config(method));
            assert_eq!(learned.machine, machine.minimized());
            assert!(matches!(
                learned.verdict,
                Verdict::Tested {
                    complete_up_to: Some(_)
                }
            ));
            assert_eq!(log.get_total_cost(), learned.statistics.cost.get_total());
            // Only counterexamples are repeated.
            assert!(100 * log.compute_repeated_cost() < log.get_total_cost() as usize);
        }
    }
}

#[test]
fn parallel_learning_has_deterministic_result_and_cost() {
    let machine = build_random_machine(Kind::Mealy, 12, 3, 1);
    for method in METHODS {
        let [first, second] = [(); 2].map(|()| {
            let log = QueryLog::default();
            let instances = (0..3).map(|_| MockSystem::new(&machine, &log));
            let target =
                Target::from_systems(Kind::Mealy, machine.get_inputs().iter_names(), instances);
            let learned = learn(target, &build_config(method), &mut ()).unwrap();
            assert_eq!(learned.machine, machine.minimized());
            assert_eq!(log.get_total_cost(), learned.statistics.cost.get_total());
            // Two concurrent adaptive queries may send the same word.
            assert!(100 * log.compute_repeated_cost() < log.get_total_cost() as usize);
            learned.statistics
        });
        assert_eq!(first, second);
    }
}

#[test]
fn learn_handles_machines_exceeding_block_and_cache_limits() {
    for (kind, states, methods) in [
        (Kind::Moore, 400, &METHODS[3..]),
        (Kind::Mealy, 400, &METHODS[3..]),
        (Kind::Dfa, 3000, &METHODS[..3]),
    ] {
        let machine = build_random_machine(kind, states, 5, 7);
        for &method in methods {
            assert_eq!(
                learn(Target::from_model(&machine), &build_config(method), &mut ())
                    .unwrap()
                    .machine,
                machine.minimized()
            );
        }
    }
}

#[test]
fn large_random_machine_takes_about_one_query_per_transition() {
    let machine = build_random_machine(Kind::Mealy, 2000, 6, 1);
    let learned = learn(Target::from_model(&machine), &Config::default(), &mut ()).unwrap();
    assert!(learned.machine == machine.minimized());
    assert!(
        learned.statistics.cost.resets < 2 * 2000 * 6,
        "{:?}",
        learned.statistics.cost
    );
}

#[test]
fn simulated_queries_cost_the_same_as_whole_words() {
    let machine = build_random_machine(Kind::Dfa, 60, 3, 2);
    // A length limit disables the simulation from an access sequence's state.
    let costs = [None, Some(1000)].map(|max_length| {
        let mut config = Config::default();
        config.limits.max_length = max_length;
        learn(Target::from_model(&machine), &config, &mut ())
            .unwrap()
            .statistics
            .cost
    });
    assert_eq!(costs[0], costs[1]);
}

#[test]
fn learn_handles_counterexample_of_10000_symbols() {
    let combination_lock = build_machine(
        Kind::Dfa,
        (4, 2),
        |state| (state == 3).into(),
        |state, input| Some((if input == 0 { 0 } else { 3.min(state + 1) }, 0)),
    );
    let long_word = parse_word(&("a b ".repeat(4999) + "b b"));
    for method in METHODS {
        let config = Config {
            tries: vec![long_word.clone()],
            ..build_config(method)
        };
        assert_eq!(
            learn(Target::from_model(&combination_lock), &config, &mut ())
                .unwrap()
                .machine,
            combination_lock.minimized()
        );
    }
}

#[test]
fn similar_reference_model_halves_query_cost() {
    let old = build_random_machine(Kind::Mealy, 40, 6, 3).minimized();
    let new = redirect_transition(&old, 17, 2, 5);
    let [cost_without_reference, cost_with_reference] = [None, Some(old)].map(|reference| {
        let learned = learn(
            Target::from_black_box(&new),
            &Config {
                reference,
                budget: Some(20_000),
                ..Config::default()
            },
            &mut (),
        )
        .unwrap();
        assert_eq!(learned.machine, new.minimized());
        learned.statistics.cost_at_last_change
    });
    assert!(
        2 * cost_with_reference < cost_without_reference,
        "{cost_with_reference} against {cost_without_reference}"
    );
}

#[test]
fn learn_stops_at_query_budget() {
    let machine = build_random_machine(Kind::Mealy, 20, 4, 2);
    for method in METHODS {
        for (budget, is_sufficient) in [(0, false), (60, false), (20_000, true)] {
            let config = Config {
                budget: Some(budget),
                ..build_config(method)
            };
            let learned = learn(Target::from_black_box(&machine), &config, &mut ()).unwrap();
            assert!((budget..budget + 100).contains(&learned.statistics.cost.get_total()));
            assert_eq!(learned.machine == machine.minimized(), is_sufficient);
            assert!(!is_sufficient || matches!(learned.verdict, Verdict::Tested { .. }));
        }
    }
}

#[test]
fn cancelled_run_returns_latest_hypothesis() {
    for kind in KINDS {
        let machine = build_random_machine(kind, 30, 3, 4);
        for (method, cost) in METHODS
            .into_iter()
            .flat_map(|method| [(method, 0), (method, 300)])
        {
            let learned = learn(
                Target::from_black_box(&machine),
                &build_config(method),
                &mut TestObserver::with_cancel_at_cost(cost),
            )
            .unwrap();
            assert_eq!(learned.verdict, Verdict::Unfinished(StopReason::Cancelled));
            assert!((cost..cost + 100).contains(&learned.statistics.cost.get_total()));
            // A table gives no hypothesis until it is closed.
            if METHODS[2..].contains(&method) {
                assert_eq!(learned.machine.state_count() > 1, cost > 0);
            }
        }
    }
}

#[test]
fn learn_rejects_invalid_config() {
    let machine = build_random_machine(Kind::Dfa, 3, 2, 0);
    let get_error = |config| learn(Target::from_model(&machine), &config, &mut ()).unwrap_err();
    assert!(
        matches!(get_error(Config { tries: vec![parse_word("a z")], ..Config::default() }), Error::UnknownInput(name) if name == "z")
    );
    let reference = Some(build_random_machine(Kind::Mealy, 3, 2, 0));
    assert!(matches!(
        get_error(Config {
            reference,
            ..build_config(Method::LStar)
        }),
        Error::KindMismatch { .. }
    ));
    let empty_target = Target::language([""; 0], |_| true);
    assert!(matches!(
        learn(empty_target, &Config::default(), &mut ()),
        Err(Error::EmptyTarget)
    ));
}
