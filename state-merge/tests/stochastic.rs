//! Learning stochastic machines from traces.

use automata_core::stochastic::{Simulator, StochasticMachine, StochasticModel};
use automata_core::{Label, Sample, StateId, Symbol};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use state_merge::{Error, learn_stochastic};

fn learn_runs<'r>(runs: impl Iterator<Item = &'r Vec<(String, String)>>) -> StochasticModel {
    let mut sample = Sample::new();
    runs.for_each(|run| {
        sample.add_io_trace(run.iter().map(|it| &it.0), run.iter().map(|it| &it.1))
    });
    learn_stochastic(&sample, &mut ()).unwrap().model
}

fn sample_runs(machine: &StochasticMachine, run_count: usize) -> Vec<Vec<(String, String)>> {
    let (mut simulator, mut rng) = (Simulator::new(machine, 1), Pcg64Mcg::seed_from_u64(1));
    let (inputs, outputs) = (machine.get_inputs(), machine.get_outputs());
    let sample_run = |_| {
        simulator.reset_state();
        let steps = (0..10).map(|_| {
            let input = Symbol(rng.random_range(0..inputs.len() as u32));
            let output = simulator.apply_input(input).unwrap().output;
            (
                inputs.get_name(input).to_owned(),
                outputs.get_name(output).to_owned(),
            )
        });
        steps.collect()
    };
    (0..run_count).map(sample_run).collect()
}

#[test]
fn lossy_link_is_recovered() {
    let system = StochasticModel::from_dot(include_str!("../../fixtures/lossy-link.dot")).unwrap();
    let model = learn_runs(sample_runs(&system.machine, 500).iter());
    assert_eq!(model.machine.to_support(), system.machine.to_support());
    insta::assert_snapshot!(model.format_table(true));
}

#[test]
fn shared_probabilities_are_pooled_and_others_are_not() {
    let edges = (0..21).map(|input| {
        let loss = if input == 20 { 0.6 } else { 0.1 };
        let success = 1.0 - loss;
        format!(r#"s0 -> s0 [label="{input}/lost:{loss}"] s0 -> s0 [label="{input}/ok:{success}"]"#)
    });
    let system = StochasticModel::from_dot(&format!("digraph {{ {} }}", edges.collect::<String>()));
    let system = system.unwrap().machine;
    let machine = learn_runs(sample_runs(&system, 600).iter()).machine;
    assert_eq!(machine.to_support(), system.to_support());
    let (mut pooled_error, mut frequency_error) = (0.0, 0.0);
    for ((state, actual), (_, expected)) in
        machine.iter_transitions().zip(system.iter_transitions())
    {
        let frequency =
            actual.count as f64 / machine.count_observations(state, actual.input) as f64;
        pooled_error += (actual.probability - expected.probability).abs();
        frequency_error += (frequency - expected.probability).abs();
        assert!(
            machine
                .compute_interval(state, actual)
                .unwrap()
                .contains(actual.probability)
        );
        if machine.get_inputs().get_name(actual.input) == "20" {
            assert!((actual.probability - frequency).abs() < 1e-6);
        }
    }
    assert!(
        pooled_error < 0.7 * frequency_error,
        "{pooled_error}, {frequency_error}"
    );
}

#[test]
fn traces_without_outputs_are_an_error() {
    let mut sample = Sample::new();
    assert_eq!(learn_stochastic(&sample, &mut ()), Err(Error::NoTraces));
    sample.add_word(["a"], Label::Positive);
    assert_eq!(
        learn_stochastic(&sample, &mut ()),
        Err(Error::StochasticRequiresOutputs)
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn counts_equal_a_replay_of_the_runs_in_any_order(
        runs in prop::collection::vec(prop::collection::vec(("[ab]", "[xyz]"), 1..6), 1..12),
        repetition_count in 1..60_usize,
    ) {
        let runs: Vec<_> = runs.iter().cycle().take(runs.len() * repetition_count).collect();
        let machine = learn_runs(runs.iter().copied()).machine;
        prop_assert_eq!(&learn_runs(runs.iter().rev().copied()).machine, &machine);
        let mut counts = std::collections::BTreeMap::new();
        for run in runs {
            let mut state = StateId::START;
            for (input, output) in run {
                let input = machine.get_inputs().get_symbol(input).unwrap();
                let output = machine.get_outputs().get_symbol(output).unwrap();
                *counts.entry((state, input, output)).or_insert(0) += 1;
                state = machine.get_transition(state, input, output).unwrap().target;
            }
        }
        let stored = machine.iter_transitions().map(|(state, it)| ((state, it.input, it.output), it.count));
        prop_assert_eq!(counts, stored.collect());
    }
}
