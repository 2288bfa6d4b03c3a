//! The HTML report on failing traces.

use automata_core::check::{Cause, Finding, FindingGroup};
use automata_core::text::{format_count, format_thousands, format_word};
use automata_core::{Model, Names, StateId};
use rayon::prelude::*;

use super::html::{Html, build_element, build_note, build_row, build_table};
use crate::drawing::{Drawing, Edge, Node, StyleClass, TextLine};
use crate::error::Error;
use crate::graph::{Highlight, RankedGraph, TransitionGraph};
use crate::layout::Viewport;
use crate::options::Options;
use crate::render::overview::build_overview;
use crate::text;

/// The number of most frequent causes that get a diagram. Causes beyond `MAX_LISTED_CAUSES` are
/// only counted.
const MAX_DRAWN_CAUSES: usize = 100;
const MAX_LISTED_CAUSES: usize = 2000;
/// The number of a cause's traces that are visible initially. The others are in a collapsed
/// section.
const MAX_VISIBLE_TRACES: usize = 5;
const MAX_LISTED_TRACES: usize = 1000;
const FAILURE_LABEL_WIDTH: f64 = 230.0;
const MAX_FAILURE_LABEL_LINES: usize = 4;

/// The results of checking traces against a model.
#[derive(Clone, Copy, Debug)]
pub struct CheckResults<'a> {
    /// The number of traces checked.
    pub trace_count: u64,
    /// The failures by cause, the most frequent first.
    pub groups: &'a [FindingGroup],
    /// The names of the traces' events and files.
    pub names: &'a Names,
}

/// Renders one HTML document that shows each cause of failure on the machine, with its traces and
/// their source lines.
pub fn render_report(
    model: &Model,
    results: CheckResults<'_>,
    options: &Options,
) -> Result<String, Error> {
    let [invalid_count, unfinished_count] = [false, true].map(|is_unfinished| {
        (results.groups.iter())
            .filter(|group| group.explanation.unfinished == is_unfinished)
            .map(|group| group.count)
            .fold(0, u64::saturating_add)
    });
    let failure_count = invalid_count.saturating_add(unfinished_count);
    let traces = format_count(results.trace_count, "trace");
    let mut body = build_element(
        "h2",
        match results.groups.len() {
            0 => format!("✓ No failures in {traces}."),
            cause_count => format!(
                "✕ {} of {traces} failed, for {}: {} invalid, {} unfinished.",
                format_thousands(failure_count),
                format_count(cause_count, "cause"),
                format_thousands(invalid_count),
                format_thousands(unfinished_count)
            ),
        },
    );
    if results.groups.is_empty() || options.all {
        let (_, drawing, layout) = build_overview(model, options, Viewport::FullWindow)?;
        body = body + Html::from_drawing(&drawing, &layout) + build_note(drawing.notes.join(" "));
    }
    if !results.groups.is_empty() {
        body = body + build_summary_table(results.groups, failure_count);
        let ranked_graph = RankedGraph::new(TransitionGraph::from_model(model), false)?;
        let rendered = results.groups.par_iter().take(MAX_DRAWN_CAUSES);
        let rendered = rendered
            .map(|group| render_failure_diagram(model, &ranked_graph, group, results.names));
        let mut diagrams = rendered.collect::<Result<Vec<Html>, Error>>()?.into_iter();
        for (number, group) in (1..=MAX_LISTED_CAUSES).zip(results.groups) {
            let heading = Html::from_sentence(&format!("{number}. {}", group.explanation.sentence));
            let diagram = diagrams.next().unwrap_or_else(|| {
                build_note(format!(
                    "Only the first {MAX_DRAWN_CAUSES} causes are drawn."
                ))
            });
            let section = build_element("h2", heading)
                + diagram
                + build_findings_table(
                    group,
                    results.names,
                    if number <= MAX_DRAWN_CAUSES {
                        MAX_LISTED_TRACES
                    } else {
                        MAX_VISIBLE_TRACES
                    },
                );
            body = body + build_element(&format!("section id=cause-{number}"), section);
        }
    }
    let page = build_element("header", build_element("h1", options.title.as_str()))
        + build_element("main", body);
    let script = include_str!("../../assets/report.js");
    Ok(page.into_page(&options.title, "report", &[script]))
}

fn build_summary_table(groups: &[FindingGroup], failure_count: u64) -> Html {
    let rows = (1..=MAX_LISTED_CAUSES).zip(groups).map(|(number, group)| {
        let percentage = 100.0 * group.count as f64 / failure_count.max(1) as f64;
        let link = build_element(
            &format!("a href=#cause-{number}"),
            format!("Cause\u{a0}{number}"),
        );
        let cause = Html::from_sentence(&group.explanation.sentence);
        build_row(
            false,
            [
                link,
                format_thousands(group.count).into(),
                format!("{percentage:.1}%").into(),
                cause,
            ],
        )
    });
    let omission_note = (groups.len() > MAX_LISTED_CAUSES).then(|| {
        build_note(format!(
            "{} are left out.",
            format_count(groups.len() - MAX_LISTED_CAUSES, "rarer cause")
        ))
    });
    build_table(["", "Traces", "Share", "What happened"], rows) + omission_note.unwrap_or_default()
}

