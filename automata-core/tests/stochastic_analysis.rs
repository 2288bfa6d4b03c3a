//! Verification and comparison of stochastic models.

use automata_core::analysis::properties::{Property, verify_model_with_steps};
use automata_core::analysis::{ConformanceMonitor, DifferenceKind, StochasticDiff};
use automata_core::stochastic::{
    Simulator, StochasticBuilder, StochasticMachine, StochasticModel, StochasticTransition,
};
use automata_core::{Alphabet, StateId, Symbol};
use common::build_seeded_config;
use proptest::prelude::*;

mod common;

type Step<'a> = (&'a str, &'a str);
/// A formula, and a predicate for the runs whose last step violates it.
type Requirement = (&'static str, fn(&[Step]) -> bool);

const REQUIREMENTS: [Requirement; 4] = [
    (r#"G !(output ~ "y")"#, |run| matches!(run, [.., (_, "y")])),
    (r#"G(output ~ "y" -> WX !(output ~ "y"))"#, |run| {
        matches!(run, [.., (_, "y"), (_, "y")])
    }),
    (
        r#"G(input == "b" & output ~ "x" -> !Y(output ~ "z"))"#,
        |run| matches!(run, [.., (_, "z"), ("b", "x")]),
    ),
    (r#"G(output ~ "z" -> O(output ~ "x"))"#, |run| {
        matches!(run, [.., (_, "z")]) && run.iter().all(|step| step.1 != "x")
    }),
];

/// Builds a model from the weight and the target of the outputs `x`, `y` and `z`, for the inputs
/// `a` and `b` of each state. With `has_counts`, the weights are also the counts.
fn build_model(distributions: &[[(u64, u32); 3]], has_counts: bool) -> StochasticModel {
    let mut builder = StochasticBuilder::new(
        Alphabet::from_iter(["a", "b"]),
        Alphabet::from_iter(["x", "y", "z"]),
    );
    for (index, distribution) in (0..).zip(distributions) {
        let total: u64 = distribution.iter().map(|it| it.0).sum();
        for (output, &(weight, target)) in (0..).zip(distribution).filter(|(_, it)| it.0 > 0) {
            let transition = StochasticTransition {
                input: Symbol(index % 2),
                output: Symbol(output),
                target: StateId(target),
                probability: weight as f64 / total as f64,
                count: weight * u64::from(has_counts),
            };
            builder.transitions.push((StateId(index / 2), transition));
        }
    }
    StochasticModel::new(builder.build(distributions.len().div_ceil(2)).unwrap().0)
}

fn build_single_state_model(weights: [u64; 3], has_counts: bool) -> StochasticModel {
    build_model(&[weights.map(|weight| (weight, 0))], has_counts)
}

/// Expands the tree of all runs of at most `step_count` further steps.
fn search_max_probability(
    machine: &StochasticMachine,
    (state, run): (StateId, &[Step]),
    step_count: usize,
    is_violation: fn(&[Step]) -> bool,
) -> f64 {
    if is_violation(run) || step_count == 0 {
        return f64::from(is_violation(run));
    }
    let evaluate_step = |it: &StochasticTransition| {
        let step = (
            machine.get_inputs().get_name(it.input),
            machine.get_outputs().get_name(it.output),
        );
        let run = [run, &[step]].concat();
        it.probability
            * search_max_probability(machine, (it.target, &run), step_count - 1, is_violation)
    };
    let inputs = machine.get_inputs().iter_symbols();
    let values = inputs.map(|input| {
        machine
            .get_distribution(state, input)
            .iter()
            .map(evaluate_step)
            .sum()
    });
    values.fold(0.0, f64::max)
}

proptest! {
    #![proptest_config(build_seeded_config(200))]

    #[test]
    fn max_probability_equals_brute_force(
        distributions in prop::collection::vec(prop::array::uniform3((0..3_u64, 0..3_u32)), 6),
        step_count in 0..6_usize,
    ) {
        let model = build_model(&distributions, false);
        let support = model.to_support_model();
        for (formula, is_violation) in REQUIREMENTS {
            let properties = [Property::from_formula("p", formula).unwrap()];
            let report = verify_model_with_steps(&support, &properties, Some(step_count)).unwrap();
            let result = &report.results[0];
            let expected = search_max_probability(&model.machine, (StateId::START, &[]), step_count, is_violation);
            let actual = result.bounded_probability.unwrap().max_probability;
            prop_assert!((actual - expected).abs() < 1e-12, "{formula}: {actual} != {expected}");
            let is_reachable = result.witness.as_ref().is_some_and(|it| it.inputs.len() <= step_count);
            prop_assert_eq!(is_reachable, expected > 0.0);
            if let Some(witness) = &result.witness {
                let steps = witness.inputs.iter().zip(witness.outputs.as_ref().unwrap());
                let run: Vec<Step> = steps.map(|(input, output)| (input.as_str(), output.as_str())).collect();
                prop_assert!(is_violation(&run));
            }
        }
        prop_assert!(StochasticDiff::new([&model, &model.clone().into_minimized()], None).unwrap().equivalent);
    }
}

#[test]
fn diff_significance_depends_on_sample_size() {
    let list_differences = |a: ([u64; 3], bool), b: ([u64; 3], bool)| {
        let [a, b] =
            [a, b].map(|(weights, has_counts)| build_single_state_model(weights, has_counts));
        let differences = StochasticDiff::new([&a, &b], None).unwrap().differences;
        Vec::from_iter(differences.iter().map(|it| (it.kind, it.significant)))
    };
    let changed = [(DifferenceKind::Probability, true); 2];
    assert_eq!(
        list_differences(([50, 50, 0], true), ([60, 40, 0], true)),
        []
    );
    assert_eq!(
        list_differences(([50, 50, 0], false), ([60, 40, 0], true)),
        []
    );
    assert_eq!(
        list_differences(([5000, 5000, 0], true), ([6000, 4000, 0], true)),
        changed
    );
    assert_eq!(
        list_differences(([50, 50, 0], false), ([51, 49, 0], false)),
        changed
    );
    for has_counts in [false, true] {
        let differences = list_differences(([50, 50, 0], has_counts), ([50, 49, 1], true));
        assert_eq!(
            differences,
            [(DifferenceKind::ExclusiveOutput, !has_counts)]
        );
    }
}

#[test]
fn false_alarm_rate_is_bounded_for_exact_and_estimated_models() {
    let system = build_single_state_model([80, 19, 1], false);
    let sample_outputs = |seed, count| {
        let mut simulator = Simulator::new(&system.machine, seed);
        Vec::from_iter((0..count).map(|_| simulator.apply_input(Symbol(0)).unwrap().output))
    };
    let mut alarm_count = 0;
    for seed in 0..100 {
        let mut counts = [0; 3];
        for output in sample_outputs(1000 + seed, 100) {
            counts[output.as_index()] += 1;
        }
        for model in [&system, &build_single_state_model(counts, true)] {
            let mut monitor = ConformanceMonitor::new(model);
            for output in sample_outputs(seed, 1000) {
                monitor.add_run([("a", system.machine.get_outputs().get_name(output))]);
            }
            alarm_count += usize::from(!monitor.into_result().conforms);
        }
    }
    assert!(alarm_count <= 2, "{alarm_count} false alarms in 200 tests");
}
