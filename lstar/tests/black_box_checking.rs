//! Tests of checking properties while learning.

mod common;

use automata_core::analysis::properties::{OutputSplitting, Property, verify_model};
use automata_core::analysis::{PropertyResult, Witness};
use automata_core::{Kind, Model};
use common::{
    KINDS, METHODS, MockSystem, QueryLog, TestObserver, build_config, build_random_machine,
    parse_word,
};
use lstar::{Config, Error, Journal, Target, learn};

fn parse_formulas(formulas: &[&str]) -> Vec<Property> {
    let properties = formulas.iter().map(|it| Property::from_formula(it, it));
    properties.map(Result::unwrap).collect()
}

fn build_property_config(formulas: &[&str]) -> Config {
    Config {
        properties: parse_formulas(formulas),
        ..Config::default()
    }
}

fn get_witness_length(result: &PropertyResult) -> Option<usize> {
    result.witness.as_ref().map(|witness| witness.inputs.len())
}

#[test]
fn results_match_verification_of_the_system() {
    for (seed, method) in (0..24).zip(METHODS.into_iter().cycle()) {
        let kind = KINDS[seed as usize % 3];
        let machine = build_random_machine(kind, 5, 2, seed);
        let formulas: &[&str] = match kind {
            Kind::Dfa => &["F input == 'a'", "G(input == 'a' -> X input == 'b')"],
            _ => &[
                "G(output ~ '1' -> O input == 'a')",
                "G(output ~ '1' & Y output ~ '1' -> WX output !~ '1')",
            ],
        };
        let config = Config {
            properties: parse_formulas(formulas),
            ..build_config(method)
        };
        let expected = verify_model(&Model::new(&machine), &config.properties).unwrap();
        for target in [
            Target::from_black_box(&machine),
            Target::from_model(&machine),
        ] {
            let learned = learn(target, &config, &mut ()).unwrap();
            assert_eq!(learned.machine, machine.minimized(), "seed {seed}");
            for (result, expected) in learned.verification.results.iter().zip(&expected.results) {
                assert_eq!(
                    get_witness_length(result),
                    get_witness_length(expected),
                    "seed {seed}"
                );
                assert_eq!(result.cost.is_none(), result.holds);
                if let Some(witness) = &result.witness {
                    assert_eq!(
                        witness,
                        &Witness::from_inputs(&machine, witness.inputs.clone())
                    );
                }
            }
        }
    }
}

#[test]
fn noise_is_not_reported_as_violation() {
    let machine = build_random_machine(Kind::Mealy, 6, 2, 3);
    for wrong_reply_index in [7, 40, 90, 200] {
        let mut reply_count = 0;
        let system =
            MockSystem::new(&machine, &QueryLog::default()).with_interceptor(move |_, reply| {
                reply_count += 1;
                let is_wrong = reply_count == wrong_reply_index;
                Ok(if is_wrong { "glitch".to_owned() } else { reply })
            });
        let config = Config {
            budget: Some(3000),
            ..build_property_config(&["G output != 'glitch'"])
        };
        let mut observer = TestObserver::default();
        let learned = learn(system.into_target(), &config, &mut observer).unwrap();
        assert_eq!(learned.machine, machine.minimized());
        assert!(learned.verification.results[0].holds);
        assert!(!observer.messages.contains("Violated"));
    }
}

#[test]
fn steering_finds_violation_that_random_tests_miss() {
    let machine = build_random_machine(Kind::Mealy, 4, 6, 1);
    let trigger = parse_word("f a d b e c c f a b");
    let edges = (0..).zip(&trigger).map(|(index, input)| {
        format!(
            "s{index} -> t{index} [label=I_{input}]; t{index} -> s{} [label=other]\n",
            index + 1
        )
    });
    let dot = format!(
        "digraph {{ {} t9 -> bug [label=O_crash]; bug [shape=doublecircle] }}",
        String::from_iter(edges)
    );
    let run = |properties| {
        let system =
            MockSystem::new(&machine, &QueryLog::default()).with_interceptor(|sent, reply| {
                Ok(if sent == trigger {
                    "crash".into()
                } else {
                    reply
                })
            });
        system.run_learner(&Config {
            properties,
            budget: Some(3000),
            ..Config::default()
        })
    };
    assert_eq!(run(Vec::new()).machine, machine.minimized());
    let pattern = Property::from_pattern("crash", &dot, &OutputSplitting::default()).unwrap();
    let result = run(vec![pattern]).verification.results.remove(0);
    assert_eq!(result.witness.unwrap().inputs, trigger);
}

#[test]
fn violation_is_reported_before_run_ends_and_again_after_resuming() {
    let machine = build_random_machine(Kind::Mealy, 6, 2, 3);
    let directory = tempfile::tempdir().unwrap();
    let config = Config {
        journal: Some(Journal::Resume(directory.path().join("journal"))),
        ..build_property_config(&["G output != '1'"])
    };
    for mut observer in [
        TestObserver::with_cancel_at_cost(400),
        TestObserver::default(),
    ] {
        let target = MockSystem::new(&machine, &QueryLog::default()).into_target();
        let learned = learn(target, &config, &mut observer).unwrap();
        assert_eq!(learned.verification.count_violations(), 1);
        assert_eq!(observer.messages.matches("Violated").count(), 1);
    }
}

#[test]
fn invalid_property_is_refused_before_any_query() {
    let (machine, log) = (
        build_random_machine(Kind::Mealy, 3, 2, 1),
        QueryLog::default(),
    );
    for formula in ["G input == 'z'", "F output == '1'"] {
        let target = MockSystem::new(&machine, &log).into_target();
        let result = learn(target, &build_property_config(&[formula]), &mut ());
        assert!(matches!(result, Err(Error::Property(_))), "{formula}");
    }
    assert_eq!(log.get_total_cost(), 0);
}
