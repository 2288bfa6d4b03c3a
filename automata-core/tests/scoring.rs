//! Tests of repairs against exhaustive search, and of trace probabilities.

mod common;

use automata_core::check::{Checker, EditKind, Repair, RepairQuality, Repairer, TraceScorer};
use automata_core::{
    Alphabet, Constraint, Counts, Kind, Label, MachineBuilder, Model, Relation, Rule, Sample,
    Symbol,
};
use proptest::prelude::*;

/// The exhaustive search covers the accepted words of at most this length.
const MAX_REFERENCE_LENGTH: usize = 8;

type Step<'a> = (&'a str, Option<&'a str>);

fn build_sample(steps: &[Step<'_>]) -> Sample {
    let mut sample = Sample::new();
    let (inputs, outputs): (Vec<_>, Vec<_>) = steps.iter().copied().unzip();
    sample.add_io_trace(inputs, outputs.into_iter().flatten().collect::<Vec<_>>());
    sample
}

fn is_accepted(model: &Model, steps: &[Step<'_>]) -> bool {
    let sample = build_sample(steps);
    Checker::new(model)
        .check(&sample.names, &sample.get_trace(0))
        .is_none()
}

fn apply_repair<'a>(steps: &[Step<'a>], repair: &'a Repair) -> Vec<Step<'a>> {
    let mut repaired = steps.to_vec();
    for edit in repair.edits.iter().rev() {
        let step = (
            edit.event.as_deref().unwrap(),
            edit.expected_output.as_deref(),
        );
        match edit.kind {
            EditKind::Missing => repaired.insert(edit.position, step),
            EditKind::Surplus => assert_eq!(repaired.remove(edit.position).0, step.0),
            _ => repaired[edit.position] = step,
        }
    }
    repaired
}

/// The fewest insertions, deletions and output replacements that turn `source` into `target`.
fn compute_edit_distance(source: &[Step<'_>], target: &[Step<'_>]) -> usize {
    let mut row: Vec<usize> = (0..=target.len()).collect();
    for step in source {
        let mut next = vec![row[0] + 1];
        for (index, other) in target.iter().enumerate() {
            let replacement = if step.0 == other.0 {
                usize::from(step != other)
            } else {
                2
            };
            next.push(
                (row[index] + replacement)
                    .min(row[index + 1] + 1)
                    .min(next[index] + 1),
            );
        }
        row = next;
    }
    row[target.len()]
}

fn list_accepted_traces(model: &Model) -> Vec<Vec<Step<'_>>> {
    let has_outputs = model.machine.get_kind() != Kind::Dfa;
    let words = common::enumerate_words(MAX_REFERENCE_LENGTH).into_iter();
    let traces = words
        .filter(|word| model.machine.accepts(word))
        .map(|word| {
            let steps = word.iter().zip(model.machine.respond(&word));
            steps
                .map(|(&input, output)| (input, has_outputs.then_some(output)))
                .collect::<Vec<_>>()
        });
    traces.filter(|trace| is_accepted(model, trace)).collect()
}

proptest! {
    #![proptest_config(common::build_seeded_config(150))]

    #[test]
    fn repairs_match_exhaustive_search(
        machine in common::generate_kind().prop_flat_map(|kind| common::generate_small_machine(kind, 4)),
        rules in prop::collection::vec(common::generate_rule(), 0..4),
        traces in prop::collection::vec(prop::collection::vec((0..7_usize, 0..5_usize), 0..9), 6),
    ) {
        let model = Model { rules, ..Model::new(&machine) };
        let accepted = list_accepted_traces(&model);
        prop_assume!(!accepted.is_empty());
        for trace in traces {
            let steps: Vec<Step<'_>> = trace.iter().map(|&(input, output)| {
                let output = (machine.get_kind() != Kind::Dfa).then_some(["x", "y", "x", "y", "z"][output]);
                (["a", "b", "a", "b", "a", "b", "unknown"][input], output)
            }).collect();
            let sample = build_sample(&steps);
            let score = TraceScorer::new(&model).score_trace(&sample.names, &sample.get_trace(0));
            let reference = accepted.iter().map(|other| compute_edit_distance(&steps, other)).min().unwrap();
            let (edit_count, repaired) = (score.repair.edits.len(), apply_repair(&steps, &score.repair));
            prop_assert_eq!(score.repair.quality, RepairQuality::Cheapest);
            prop_assert!(is_accepted(&model, &repaired), "{:?}", repaired);
            prop_assert!(edit_count == reference || edit_count < reference && repaired.len() > MAX_REFERENCE_LENGTH);
            prop_assert_eq!(score.deviation == 0.0, is_accepted(&model, &steps));
            prop_assert_eq!(score.deviation.floor(), edit_count as f64);
            prop_assert!(score.log_probability.is_finite() && score.log_probability < 0.0);

            // With the narrowest beam, each quality still holds.
            let repair = Repairer::new(&model).with_node_budget(0).find_repair(&sample.names, &sample.get_trace(0));
            prop_assert_eq!(is_accepted(&model, &apply_repair(&steps, &repair)), repair.quality != RepairQuality::Incomplete);
            prop_assert!(repair.quality != RepairQuality::Cheapest || repair.edits.len() == edit_count);
        }
    }
}

/// A model whose machine accepts every word over `events`.
fn build_universal_model(events: &[&str], rules: Vec<Rule>) -> Model {
    let inputs = Alphabet::from_iter(events);
    let mut builder = MachineBuilder::new(Kind::Dfa, inputs.clone(), Alphabet::new_dfa_outputs());
    let state = builder.add_state(Symbol::ACCEPT);
    for input in inputs.iter_symbols() {
        builder.add_transition(state, input, state, Symbol::ACCEPT);
    }
    Model {
        rules,
        ..Model::new(&builder.build().unwrap())
    }
}

