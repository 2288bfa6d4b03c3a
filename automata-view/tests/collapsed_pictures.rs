//! Tests of the overview of models whose frequent transitions do not fit as separate edges.
#![cfg(feature = "layout")]

use std::collections::BTreeSet;

use automata_core::timing::{Timing, TransitionTiming};
use automata_core::{Counts, Label, Model, PrefixTree, Sample};
use automata_view::{Options, mermaid, svg};
use roxmltree::{Document, Node};

fn build_model(traces: &[(String, usize)]) -> Model {
    let mut sample = Sample::new();
    for (trace, repeats) in traces {
        (0..*repeats).for_each(|_| sample.add_word(trace.split(' '), Label::Positive));
    }
    let mut model = Model::new(&PrefixTree::new(&sample).unwrap().to_machine().minimized());
    model.counts = Some(Counts::new(&model.machine, &sample));
    model
}

fn format_chain(prefix: &str, length: usize) -> String {
    let events: Vec<String> = (0..length).map(|n| format!("{prefix}{n}")).collect();
    events.join(" ")
}

fn render_svg(model: &Model) -> String {
    svg(model, &Options::default()).unwrap()
}

/// Returns the visible text of each element of the CSS class `class`.
fn extract_texts(svg: &str, class: &str) -> Vec<String> {
    let extract_text = |element: Node| {
        let parts = element.descendants().filter(|node| node.is_text());
        let visible = parts.filter(|node| !node.parent().unwrap().has_tag_name("title"));
        visible.filter_map(|node| node.text()).collect::<String>()
    };
    let document = Document::parse(svg).unwrap();
    let elements = document.descendants();
    let matching = elements.filter(|node| node.attribute("class") == Some(class));
    matching.map(extract_text).collect()
}

fn assert_fits_laptop_screen(svg: &str) {
    let document = Document::parse(svg).unwrap();
    let [width, height] = ["width", "height"].map(|name| {
        document
            .root_element()
            .attribute(name)
            .unwrap()
            .parse::<f64>()
            .unwrap()
    });
    assert!(width <= 1520.0 && height <= 1020.0, "{width} × {height}");
}

#[test]
fn long_chain_is_drawn_completely() {
    let model = build_model(&[(format_chain("step", 48), 7)]);
    let diagram = render_svg(&model);
    let rows = extract_texts(&diagram, "row");
    assert_eq!(rows[0], "↓ step0 ×7");
    assert_eq!((rows.len(), &*rows[48]), (49, "end of 7 traces"));
    assert_eq!(
        extract_texts(&diagram, "note")[0],
        "The whole DFA: 49 states, 48 transitions."
    );
    assert_fits_laptop_screen(&diagram);
    let flowchart = mermaid(&model, &Options::default()).unwrap();
    assert!(
        flowchart.contains("step47 ×7<br>s48 (accepting)"),
        "{flowchart}"
    );
}

#[test]
fn frequent_path_is_not_empty_if_traces_end_in_start_state() {
    let mut dot = "digraph { __start0 -> s0; s0 [shape=doublecircle];".to_owned();
    dot.extend((0..45).map(|n| format!("s{n} -> s{} [label=step{n}];", (n + 1) % 45)));
    let mut model = Model::from_dot(&(dot + "}"), None).unwrap();
    let mut sample = Sample::new();
    sample.add_word(format_chain("step", 45).split(' '), Label::Positive);
    model.counts = Some(Counts::new(&model.machine, &sample));
    let notes = extract_texts(&render_svg(&model), "note").join(" ");
    assert!(
        notes.contains("s0 s1 s2") && notes.contains("s44 s0."),
        "{notes}"
    );
}

