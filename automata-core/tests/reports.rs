//! Tests of the verdict policy and the JSON schemas of the typed results.

use automata_core::analysis::DiffReport;
use automata_core::check::{CheckOptions, CheckSession, EvalSession, FollowSession, LowCoverage};
use automata_core::{Label, Model, PrefixTree, Sample};
use serde_json::to_string;

fn build_sample(traces: &[&str]) -> Sample {
    let mut sample = Sample::new();
    for trace in traces {
        sample.add_word(trace.split(' '), Label::Positive);
    }
    sample
}

fn build_model(trace: &str) -> Model {
    Model::new(
        &PrefixTree::new(&build_sample(&[trace]))
            .unwrap()
            .to_machine(),
    )
}

#[test]
fn check_session_counts_unfinished_traces_by_option() {
    let model = build_model("open close");
    let sample = build_sample(&["open close", "open", "open", "close"]);
    for (allow_unfinished, expected) in [(false, (4, 3, 2, 0)), (true, (4, 1, 0, 2))] {
        let mut options = CheckOptions::default();
        options.allow_unfinished = allow_unfinished;
        let mut session = CheckSession::new(&model, options);
        for trace in sample.traces() {
            session.add_trace(&sample.names, &trace);
        }
        let totals = session.into_report(sample.names.clone(), None).totals;
        assert_eq!(
            (
                totals.traces,
                totals.failed,
                totals.unfinished,
                totals.forgiven
            ),
            expected
        );
        assert!(!totals.has_passed());
    }
}

#[test]
fn low_coverage_fails_only_with_training_share() {
    let model = build_model("open close");
    for (training_share, expected) in [(None, true), (Some(0.9), false)] {
        let low_coverage = Some(LowCoverage::new(0.1, training_share));
        let totals = FollowSession::new(&model, "log").into_totals(low_coverage);
        assert_eq!(totals.has_passed(), expected);
    }
}

#[test]
fn alert_names_unknown_event_and_location() {
    let model = build_model("open close");
    let mut session = FollowSession::new(&model, "log");
    assert_eq!(session.process_event("7", "open", 1), None);
    let alert = session.process_event("7", "seek", 2).unwrap();
    assert_eq!(alert.finding.to_string(), "log:2: trace 7: open ✗ seek");
    assert!(
        to_string(&alert)
            .unwrap()
            .starts_with(r#"{"kind":"unknown-event","#)
    );
    assert_eq!(session.into_totals(None).failed, 1);
}

#[test]
fn eval_session_applies_label_override() {
    let (model, sample) = (build_model("open close"), build_sample(&["open"]));
    assert!(EvalSession::new(&model, false).into_report().is_err());
    let mut session = EvalSession::new(&model, false);
    for label_override in [None, Some(Label::Negative)] {
        session
            .start_batch(label_override)
            .add_trace(&sample.names, &sample.get_trace(0));
    }
    assert_eq!(
        to_string(&session.into_report().unwrap()).unwrap(),
        r#"{"positives":1,"negatives":1,"unlabelled":0,"false_alarms":1,"misses":0,"accuracy":0.5,"bcr":0.0}"#
    );
}

#[test]
fn diff_report_serializes_witness() {
    let (a, b) = (build_model("open"), build_model("open close"));
    assert_eq!(
        to_string(&DiffReport::new(&a, &b).unwrap()).unwrap(),
        r#"{"equivalent":false,"witness":["open"],"a":"1","b":"0","rules_only_in_a":[],"rules_only_in_b":[]}"#
    );
}