fn find_word_repair(model: &Model, word: &[&str]) -> Repair {
    let steps: Vec<Step<'_>> = word.iter().map(|&event| (event, None)).collect();
    let sample = build_sample(&steps);
    let repair = Repairer::new(model).find_repair(&sample.names, &sample.get_trace(0));
    let is_repaired = is_accepted(model, &apply_repair(&steps, &repair));
    assert_eq!(is_repaired, repair.quality != RepairQuality::Incomplete);
    repair
}

#[test]
fn long_trace_with_independent_faults_has_cheapest_repair() {
    let retry_bound = Constraint::AtMost {
        event: "retry".into(),
        count: 3,
        reset_by: Vec::new(),
    };
    let rules = vec![
        Rule::from_pair("open", Relation::EqualCounts, "close"),
        retry_bound.into(),
    ];
    let model = build_universal_model(&["open", "read", "close", "retry"], rules);
    let mut word = ["open", "read", "close"].repeat(2000);
    word.splice(3000..3000, ["retry"; 40]);
    word.splice(90..90, ["open"; 5]);
    let repair = find_word_repair(&model, &word);
    assert_eq!(
        (repair.edits.len(), repair.quality),
        (37 + 5, RepairQuality::Cheapest)
    );
}

#[test]
fn large_count_difference_has_complete_repair() {
    let rules = vec![Rule::from_pair("open", Relation::EqualCounts, "close")];
    let repair = find_word_repair(
        &build_universal_model(&["open", "close"], rules),
        &["open"; 3000],
    );
    assert_eq!(repair.edits.len(), 3000);
    assert_ne!(repair.quality, RepairQuality::Incomplete);
}

#[test]
fn count_difference_with_forbidden_event_has_complete_repair() {
    let rules = vec![
        Rule::from_pair("open", Relation::EqualCounts, "close"),
        Rule::from_pair("stop", Relation::NeverFollowedBy, "close"),
    ];
    let model = build_universal_model(&["open", "close", "stop"], rules);
    let steps = ["open", "open", "open", "open", "stop"].map(|event| (event, None));
    let sample = build_sample(&steps);
    let repairer = Repairer::new(&model).with_node_budget(0);
    let repair = repairer.find_repair(&sample.names, &sample.get_trace(0));
    assert!(is_accepted(&model, &apply_repair(&steps, &repair)));
    assert_ne!(repair.quality, RepairQuality::Incomplete);
    let cheapest = find_word_repair(&model, &steps.map(|step| step.0));
    assert_eq!(
        (cheapest.edits.len(), cheapest.quality),
        (4, RepairQuality::Cheapest)
    );
}

#[test]
fn model_without_accepted_traces_gives_positive_deviation() {
    let mut builder = MachineBuilder::new(
        Kind::Dfa,
        Alphabet::from_iter(["a"]),
        Alphabet::new_dfa_outputs(),
    );
    builder.add_state(Symbol::REJECT);
    let (model, sample) = (Model::new(&builder.build().unwrap()), build_sample(&[]));
    let score = TraceScorer::new(&model).score_trace(&sample.names, &sample.get_trace(0));
    assert_eq!(score.repair.quality, RepairQuality::Incomplete);
    assert!(score.deviation > 0.0 && score.log_probability.is_finite());
}

#[test]
fn moore_start_output_is_repaired() {
    let mut builder = MachineBuilder::new(
        Kind::Moore,
        Alphabet::from_iter(["a"]),
        Alphabet::from_iter(["on"]),
    );
    let state = builder.add_state(Symbol(0));
    builder.add_transition(state, Symbol(0), state, Symbol(0));
    let (model, mut sample) = (Model::new(&builder.build().unwrap()), Sample::new());
    sample.add_io_trace(["a"], ["off", "on"]);
    let repair = Repairer::new(&model).find_repair(&sample.names, &sample.get_trace(0));
    let edits: Vec<String> = repair.edits.iter().map(ToString::to_string).collect();
    assert_eq!(edits, ["starting gave `off` instead of `on`"]);
}

#[test]
fn log_probability_follows_smoothed_counts() {
    let mut model = build_universal_model(&["a", "b"], Vec::new());
    let mut sample = Sample::new();
    sample.add_word(["a", "a", "a"], Label::Positive);
    model.counts = Some(Counts::new(&model.machine, &sample));
    sample.add_word(["a", "b", "unknown"], Label::Positive);
    let score = TraceScorer::new(&model).score_trace(&sample.names, &sample.get_trace(1));
    // Four visits and one more, which four outcomes share.
    let expected = [3.25, 0.25, 0.25, 1.25].map(|count: f64| (count / 5.0).ln());
    assert!((score.log_probability - expected.iter().sum::<f64>()).abs() < 1e-12);
}

#[test]
fn repair_inserts_most_frequent_of_equivalent_events() {
    for (common, rare) in [("200", "404"), ("404", "200")] {
        let mut sample = Sample::new();
        for status in [common, common, rare] {
            sample.add_word(["request", status], Label::Positive);
        }
        let tree = automata_core::PrefixTree::new(&sample).unwrap();
        let mut model = Model::new(&tree.to_machine().minimized());
        model.counts = Some(Counts::new(&model.machine, &sample));
        let repair = find_word_repair(&model, &["request"]);
        assert_eq!(repair.edits[0].event.as_deref(), Some(common));
    }
}
