//! Samples, the prefix tree and counts.

mod common;

use std::collections::BTreeSet;

use automata_core::{Counts, Kind, Label, PrefixTree, Sample, StateId};
use proptest::prelude::*;

proptest! {
    #![proptest_config(common::build_seeded_config(200))]

    #[test]
    fn prefix_tree_numbers_nodes_in_shortlex_order(
        traces in prop::collection::btree_map(prop::collection::vec("[a-c]{1,2}", 0..5), any::<bool>(), 1..12)
            .prop_map(Vec::from_iter).prop_shuffle()
    ) {
        let mut sample = Sample::new();
        let mut prefixes = BTreeSet::new();
        for (trace, label) in &traces {
            sample.add_word(trace, Label::from(*label));
            prefixes.extend((0..=trace.len()).map(|length| (length, trace[..length].to_vec())));
        }
        let tree = PrefixTree::new(&sample).unwrap();
        let node_names = |node| tree.get_inputs().spell(&tree.build_access_sequence(node));
        let expected: Vec<_> = prefixes.into_iter().map(|(_, word)| word).collect();
        prop_assert_eq!(tree.iter_nodes().map(node_names).collect::<Vec<_>>(), expected);
        let machine = tree.to_machine();
        prop_assert_eq!(&machine.to_canonical(), &machine);
        for ((trace, label), &end) in traces.iter().zip(tree.get_trace_ends()) {
            prop_assert_eq!(&node_names(end), trace);
            prop_assert_eq!(machine.accepts(trace), *label);
        }
    }
}

#[test]
fn sample_deduplicates_and_counts_traces() {
    let mut sample = Sample::new();
    for word in ["a b", "a", "a b"] {
        sample.add_word(word.split(' '), Label::Positive);
    }
    sample.add_word(["a"], Label::Unknown);
    sample.add_word(["b"], Label::Negative);
    assert_eq!(
        (sample.get_distinct_count(), sample.get_trace_count()),
        (4, 5)
    );
    assert_eq!(sample.count_with_label(Label::Positive), 3);
    let machine = PrefixTree::new(&sample).unwrap().to_machine();
    let counts = Counts::new(&machine, &sample);
    assert_eq!(counts.count_visits(&machine, StateId::START), 3);
    assert_eq!(
        (counts.end_counts, counts.transitions),
        (vec![0, 1, 0, 2], vec![3, 0, 2])
    );
}

#[test]
fn contradiction_errors_report_both_locations() {
    let mut labelled = Sample::new();
    labelled.add_word(["a"], Label::Unknown);
    labelled.add_word(["a"], Label::Positive);
    labelled.add_word(["a"], Label::Negative);
    let error = PrefixTree::new(&labelled).unwrap_err();
    insta::assert_snapshot!(error, @"trace 3: this trace has the opposite label at trace 2");

    let mut mealy = Sample::new();
    mealy.add_io_trace(["a", "b", "c"], ["x", "y", "z"]);
    mealy.add_io_trace(["a", "b", "c"], ["x", "n", "n"]);
    let error = PrefixTree::new(&mealy).unwrap_err();
    insta::assert_snapshot!(error, @r#"trace 2: after 2 of its inputs the output is "n", but the same inputs give "y" at trace 1"#);
}

#[test]
fn output_count_determines_moore_or_mealy_kind() {
    let mut sample = Sample::new();
    sample.add_io_trace(vec!["a"], vec!["off", "on"]);
    assert_eq!(sample.infer_kind(), Kind::Moore);
    let machine = PrefixTree::new(&sample).unwrap().to_machine();
    assert_eq!(
        common::compute_last_output(&machine, StateId::START, &[]),
        Some("off")
    );
    assert_eq!(machine.respond(["a"]), ["on"]);
    sample.add_io_trace(["b"], ["on"]);
    assert!(
        PrefixTree::new(&sample)
            .unwrap_err()
            .to_string()
            .contains("does not fit a Moore")
    );
}
