//! Tests of trace checking against reference implementations of machine and rule semantics.

mod common;

use automata_core::check::{Checker, ConfusionMatrix, FailureKind, StreamMonitor};
use automata_core::{Constraint, Kind, Label, Model, Origin, Relation, Rule, RuleMonitor, Sample};
use proptest::prelude::*;

fn satisfies_rule(rule: &Rule, word: &[&str]) -> bool {
    let count_in = |word: &[&str], name: &str| word.iter().filter(|&&event| event == name).count();
    let count = |name: &str| count_in(word, name);
    let is_in = |names: &[String], event: &str| names.iter().any(|name| name == event);
    match &rule.constraint {
        Constraint::Pair {
            first,
            relation,
            second,
        } => {
            let (a, b) = (first.as_str(), second.as_str());
            let mut indices = (0..word.len()).filter(|&index| word[index] == a);
            match relation {
                Relation::EqualCounts => count(a) == count(b),
                Relation::AtMostAsOften => count(a) <= count(b),
                Relation::AlwaysTogether => (count(a) > 0) == (count(b) > 0),
                Relation::NeverTogether => indices
                    .all(|index| !word[index + 1..].contains(&b) && !word[..index].contains(&b)),
                Relation::AlwaysFollowedBy => indices.all(|index| word[index + 1..].contains(&b)),
                Relation::AlwaysPrecededBy => indices.all(|index| word[..index].contains(&b)),
                Relation::NeverFollowedBy => indices.all(|index| !word[index + 1..].contains(&b)),
                Relation::NeverOutnumbers => indices
                    .all(|index| count_in(&word[..=index], a) <= count_in(&word[..=index], b)),
            }
        }
        Constraint::Separation(rule) => (0..=word.len())
            .filter(|&start| {
                if start == 0 {
                    rule.after_start
                } else {
                    is_in(&rule.after, word[start - 1])
                }
            })
            .flat_map(|start| (start..=word.len()).map(move |end| (start, end)))
            .filter(|&(_, end)| {
                word.get(end)
                    .map_or(rule.before_end, |event| is_in(&rule.before, event))
            })
            .all(|(start, end)| {
                word[start..end]
                    .iter()
                    .any(|event| is_in(&rule.requires, event))
            }),
        Constraint::AtMost {
            event,
            count,
            reset_by,
        } => word
            .split(|other| other != event && is_in(reset_by, other))
            .all(|segment| count_in(segment, event) <= *count as usize),
        Constraint::AtLeast {
            event,
            count: min_count,
        } => count(event) == 0 || count(event) >= *min_count as usize,
        constraint => panic!("no reference semantics for {constraint:?}"),
    }
}

proptest! {
    #![proptest_config(common::build_seeded_config(300))]

    #[test]
    fn check_matches_reference_semantics(machine in common::generate_small_machine(Kind::Dfa, 4), rules in prop::collection::vec(common::generate_rule(), 0..3)) {
        // The unrelated rules move the others across a word boundary of the index.
        let unrelated = (0..63).map(|index| Rule::from_pair(&format!("x{index}"), Relation::NeverFollowedBy, "a"));
        let model = Model { rules: unrelated.chain(rules.clone()).collect(), ..Model::new(&machine) };
        let passes = |word: &[&str]| machine.accepts(word) && rules.iter().all(|r| satisfies_rule(r, word));
        let words = common::enumerate_words(5);
        let mut sample = Sample::new();
        let mut checker = Checker::new(&model);
        for (position, word) in words.iter().enumerate() {
            sample.add_word(word, Label::Positive);
            let failure = checker.check(&sample.names, &sample.get_trace(position));
            prop_assert_eq!(failure.is_none(), passes(word), "{:?}", word);
            for rule in &rules {
                let monitor = RuleMonitor::new(rule, &sample.names.events);
                prop_assert_eq!(monitor.accepts_trace(sample.get_trace(position).events), satisfies_rule(rule, word));
            }
            if failure.is_some_and(|failure| !checker.is_unfinished(failure.cause)) {
                prop_assert!(!words.iter().any(|longer| longer.starts_with(word) && passes(longer)));
            }
        }
    }
}

fn build_file_protocol_model() -> Model {
    let dot = "digraph { node [shape=doublecircle] s0 s2; node [shape=circle]
        s0 -> s1 [label=open]; s1 -> s1 [label=write]; s1 -> s1 [label=flush]
        s1 -> s0 [label=pause]; s1 -> s2 [label=close]; s0 -> dead [label=write] }";
    Model {
        rules: vec![Rule::from_pair(
            "write",
            Relation::AlwaysFollowedBy,
            "flush",
        )],
        ..Model::from_dot(dot, None).unwrap()
    }
}

