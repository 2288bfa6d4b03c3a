//! Tests of diagram content, parsed from the rendered files.
#![cfg(feature = "layout")]

use std::collections::BTreeSet;

use automata_core::check::{Checker, Findings};
use automata_core::steps::TableStep;
use automata_core::{
    Alphabet, Counts, Kind, Label, MachineBuilder, Model, Observer, PrefixTree, Sample, StateId,
    Step, Symbol,
};
use automata_view::{
    CheckResults, Options, Replay, mermaid, render_diff_mermaid, render_diff_svg, render_report,
    svg, viewer,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const NAMES_WITH_MARKUP: [&str; 6] = [
    "</script>",
    "say \"hi\" 'there'",
    "back\\slash\\n",
    "🚀 <b>&amp;",
    "<!-- data -->",
    "`#35;` | $$x$$",
];

fn build_options(all: bool) -> Options {
    Options {
        title: "Test".into(),
        all,
    }
}

/// Builds a model from lines of `from label to`. States whose names end in `!` are accepting.
fn parse_model(lines: &[&str]) -> Model {
    let mut dot = format!(
        "digraph {{ __start0 -> \"{}\";",
        lines[0].split(' ').next().unwrap()
    );
    for line in lines {
        let [from, label, to] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        dot += &format!("\"{from}\" -> \"{to}\" [label=\"{label}\"];");
        if to.ends_with('!') {
            dot += &format!("\"{to}\" [shape=doublecircle];");
        }
    }
    Model::from_dot(&(dot + "}"), None).unwrap()
}

fn build_lock_model() -> Model {
    parse_model(&[
        "shut code/ok open",
        "shut push/no shut",
        "shut pull/no shut",
        "shut knock/no shut",
        "shut drill/alarm dead",
        "open code/ok open",
        "open push/ok shut",
        "open pull/ok shut",
        "open knock/hello open",
        "open drill/alarm dead",
        "dead code/off dead",
        "dead push/off dead",
        "dead pull/off dead",
        "dead knock/off dead",
        "dead drill/off dead",
    ])
}

fn build_model_with_counts(traces: &[(Vec<String>, usize)]) -> Model {
    let mut sample = Sample::new();
    for (trace, repeats) in traces {
        (0..*repeats).for_each(|_| sample.add_word(trace, Label::Positive));
    }
    let mut model = Model::new(&PrefixTree::new(&sample).unwrap().to_machine().minimized());
    model.counts = Some(Counts::new(&model.machine, &sample));
    model
}

fn split_words(text: &str) -> Vec<String> {
    text.split(' ').map(String::from).collect()
}

/// Builds a machine from a `(target, output)` for each state and input. An out-of-range target
/// means a missing transition.
fn build_model_from_table(
    kind: Kind,
    inputs: &[impl AsRef<str>],
    rows: &[Vec<(usize, u32)>],
) -> Model {
    let mut builder = MachineBuilder::new(
        kind,
        Alphabet::from_iter(inputs),
        Alphabet::new_dfa_outputs(),
    );
    for row in rows {
        let from = builder.add_state(Symbol(row[0].1));
        for (input, &(to, output)) in (0..).zip(row).filter(|(_, step)| step.0 < rows.len()) {
            builder.add_transition(from, Symbol(input), StateId(to as u32), Symbol(output));
        }
    }
    Model::new(&builder.build().unwrap())
}

fn build_ring_model(state_count: usize) -> Model {
    let row = |state: usize| vec![((state + 1) % state_count, 1), (state * 7 % state_count, 0)];
    build_model_from_table(
        Kind::Mealy,
        &["next", "jump"],
        &(0..state_count).map(row).collect::<Vec<_>>(),
    )
}

/// Every line of text that an SVG file shows.
fn extract_text_lines(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let content = |text: roxmltree::Node| {
        text.descendants()
            .filter(|n| n.is_text())
            .filter_map(|n| n.text())
            .collect()
    };
    document
        .descendants()
        .filter(|node| node.has_tag_name("text"))
        .map(content)
        .collect()
}

/// The left, top, right and bottom of every state and label.
fn extract_bounding_boxes(svg: &str) -> Vec<[f64; 4]> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let shapes = document
        .descendants()
        .filter(|node| matches!(node.attribute("class"), Some("plate" | "body")));
    let bounds = |shape: roxmltree::Node| {
        let [x, y, width, height] = ["x", "y", "width", "height"]
            .map(|name| shape.attribute(name).unwrap().parse::<f64>().unwrap());
        [x, y, x + width, y + height]
    };
    shapes.map(bounds).collect()
}

