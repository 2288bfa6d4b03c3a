//! Statistical conformance testing of simulated systems.

use lstar::automata_core::analysis::{DifferenceKind, StochasticConformance};
use lstar::automata_core::stochastic::StochasticModel;
use lstar::{Config, Target, check_stochastic_conformance};

/// A chain of 8 states, in the last of which `a` has the distribution `edges`.
fn build_chain(edges: &[&str]) -> StochasticModel {
    let mut dot = String::from("digraph { __start0 -> s0;");
    for state in 0..7 {
        let next = state + 1;
        dot += &format!(
            r#"s{state} -> s{next} [label="a/ok:0.8"]; s{state} -> s{state} [label="a/lost:0.2"];
               s{state} -> s0 [label="b/ok:1.0"];"#
        );
    }
    dot.extend(
        edges
            .iter()
            .map(|edge| format!(r#"s7 -> s0 [label="a/{edge}"];"#)),
    );
    StochasticModel::from_dot(&(dot + "}")).unwrap()
}

fn test_system(edges: &[&str], seed: u64) -> StochasticConformance {
    let (model, system) = (build_chain(&["x:0.5", "y:0.5"]), build_chain(edges));
    let target = Target::from_stochastic_model(&system.machine, seed);
    let config = Config {
        seed,
        ..Config::default()
    };
    let report = check_stochastic_conformance(&model, target, &config, &mut ()).unwrap();
    assert!(report.symbols + report.resets <= 15_000);
    report.conformance
}

#[test]
fn conforming_system_passes_with_every_seed() {
    for seed in 0..20 {
        let result = test_system(&["x:0.5", "y:0.5"], seed);
        assert!(
            result.conforms && result.untested == 0 && result.min_samples >= 100,
            "{result:?}"
        );
    }
}

#[test]
fn changed_probability_in_deep_state_fails() {
    for seed in 0..5 {
        let difference = &test_system(&["x:0.8", "y:0.2"], seed).differences[0];
        assert_eq!(
            (difference.kind, difference.state.as_str()),
            (DifferenceKind::Probability, "s7")
        );
    }
}

#[test]
fn impossible_output_fails_with_its_run() {
    let difference = &test_system(&["x:0.5", "y:0.45", "z:0.05"], 0).differences[0];
    assert_eq!(difference.kind, DifferenceKind::ExclusiveOutput);
    assert_eq!(
        difference.witness.outputs.as_ref().unwrap().last().unwrap(),
        "z"
    );
}
