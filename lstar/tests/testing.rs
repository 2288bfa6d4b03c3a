//! Tests that the W and Wp suites are complete, and that `check_conformance` finds a shortest
//! counterexample.

mod common;

use automata_core::{Kind, Machine};
use common::{
    KINDS, MockSystem, QueryLog, build_machine, build_random_machine, build_seeded_config,
    generate_machine, redirect_transition,
};
use lstar::{Config, Conformance, Target, Testing, Verdict, check_conformance};
use proptest::prelude::*;

fn run_check(model: &Machine, system: &Machine, testing: Testing) -> Conformance {
    let config = Config {
        testing,
        ..Config::default()
    };
    check_conformance(model, Target::from_black_box(system), &config, &mut ())
        .unwrap()
        .conformance
}

/// A DFA that accepts once it has read `length` times `b` in a row.
fn build_combination_lock(length: u32) -> Machine {
    let step = |state, input| {
        Some((
            if state == length {
                length
            } else {
                input * (state + 1)
            },
            0,
        ))
    };
    build_machine(
        Kind::Dfa,
        (length + 1, 2),
        |state| (state == length).into(),
        step,
    )
}

proptest! {
    #![proptest_config(build_seeded_config(200))]

    #[test]
    fn w_and_wp_suites_are_complete_within_extra_state_bound(system in generate_machine(), from: u32, to: u32) {
        // Redirecting a transition often gives a smaller machine that differs only on long words.
        let system = system.minimized();
        let states = system.state_count() as u32;
        let model = redirect_transition(&system, from % states, 0, to % states).minimized();
        let extra_states = system.state_count().saturating_sub(model.state_count()).min(4);
        let is_covered = system.state_count() <= model.state_count() + extra_states;
        for testing in [Testing::W { extra_states }, Testing::Wp { extra_states }] {
            match run_check(&model, &system, testing) {
                Conformance::Passed(verdict) => {
                    prop_assert!(model == system || !is_covered);
                    prop_assert_eq!(verdict, Verdict::Tested { complete_up_to: Some(extra_states) });
                }
                Conformance::Failed(_) => prop_assert!(model != system),
            }
        }
    }
}

#[test]
fn wp_extra_state_bound_is_tight() {
    let empty_language = build_machine(Kind::Dfa, (1, 2), |_| 0, |_, _| Some((0, 0)));
    let finds_counterexample = |extra_states| {
        matches!(
            run_check(
                &empty_language,
                &build_combination_lock(6),
                Testing::Wp { extra_states }
            ),
            Conformance::Failed(_)
        )
    };
    assert_eq!([4, 5].map(finds_counterexample), [false, true]);
}

#[test]
fn check_returns_shortest_counterexample() {
    for seed in 0..18 {
        let model = build_random_machine(KINDS[seed as usize % 3], 40, 4, seed.into()).minimized();
        let system = redirect_transition(&model, model.state_count() as u32 - 1, seed % 4, seed);
        let testing = if seed % 2 == 0 {
            Testing::Guided
        } else {
            Testing::RandomWp
        };
        match (
            run_check(&model, &system, testing),
            model.difference(&system).unwrap(),
        ) {
            (Conformance::Failed(failure), Some(shortest)) => {
                assert_eq!(failure.word.len(), shortest.word.len());
                assert_eq!(
                    failure.observed.last().unwrap(),
                    system.respond(&failure.word).last().unwrap()
                );
                assert_ne!(failure.observed.last(), failure.expected.last());
            }
            (Conformance::Passed(_), None) => {}
            mismatch => panic!("seed {seed}: {mismatch:?}"),
        }
    }
}

#[test]
fn check_reports_empty_word_for_wrong_start_output() {
    let Conformance::Failed(failure) = run_check(
        &build_combination_lock(0),
        &build_combination_lock(2),
        Testing::Guided,
    ) else {
        panic!()
    };
    assert!(failure.word.is_empty() && failure.is_shortest);
}

#[test]
fn check_passes_noisy_conforming_system() {
    let model = build_random_machine(Kind::Mealy, 8, 3, 5);
    let system = MockSystem::new(&model, &QueryLog::default())
        .with_noise(200, 1)
        .into_target();
    let report = check_conformance(&model, system, &Config::default(), &mut ()).unwrap();
    assert!(matches!(
        report.conformance,
        Conformance::Passed(Verdict::Tested { .. })
    ));
    assert!(report.statistics.conflict_count > 0);
}

/// A cycle of `length` states over `input_count` inputs. The last state outputs `last_output`.
fn build_cycle(length: u32, input_count: u32, last_output: u32) -> Machine {
    let get_step = |state, input| match input {
        0 if state + 1 == length => Some((0, last_output)),
        0 => Some((state + 1, 0)),
        _ => Some((state, 0)),
    };
    build_machine(Kind::Mealy, (length, input_count), |_| 0, get_step)
}

#[test]
fn extra_states_count_beyond_non_minimal_model() {
    let (model, testing) = (build_cycle(4, 2, 0), Testing::Wp { extra_states: 1 });
    let result = run_check(&model, &build_cycle(5, 2, 1), testing);
    assert!(matches!(result, Conformance::Failed(_)));
    let complete_up_to = Some(1);
    let expected = Conformance::Passed(Verdict::Tested { complete_up_to });
    assert_eq!(run_check(&model, &model, testing), expected);
}

#[test]
fn large_non_minimal_model_is_covered_without_completeness_claim() {
    let model = build_cycle(40, 3, 0);
    for testing in [Testing::Wp { extra_states: 1 }, Testing::Guided] {
        let result = run_check(&model, &build_cycle(40, 3, 1), testing);
        assert!(matches!(result, Conformance::Failed(_)));
        let complete_up_to = None;
        let expected = Conformance::Passed(Verdict::Tested { complete_up_to });
        assert_eq!(run_check(&model, &model, testing), expected);
    }
}
