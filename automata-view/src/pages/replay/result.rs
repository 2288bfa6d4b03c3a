//! The last frame of a replay: the learned model, and the origin of its states.

use std::collections::BTreeMap;

use automata_core::steps::{MergeStep, TableStep, Word};
use automata_core::text::format_count;
use automata_core::{Model, StateId, Step};

use super::frame::{Frame, MIN_FIT_SCALE, RenderedDiagram, format_truncated_word};
use super::graph::format_state_name;
use crate::drawing::{Drawing, TextLine};
use crate::error::Error;
use crate::layout::{Layout, Viewport};
use crate::options::Options;
use crate::pages::html::{Html, build_element, build_note, build_row, build_table};
use crate::render::overview::build_overview;

/// A model with at most this many transitions is drawn completely, even without [`Options::all`].
const MAX_COMPLETE_TRANSITIONS: usize = 150;

pub(super) fn build_frame(
    steps: &[Step],
    learned: &Model,
    options: &Options,
    missing_steps_note: Option<&str>,
) -> Result<Frame, Error> {
    let is_small = learned.machine.get_transition_count() <= MAX_COMPLETE_TRANSITIONS;
    let options = Options {
        all: options.all || is_small,
        ..options.clone()
    };
    // Durations play no part in learning, and would widen the labels.
    let mut untimed_model = learned.clone();
    untimed_model.timing = None;
    let (_, mut drawing, mut layout) =
        build_overview(&untimed_model, &options, Viewport::BesideWidePanel)?;
    // A long machine may fit across the whole window, and the page then moves the panel below it.
    if is_small && layout.compute_fit_scale(Viewport::BesideWidePanel) < MIN_FIT_SCALE {
        let narrow_drawing = wrap_edge_labels(drawing.clone());
        let narrow_layout = Layout::compute_best(&narrow_drawing, Viewport::FullWindow)?;
        let compute_scale = |layout: &Layout| layout.compute_fit_scale(Viewport::FullWindow);
        if compute_scale(&narrow_layout) > compute_scale(&layout) {
            (drawing, layout) = (narrow_drawing, narrow_layout);
        }
    }
    if let Some(counts) = &learned.counts {
        let note = match counts.transitions.contains(&0) {
            true => "Only positive traces are counted: ×0 marks an arrow that none of them took.",
            false => "Only positive traces are counted.",
        };
        drawing.notes.push(note.to_owned());
    }
    let states = format_count(learned.machine.state_count(), "state");
    let notes = missing_steps_note
        .into_iter()
        .chain(learned.notes.iter().map(String::as_str));
    Ok(Frame {
        sentence: format!("The finished model has {states}, which are numbered afresh."),
        diagram: RenderedDiagram::new(&drawing, &layout),
        panel: notes.map(|note| build_element("p", note)).collect::<Html>()
            + build_origin_section(steps, learned),
    })
}

/// Puts each word of a one-line label, and its count, on a line of its own.
fn wrap_edge_labels(mut drawing: Drawing) -> Drawing {
    for edge in &mut drawing.edges {
        if let [line] = &edge.lines[..] {
            let words = line.primary.split_whitespace().map(TextLine::from_primary);
            let count = Some(line.secondary.trim()).filter(|count| !count.is_empty());
            edge.lines = words.chain(count.map(TextLine::from_secondary)).collect();
        }
    }
    drawing
}

/// Maps the nodes of the prefix tree, or the words of the last hypothesis, to the learned states.
fn build_origin_section(steps: &[Step], learned: &Model) -> Html {
    let section = steps.iter().rev().find_map(|step| match step {
        Step::Merge(MergeStep::TreeBuilt { graph, .. }) => {
            let nodes = (graph.nodes.iter()).map(|node| (format_state_name(node.id), &node.word));
            let omission_note = (graph.omitted_nodes > 0).then(|| {
                let omitted = format_count(graph.omitted_nodes, "deeper node");
                build_note(format!("Not listed: {omitted}."))
            });
            Some(
                build_element("h2", "Which tree node became which state")
                    + build_origin_table(learned, "Nodes of the prefix tree", nodes)
                    + omission_note.unwrap_or_default(),
            )
        }
        Step::Table(TableStep::Hypothesis { access, .. }) => {
            let words = access
                .iter()
                .map(|word| (format_truncated_word(word), word));
            Some(
                build_element("h2", "Which word became which state")
                    + build_origin_table(learned, "Word", words),
            )
        }
        _ => None,
    });
    section.unwrap_or_default()
}

/// Groups the names in `origins` by the state that their words reach.
fn build_origin_table<'a>(
    learned: &Model,
    heading: &str,
    origins: impl Iterator<Item = (String, &'a Word)>,
) -> Html {
    let machine = &learned.machine;
    let (mut names_by_state, mut unmapped) = (BTreeMap::<StateId, Vec<String>>::new(), Vec::new());
    for (name, word) in origins {
        let state = word.iter().try_fold(StateId::START, |state, event| {
            let input = machine.get_inputs().get_symbol(event)?;
            Some(machine.get_transition(state, input)?.target)
        });
        match state {
            Some(state) => names_by_state.entry(state).or_default().push(name),
            None => unmapped.push(name),
        }
    }
    let rows = names_by_state
        .into_iter()
        .map(|(state, names)| (learned.get_state_name(state).into_owned(), names))
        .chain((!unmapped.is_empty()).then(|| ("None: rejected".to_owned(), unmapped)))
        .map(|(state, names)| build_row(false, [state, names.join(", ")]));
    build_table(["State", heading], rows)
}