#[test]
fn mealy_diagram_bundles_edges_groups_inputs_and_hides_sink() {
    insta::assert_snapshot!(mermaid(&build_lock_model(), &build_options(false)).unwrap());
}

#[test]
fn all_option_shows_sink_and_every_input() {
    insta::assert_snapshot!(mermaid(&build_lock_model(), &build_options(true)).unwrap());
}

#[test]
fn partial_state_lists_inputs_explicitly() {
    let partial = parse_model(&[
        "p a/0 p", "p b/0 p", "p c/0 p", "p d/0 q", "q a/0 q", "q b/0 q", "q c/0 q",
    ]);
    let text = extract_text_lines(&svg(&partial, &build_options(false)).unwrap());
    assert_eq!(
        text[1..6],
        ["p", "↻ everything else / 0", "q", "↻ a, b, c / 0", "d / 0"]
    );
}

#[test]
fn edge_width_reflects_transition_count() {
    let model = build_model_with_counts(&[
        (split_words("open read close"), 90),
        (split_words("open close"), 10),
    ]);
    insta::assert_snapshot!(mermaid(&model, &build_options(false)).unwrap());
}

#[test]
fn large_model_shows_frequent_edges_and_reports_coverage() {
    let mut traces: Vec<_> = (0..60)
        .map(|n| (split_words(&format!("rare{n} end{n}")), 1))
        .collect();
    traces.push((split_words("usual way through"), 1000));
    let text =
        extract_text_lines(&svg(&build_model_with_counts(&traces), &build_options(false)).unwrap());
    for label in ["usual ×1,000", "way ×1,000", "through ×1,000"] {
        assert!(text.iter().any(|line| line == label), "{label}");
    }
    let rare_edge_count = text.iter().filter(|line| line.ends_with("×1")).count();
    let per_mille = (3000 + rare_edge_count) * 1000 / 3120;
    let expected_note = format!(
        "{} of 123 transitions, which carry {}.{}% of the steps",
        rare_edge_count + 3,
        per_mille / 10,
        per_mille % 10
    );
    assert!(text.join(" ").contains(&expected_note), "{text:?}");
}

#[test]
fn all_option_lists_transitions_above_edge_limit() {
    let text = extract_text_lines(&svg(&build_ring_model(400), &build_options(true)).unwrap());
    let transitions = text
        .iter()
        .filter(|line| line.contains("next / 1") || line.contains("jump / 0"));
    assert_eq!(transitions.count(), 800);
}

#[test]
fn markup_in_names_is_escaped() {
    let model = build_model_from_table(
        Kind::Mealy,
        &NAMES_WITH_MARKUP,
        &vec![(1..=6).map(|to| (to, 0)).collect(); 7],
    );
    let options = Options {
        title: NAMES_WITH_MARKUP.concat(),
        all: false,
    };
    let text = extract_text_lines(&svg(&model, &options).unwrap()).concat();
    let flowchart = mermaid(&model, &options).unwrap();
    for name in NAMES_WITH_MARKUP {
        assert!(text.contains(&format!("{name} / 0")), "{name}");
        assert!(!flowchart.contains(name), "{name}");
    }
    assert_eq!(
        viewer(&model, &options)
            .unwrap()
            .matches("</script>")
            .count(),
        2
    );
}

#[test]
fn control_characters_are_escaped() {
    let model = build_model_from_table(Kind::Dfa, &["\u{1b}[2J\0\u{ffff}"], &[vec![(0, 1)]]);
    assert!(
        extract_text_lines(&svg(&model, &build_options(false)).unwrap())
            .contains(&r"\u{1b}[2J\u{0}\u{ffff}".to_owned())
    );
}

#[test]
fn diff_marks_only_inserted_transition() {
    let old = parse_model(&["new order placed", "placed pay paid", "paid ship done!"]);
    let new = parse_model(&[
        "new order placed",
        "placed confirm sure",
        "sure pay paid",
        "paid ship done!",
    ]);
    insta::assert_snapshot!(render_diff_mermaid(&old, &new, &build_options(false)).unwrap());
}

#[test]
fn diff_of_equivalent_machines_has_no_changes() {
    let short = parse_model(&["p! a p!"]);
    let long = parse_model(&["p! a q!", "q! a p!"]);
    let text = extract_text_lines(&render_diff_svg(&long, &short, &build_options(false)).unwrap());
    assert_eq!(
        text[1..6],
        ["p!", "q!", "a", "a", "The two machines behave alike."]
    );
}