#[test]
fn reported_step_share_equals_sum_of_rows_and_paths_are_complete() {
    let mut traces: Vec<_> = (0..8)
        .map(|branch| (format_chain(&format!("branch{branch}_"), 9), 100 - branch))
        .collect();
    traces.extend((0..100).map(|n| (format_chain(&format!("rare{n}_"), 3), 1)));
    let diagram = render_svg(&build_model(&traces));
    let rows = extract_texts(&diagram, "row");
    let counts = rows.iter().filter_map(|row| row.split_once('×'));
    let step_count: usize = counts
        .map(|(_, count)| count.parse::<usize>().unwrap())
        .sum();
    let per_mille = step_count * 1000 / (772 * 9 + 300);
    assert!(per_mille >= 900, "{per_mille}");
    let notes = extract_texts(&diagram, "note").join(" ");
    let expected = format!("carry {}.{}% of the steps", per_mille / 10, per_mille % 10);
    assert!(notes.contains(&expected), "{notes}");
    assert_fits_laptop_screen(&diagram);

    let document = Document::parse(&diagram).unwrap();
    let collect_attribute = |name: &str| -> BTreeSet<&str> {
        document
            .descendants()
            .filter_map(|node| node.attribute(name))
            .collect()
    };
    let (states, sources) = (
        collect_attribute("data-state"),
        collect_attribute("data-from"),
    );
    assert!(collect_attribute("data-to").is_subset(&states));
    assert_eq!(states.difference(&sources).count(), 1);
    assert_eq!(diagram.matches(r#"class="ring""#).count(), 1);
}

#[test]
fn chain_above_row_limit_is_truncated_with_note() {
    let diagram = render_svg(&build_model(&[(format_chain("step", 1000), 1)]));
    let rows = extract_texts(&diagram, "row");
    assert_eq!(rows.last().unwrap(), "continuation not drawn");
    assert!(diagram.contains(&format!("{} of 1,000 transitions", rows.len() - 1)));
    assert_fits_laptop_screen(&diagram);
}

#[test]
fn frequent_short_trace_is_drawn_despite_low_step_share() {
    let traces = [(format_chain("step", 60), 50), ("cancel".to_owned(), 60)];
    let diagram = render_svg(&build_model(&traces));
    assert!(extract_texts(&diagram, "row").contains(&"↓ cancel ×60".to_owned()));
    let notes = extract_texts(&diagram, "note").join(" ");
    assert!(
        notes.contains("from the counts: s0 s1; s0 s2 s3"),
        "{notes}"
    );
}

#[test]
fn events_form_unordered_block_only_if_every_permutation_is_allowed() {
    let render_rows = |orders: &[&str]| {
        let tail = format_chain("step", 30);
        let traces: Vec<_> = orders
            .iter()
            .map(|order| (format!("{order} {tail}"), 5))
            .collect();
        extract_texts(&render_svg(&build_model(&traces)), "row")
    };
    let orders = ["a b c", "a c b", "b a c", "b c a", "c a b", "c b a"];
    let rows = render_rows(&orders);
    assert_eq!(rows[0], "↓ all of these, in any order ×30");
    let events: BTreeSet<&str> = rows[1].trim().split(", ").collect();
    assert_eq!(events, BTreeSet::from(["a", "b", "c"]));
    assert!(
        !render_rows(&orders[..5])
            .concat()
            .contains("in any order ×25")
    );
}

#[test]
fn median_durations_are_drawn_on_edges_and_rows() {
    for (length, class) in [(2, "label"), (40, "row")] {
        let mut model = build_model(&[(format_chain("step", length), 7)]);
        let mut transition = TransitionTiming::default();
        transition.histogram.add_duration(2_000_000_000, 7);
        let expected = automata_core::text::format_duration(
            transition.histogram.compute_quantile(0.5).unwrap(),
        );
        let mut timing = Timing::default();
        timing.transitions = vec![TransitionTiming::default(); length];
        timing.transitions[1] = transition;
        model.timing = Some(timing);
        let mut texts = extract_texts(&render_svg(&model), class);
        texts.retain(|text| text.contains('~'));
        assert_eq!(texts.len(), 1);
        assert!(
            texts[0].ends_with(&format!("step1 ×7 ~{expected}")),
            "{texts:?}"
        );
    }
}