#[test]
fn explain_formats_each_failure_cause() {
    let model = build_file_protocol_model();
    let mut checker = Checker::new(&model);
    let mut sample = Sample::new();
    let traces = [
        "write",
        "open se\u{1b}ek",
        "open",
        "open write pause",
        "open write close",
    ];
    let messages = traces.map(|trace| {
        sample.add_word(trace.split(' '), Label::Positive);
        let trace = sample.get_trace(sample.get_distinct_count() - 1);
        let failure = checker.check(&sample.names, &trace).unwrap();
        format!(
            "{}: {}",
            failure.position,
            checker.explain(&sample.names, failure.cause).sentence
        )
    });
    insta::assert_snapshot!(messages.join("\n"), @r"
    0: saw `write` in state s0, expected `open` or the end
    1: saw `se\u{1b}ek`, which is not in the model's alphabet
    1: unfinished: ended in state s1, expected `close`, `flush`, `pause` or `write`
    3: unfinished: has not yet satisfied the rule that `write` is always followed by `flush`
    3: violated the rule that `write` is always followed by `flush`
    ");
}

#[test]
fn check_detects_output_mismatch() {
    let dot = r#"digraph { s0 [label="s0|off"] s1 [label="s1|on"] s0 -> s1 [label=press] }"#;
    let model = Model::from_dot(dot, None).unwrap();
    let mut sample = Sample::new();
    for outputs in [["off", "on"], ["on", "on"], ["off", "off"]] {
        sample.add_io_trace(vec!["press"], outputs.to_vec());
    }
    let mut checker = Checker::new(&model);
    let verdicts = [0, 1, 2].map(|position| {
        let failure = checker.check(&sample.names, &sample.get_trace(position));
        failure.map_or(String::new(), |f| {
            checker.explain(&sample.names, f.cause).sentence
        })
    });
    let start_mismatch = "starting in state s0 gave `on`, expected `off`";
    assert_eq!(
        verdicts,
        [
            "",
            start_mismatch,
            "`press` in state s0 gave `off`, expected `on`"
        ]
    );
}

#[test]
fn monitor_reports_each_interleaved_trace_once() {
    let model = build_file_protocol_model();
    let mut monitor = StreamMonitor::new(&model);
    let log = [
        ("1", "open"),
        ("2", "open"),
        ("1", "write"),
        ("2", "open"),
        ("2", "open"),
        ("1", "close"),
    ];
    let mut failures = Vec::new();
    for (line, (id, event)) in (1..).zip(log) {
        failures.extend(monitor.process_event(id, event, Origin { file: 0, line }));
    }
    let found: Vec<_> = failures
        .iter()
        .map(|(_, f)| (f.origin.line, f.context.len()))
        .collect();
    assert_eq!(found, [(4, 1), (6, 2)]);
    assert_eq!(
        (failures[1].0.kind, monitor.get_trace_count()),
        (FailureKind::Rule, 2)
    );
    assert_eq!(monitor.end_trace("2"), None);
    let (reused, _) = monitor
        .process_event("2", "seek", Origin::default())
        .unwrap();
    assert_eq!(
        (reused.kind, monitor.get_trace_count()),
        (FailureKind::UnknownEvent, 3)
    );
}

#[test]
fn monitor_does_not_restart_evicted_trace() {
    // Many rules increase the size of each open trace, so that few fit in the memory limit.
    let mut model = build_file_protocol_model();
    let unrelated = |n| Rule::from_pair(&format!("x{n}"), Relation::EqualCounts, "y");
    model.rules.extend((0..60_000).map(unrelated));
    let mut monitor = StreamMonitor::new(&model);
    for id in 0..400 {
        assert_eq!(
            monitor.process_event(&id.to_string(), "open", Origin::default()),
            None
        );
    }
    assert_eq!(monitor.process_event("0", "close", Origin::default()), None);
    assert_eq!(
        (
            monitor.get_trace_count(),
            monitor.get_unchecked_event_count()
        ),
        (400, 1)
    );
}

#[test]
fn balanced_classification_rate_is_harmonic_mean() {
    let mut matrix = ConfusionMatrix::default();
    matrix.add_prediction(Label::Positive, true, 6);
    assert_eq!(
        (
            matrix.compute_accuracy(),
            matrix.compute_balanced_classification_rate()
        ),
        (Some(1.0), None)
    );
    matrix.add_prediction(Label::Negative, true, 1);
    matrix.add_prediction(Label::Negative, false, 1);
    matrix.add_prediction(Label::Unknown, true, 9);
    assert_eq!(
        (
            matrix.compute_accuracy(),
            matrix.compute_balanced_classification_rate()
        ),
        (Some(0.875), Some(2.0 / 3.0))
    );
}