#[test]
fn diff_ignores_redundant_states() {
    let old = parse_model(&["p! a p!"]);
    let new = parse_model(&["p! a q!", "q! a p!", "p! b p!", "q! b p!"]);
    let text = extract_text_lines(&render_diff_svg(&old, &new, &build_options(false)).unwrap());
    assert_eq!(text[1..4], ["s0", "a", "[1] + b"]);
}

#[test]
fn diff_of_large_machines_shows_single_change() {
    let row = |state: usize| {
        vec![
            ((state + 1) % 500, u32::from(state == 499)),
            (state * 7 % 500, 0),
        ]
    };
    let mut rows: Vec<_> = (0..500).map(row).collect();
    let old = build_model_from_table(Kind::Mealy, &["next", "jump"], &rows);
    rows[321][1].1 = 1;
    let new = build_model_from_table(Kind::Mealy, &["next", "jump"], &rows);
    let text = extract_text_lines(&render_diff_svg(&old, &new, &build_options(false)).unwrap());
    let changes: BTreeSet<&str> = text
        .iter()
        .filter_map(|line| line.split_once("] "))
        .map(|(_, rest)| rest)
        .filter(|rest| rest.starts_with(['+', '−']))
        .collect();
    assert_eq!(changes, BTreeSet::from(["+ jump / 1", "− jump / 0"]));
    assert!(text.concat().contains("of 1,001 transitions"), "{text:?}");
}

#[test]
fn report_locates_failing_state_of_truncated_trace() {
    let model = parse_model(&["idle! open busy", "busy read busy", "busy close idle!"]);
    let mut sample = Sample::new();
    sample.add_word(
        [["open"].as_slice(), &["read"; 40], &["crash"]].concat(),
        Label::Positive,
    );
    let mut checker = Checker::new(&model);
    let mut findings = Findings::new(5);
    findings.add_failure(
        &sample.get_trace(0),
        checker.check(&sample.names, &sample.get_trace(0)).unwrap(),
    );
    let groups = findings.into_groups(&checker, &sample.names);
    let page = render_report(
        &model,
        CheckResults {
            trace_count: 1,
            groups: &groups,
            names: &sample.names,
        },
        &build_options(false),
    )
    .unwrap();
    assert!(page.contains(r#"class="edge failure" data-from="1""#));
    assert!(page.contains("(17 earlier) … read") && page.contains("<mark>✕ crash</mark>"));
}

#[test]
fn long_replay_is_truncated_with_note() {
    let mut replay = Replay::default();
    let step = Step::Table(TableStep::NewState {
        access: split_words("a"),
    });
    let recorded = (0..10_000)
        .take_while(|_| {
            replay.is_step_reporting_enabled() && {
                replay.on_step(&step);
                true
            }
        })
        .count();
    let page = replay
        .to_html(&build_lock_model(), &build_options(false))
        .unwrap();
    assert!(page.contains(&format!(
        "too long to replay, so it is cut after {recorded} steps"
    )));
    assert_eq!(page.matches("<template>").count(), recorded + 1);
}

fn generate_model(kind: Kind) -> impl Strategy<Value = Model> {
    let inputs = [
        "a",
        "a rather longer name that has to be wrapped onto a second line",
        "🚀",
        "d",
    ];
    (1..9_usize)
        .prop_flat_map(|state_count| {
            prop::collection::vec(
                prop::collection::vec((0..=state_count, 0..2_u32), 4),
                state_count,
            )
        })
        .prop_map(move |rows| build_model_from_table(kind, &inputs, &rows))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn nodes_and_labels_do_not_overlap(
        (old, new) in prop::sample::select(&[Kind::Dfa, Kind::Moore, Kind::Mealy]).prop_flat_map(|kind| (generate_model(kind), generate_model(kind))),
        all: bool,
    ) {
        for diagram in [svg(&old, &build_options(all))?, render_diff_svg(&old, &new, &build_options(false))?] {
            let boxes = extract_bounding_boxes(&diagram);
            for (index, a) in boxes.iter().enumerate() {
                for b in &boxes[..index] {
                    prop_assert!(a[2] <= b[0] || b[2] <= a[0] || a[3] <= b[1] || b[3] <= a[1], "{a:?} {b:?}");
                }
            }
        }
    }
}

#[test]
fn mermaid_escapes_direction_keyword_in_labels() {
    let dot = r#"digraph { s1 [shape=doublecircle]; __start0 -> s0; s0 -> s1 [label="set direction LR"] }"#;
    let flowchart = mermaid(&Model::from_dot(dot, None).unwrap(), &build_options(false)).unwrap();
    assert!(flowchart.contains("set direction#32;LR"), "{flowchart}");
}