fn build_findings_table(group: &FindingGroup, names: &Names, limit: usize) -> Html {
    let listed = &group.findings[..group.findings.len().min(limit)];
    let (visible, collapsed) = listed.split_at(listed.len().min(MAX_VISIBLE_TRACES));
    let build_list = |findings: &[Finding]| {
        let rows = findings
            .iter()
            .map(|finding| build_finding_row(finding, names));
        build_table(["Line", "Trace", "Times", "Events up to the failure"], rows)
    };
    let mut html = build_list(visible);
    if !collapsed.is_empty() {
        html = html
            + build_element(
                "details",
                build_element("summary", format_count(collapsed.len(), "more line"))
                    + build_list(collapsed),
            );
    }
    let unlisted_count = listed.iter().fold(group.count, |remaining, finding| {
        remaining.saturating_sub(finding.count)
    });
    if unlisted_count > 0 {
        html = html
            + build_note(format!(
                "The page leaves out {}.",
                format_count(unlisted_count, "more trace")
            ));
    }
    html
}

fn build_finding_row(finding: &Finding, names: &Names) -> Html {
    let mut context = String::new();
    if finding.position > finding.context.len() {
        context = format!(
            "({} earlier) … ",
            format_thousands(finding.position - finding.context.len())
        );
    }
    if !finding.context.is_empty() {
        context += &(format_word(&names.events.spell(&finding.context)) + " ");
    }
    let events = Html::from(context)
        + build_element(
            "mark",
            format!("✕ {}", format_failing_event(finding, names)),
        );
    let (location, id) = (
        names.format_location(finding.origin),
        finding.id.as_deref().unwrap_or_default(),
    );
    build_row(
        false,
        [
            location.into(),
            id.into(),
            format_thousands(finding.count).into(),
            events,
        ],
    )
}

fn format_failing_event(finding: &Finding, names: &Names) -> String {
    finding
        .event
        .map_or("(the trace ends)", |event| names.events.get_name(event))
        .to_owned()
}

fn render_failure_diagram(
    model: &Model,
    ranked_graph: &RankedGraph,
    group: &FindingGroup,
    names: &Names,
) -> Result<Html, Error> {
    let complete_finding = group
        .findings
        .iter()
        .find(|finding| finding.position == finding.context.len());
    let Some(finding) = complete_finding.or(group.findings.first()) else {
        return Ok(Html::default());
    };
    let mut highlight = reconstruct_path(model, finding, names);
    if let Cause::DisallowedEvent(state, _)
    | Cause::OutputMismatch { state, .. }
    | Cause::SlowStep(state, _)
    | Cause::NonAcceptingEnd(state) = group.cause
    {
        highlight.focus_state = Some(state.as_index());
    }
    let event = format_failing_event(finding, names);
    let mut label = event
        .strip_prefix(&ranked_graph.display_names.prefix)
        .unwrap_or(&event)
        .to_owned();
    if let Cause::OutputMismatch { observed, .. } = group.cause {
        label += &format!(" / {}", names.outputs.get_name(observed));
    }
    let (drawing, layout) =
        ranked_graph.lay_out_drawing(Viewport::BesidePanel, &highlight, |drawing| {
            drawing.title.clone_from(&group.explanation.sentence);
            highlight
                .focus_state
                .into_iter()
                .for_each(|state| add_failure_node(drawing, state, &label));
        })?;
    let legend = format!(
        "The framed arrows are the way of the trace at {}, and ✕ is where it fails.",
        names.format_location(finding.origin)
    );
    let figure = build_element("figure tabindex=0", Html::from_drawing(&drawing, &layout));
    Ok(figure + build_note(format!("{legend} {}", drawing.notes.join(" "))))
}

/// Returns the transitions that led to a failure. If the trace's prefix was not stored, the events
/// are simulated from every state, and transitions are included from the point at which one state
/// remains.
fn reconstruct_path(model: &Model, finding: &Finding, names: &Names) -> Highlight {
    let machine = &model.machine;
    let from_start = finding.position == finding.context.len();
    let mut states: Vec<StateId> = if from_start {
        vec![StateId::START]
    } else {
        machine.iter_states().collect()
    };
    let mut highlighted = Vec::new();
    for &event in &finding.context {
        let input = machine
            .get_inputs()
            .get_symbol(names.events.get_name(event));
        if let (&[state], Some(input)) = (&states[..], input) {
            highlighted.extend(
                machine
                    .find_transition_index(state, input)
                    .map(|index| (index, None)),
            );
        }
        states = states
            .iter()
            .filter_map(|&state| Some(machine.get_transition(state, input?)?.target))
            .collect();
        states.sort_unstable();
        states.dedup();
    }
    Highlight {
        transitions: highlighted,
        focus_state: (states.len() == 1).then(|| states[0].as_index()),
        is_close_up: true,
    }
}

fn add_failure_node(drawing: &mut Drawing, state: usize, label: &str) {
    let Some(from) = drawing
        .nodes
        .iter()
        .position(|node| node.id as usize == state)
    else {
        return;
    };
    drawing.nodes[from].classes.push(StyleClass::Focus);
    let mut lines: Vec<TextLine> = text::wrap_text(label, FAILURE_LABEL_WIDTH)
        .into_iter()
        .map(TextLine::from_primary)
        .collect();
    if lines.len() > MAX_FAILURE_LABEL_LINES {
        lines.splice(MAX_FAILURE_LABEL_LINES - 1.., [TextLine::from_primary("…")]);
    }
    let classes = vec![StyleClass::Failure];
    drawing.edges.push(Edge {
        from,
        to: drawing.nodes.len(),
        lines,
        classes: classes.clone(),
        ..Edge::default()
    });
    drawing.nodes.push(Node {
        id: u32::MAX,
        name: "✕".into(),
        classes,
        ..Node::default()
    });
}
