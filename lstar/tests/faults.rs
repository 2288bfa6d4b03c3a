//! Tests with noisy, nondeterministic and failing systems.

mod common;

use automata_core::Kind;
use common::{
    KINDS, METHODS, MockSystem, QueryLog, TestObserver, build_config, build_random_machine,
    parse_word,
};
use lstar::{Config, Error, Verdict, learn};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

#[test]
fn learn_outvotes_rare_wrong_outputs() {
    for (seed, method) in (0..12).zip(METHODS.into_iter().cycle()) {
        let machine = build_random_machine(KINDS[seed as usize % 3], 8, 3, seed);
        let learned = MockSystem::new(&machine, &QueryLog::default())
            .with_noise(200, seed)
            .run_learner(&build_config(method));
        assert_eq!(learned.machine, machine.minimized(), "seed {seed}");
        assert!(learned.statistics.conflict_count > 0);
    }
}

#[test]
fn learn_corrects_single_wrong_output_at_any_index() {
    let machine = build_random_machine(Kind::Mealy, 6, 2, 3);
    for (wrong_reply_index, method) in (1..120).step_by(5).zip(METHODS.into_iter().cycle()) {
        let mut reply_count = 0;
        let system =
            MockSystem::new(&machine, &QueryLog::default()).with_interceptor(move |_, reply| {
                reply_count += 1;
                Ok(if reply_count == wrong_reply_index {
                    "glitch".to_owned()
                } else {
                    reply
                })
            });
        assert_eq!(
            system.run_learner(&build_config(method)).machine,
            machine.minimized(),
            "reply {wrong_reply_index}"
        );
    }
}

#[test]
fn learn_outvotes_periodic_wrong_outputs_at_bounded_cost() {
    for seed in 0..12 {
        let machine = build_random_machine(Kind::Mealy, 4 + 2 * (seed as u32 % 3), 2, seed);
        let config = Config {
            seed,
            ..Config::default()
        };
        let noiseless_result = MockSystem::new(&machine, &QueryLog::default()).run_learner(&config);
        let noiseless_cost = noiseless_result.statistics.cost.get_total();
        // The longest tests are nearly as long as the first period, so most of their repeats conflict.
        for (period, max_cost_factor) in [(350, 20), (1000, 2), (2500, 2), (4500, 2)] {
            let mut reply_count = 0;
            let system = MockSystem::new(&machine, &QueryLog::default()).with_interceptor(
                move |_, reply| {
                    reply_count += 1;
                    Ok(if reply_count % period == 0 {
                        "glitch".to_owned()
                    } else {
                        reply
                    })
                },
            );
            // `Config::budget` would replace the stopping rule, so the observer bounds the cost.
            let mut observer = TestObserver::with_cancel_at_cost(max_cost_factor * noiseless_cost);
            let learned = learn(system.into_target(), &config, &mut observer).unwrap();
            let context = format!("seed {seed}, period {period}: {:?}", learned.statistics);
            assert!(
                matches!(learned.verdict, Verdict::Tested { .. }),
                "{context}"
            );
            assert_eq!(learned.machine, machine.minimized(), "{context}");
        }
    }
}

#[test]
fn nondeterminism_error_has_shortest_word_and_both_outputs() {
    let machine = build_random_machine(Kind::Mealy, 5, 2, 1);
    for seed in 0..10 {
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        let system =
            MockSystem::new(&machine, &QueryLog::default()).with_interceptor(move |sent, reply| {
                let random_output = if rng.random() { "heads" } else { "tails" };
                Ok(if sent.ends_with(&parse_word("b a")) {
                    random_output.to_owned()
                } else {
                    reply
                })
            });
        let Err(Error::Nondeterministic {
            word: shortest,
            mut outputs,
        }) = learn(system.into_target(), &Config::default(), &mut ())
        else {
            panic!("seed {seed}");
        };
        outputs.sort();
        assert_eq!(
            (shortest, outputs.to_vec()),
            (parse_word("b a"), parse_word("heads tails")),
            "seed {seed}"
        );
    }
}

#[test]
fn learn_reports_counter_output_as_nondeterministic() {
    let machine = build_random_machine(Kind::Mealy, 2, 2, 1);
    let mut counter = 0..;
    let system = MockSystem::new(&machine, &QueryLog::default())
        .with_interceptor(move |_, _| Ok(format!("{:?}", counter.next())));
    let error = learn(system.into_target(), &Config::default(), &mut ()).unwrap_err();
    assert!(matches!(error, Error::Nondeterministic { word, .. } if word.len() == 1));
}

#[test]
fn learn_retries_transient_faults() {
    let machine = build_random_machine(Kind::Moore, 8, 2, 2);
    let mut reply_count = 0;
    let system =
        MockSystem::new(&machine, &QueryLog::default()).with_interceptor(move |_, reply| {
            reply_count += 1;
            if reply_count % 150 == 0 {
                Err("hiccup".into())
            } else {
                Ok(reply)
            }
        });
    assert_eq!(
        system.run_learner(&Config::default()).machine,
        machine.minimized()
    );
}

#[test]
fn learn_reports_persistent_fault_after_three_restarts() {
    let (machine, log) = (
        build_random_machine(Kind::Mealy, 8, 2, 2),
        QueryLog::default(),
    );
    let system = MockSystem::new(&machine, &log).with_interceptor(|sent, reply| {
        if sent == parse_word("b") {
            Err("crash".into())
        } else {
            Ok(reply)
        }
    });
    let error = learn(system.into_target(), &Config::default(), &mut ()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the system failed 4 times in a row, last on the word `b`: crash"
    );
    assert_eq!(
        log.get_words()
            .iter()
            .filter(|sent| **sent == parse_word("b"))
            .count(),
        4
    );
}
