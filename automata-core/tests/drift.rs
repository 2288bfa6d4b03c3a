//! Drift between models, and the duration sketch that it compares.

use std::time::Duration;

use automata_core::drift::Drift;
use automata_core::timing::{DurationSketch, Timing};
use automata_core::{Counts, Frequencies, Label, Model, PrefixTree, Sample, Trace};
use proptest::prelude::*;

/// Builds a model from traces, each with its count and the milliseconds that every step takes.
fn build_model(traces: &[(&str, u64, u64)]) -> Model {
    let mut sample = Sample::new();
    for &(text, count, milliseconds) in traces {
        let names = text.split_whitespace();
        let events: Vec<_> = names
            .map(|name| sample.names.events.intern_name(name))
            .collect();
        let mut durations = vec![milliseconds * 1_000_000; events.len()];
        durations[0] = Trace::UNKNOWN_DURATION;
        for _ in 0..count {
            sample.add_trace(Trace {
                durations: &durations,
                ..Trace::new(&events, Label::Positive)
            });
        }
    }
    let mut model = Model::new(&PrefixTree::new(&sample).unwrap().to_machine().minimized());
    model.counts = Some(Counts::new(&model.machine, &sample));
    model.timing = Timing::estimate_from_sample(&model.machine, &sample, &[], 0.01);
    model.frequencies = Some(Frequencies::from_sample(&sample, &[]));
    model
}

fn format_drift(a: &Model, b: &Model) -> String {
    Drift::from_models(a, b).unwrap().format_text(false)
}

#[test]
fn drift_lists_new_and_vanished_behaviour_then_changes_by_effect() {
    let a = build_model(&[("get hit", 900, 11), ("get miss", 100, 20), ("ping", 3, 1)]);
    let b = build_model(&[
        ("get hit", 1592, 11),
        ("get miss", 400, 100),
        ("get miss hit", 2, 11),
        ("get crash", 6, 1),
    ]);
    insta::assert_snapshot!(format_drift(&a, &b), @"

    New behaviour:
      `crash` (6 times)
      `hit` after `miss` (2 times)

    Vanished behaviour:
      `ping` (3 times)

    Significant changes, the largest first:
      `miss` is 5.0× slower (median: 20ms → 100ms)
      `miss` is 2.0× more frequent (per trace: 0.10 → 0.20)
      `hit` is 1.1× less frequent (per trace: 0.90 → 0.80)
    ");
}

#[test]
fn change_of_order_alone_is_significant() {
    let a = build_model(&[("x y", 900, 1), ("y x", 100, 1)]);
    let b = build_model(&[("x y", 500, 1), ("y x", 500, 1)]);
    let text = format_drift(&a, &b);
    let expected = "`y` after the start is 5.0× more frequent (probability: 10% → 50%)";
    assert!(text.contains(expected), "{text}");
}

#[test]
fn one_long_trace_is_not_a_significant_change() {
    let long_trace = format!("open {} close", "poll ".repeat(2000));
    let common = ("open poll poll close", 200, 11);
    let drift = Drift::from_models(
        &build_model(&[common]),
        &build_model(&[common, (&long_trace, 1, 500)]),
    );
    assert!(drift.unwrap().is_empty());
}

#[test]
fn pairs_within_a_few_traces_are_not_a_significant_change() {
    let (mostly_x, mostly_y) = ("a x ".repeat(500) + "a y", "a y ".repeat(500) + "a x");
    let drift = Drift::from_models(
        &build_model(&[("b", 200, 1), (&mostly_x, 1, 1)]),
        &build_model(&[("b", 200, 1), (&mostly_y, 1, 1)]),
    );
    assert_eq!(drift.unwrap().changes, []);
}

#[test]
fn models_without_frequencies_are_compared_by_their_counts() {
    let mut a = build_model(&[("get hit", 1800, 1), ("get miss", 200, 1)]);
    let b = build_model(&[("get hit", 1000, 1), ("get miss", 1000, 1)]);
    a.frequencies = None;
    let text = format_drift(&a, &b);
    assert!(text.contains("`miss` is 5.0× more frequent"), "{text}");
    assert_eq!(Drift::from_models(&Model::new(&a.machine), &b), None);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn merged_sketch_matches_sorted_durations(
        durations in prop::collection::vec((any::<u64>(), 4..64_u32), 1..60),
        fraction in 0.0..=1.0_f64,
    ) {
        let mut durations: Vec<u64> = durations.iter().map(|(bits, shift)| bits >> shift).collect();
        let mut sketches = [DurationSketch::default(), DurationSketch::default()];
        for (index, &duration) in durations.iter().enumerate() {
            sketches[index % 2].add_duration(duration, 1);
        }
        let [mut merged, other] = sketches;
        merged.merge_sketch(&other);
        durations.sort_unstable();
        let rank = (fraction * durations.len() as f64).ceil().max(1.0) as usize;
        let expected = Duration::from_nanos(durations[rank - 1]);
        prop_assert!(merged.compute_quantile(fraction).unwrap().abs_diff(expected) <= expected / 20);
        prop_assert_eq!(DurationSketch::try_from(String::from(merged.clone())), Ok(merged));
    }
}
