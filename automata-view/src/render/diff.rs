//! Renders the difference between two models as one diagram.

use std::collections::BTreeSet;

use automata_core::text::{format_count, format_thousands, format_word, quote_name};
use automata_core::{Difference, Kind, Model, Rule};

use super::{mermaid, svg};
use crate::drawing::{Drawing, StyleClass};
use crate::error::Error;
use crate::graph::{Highlight, RankedGraph, TransitionGraph, build_overlay, get_change_sign};
use crate::layout::Viewport;
use crate::options::Options;

/// The maximum number of witness events, and (`MAX_LISTED_RULES`) of changed rules, in the notes.
const MAX_WITNESS_EVENTS: usize = 30;
const MAX_LISTED_RULES: usize = 8;

/// Renders both models as one SVG diagram, with what `new` adds and removes, and a shortest
/// separating word.
pub fn render_diff_svg(old: &Model, new: &Model, options: &Options) -> Result<String, Error> {
    let diff = Diff::new(old, new, options)?;
    let (drawing, layout) =
        diff.ranked_graph
            .lay_out_drawing(Viewport::FullWindow, &diff.witness, |drawing| {
                diff.add_caption(drawing, options)
            })?;
    Ok(svg::render_document(&drawing, &layout))
}

/// Renders the diagram of [`render_diff_svg`] as a Mermaid flowchart.
pub fn render_diff_mermaid(old: &Model, new: &Model, options: &Options) -> Result<String, Error> {
    let diff = Diff::new(old, new, options)?;
    let mut drawing = diff.ranked_graph.build_drawing(&diff.witness);
    diff.add_caption(&mut drawing, options);
    Ok(mermaid::render_document(&drawing))
}

struct Diff {
    ranked_graph: RankedGraph,
    witness: Highlight,
    notes: Vec<String>,
}

impl Diff {
    fn new(old: &Model, new: &Model, options: &Options) -> Result<Self, Error> {
        let difference = old.machine.difference(&new.machine)?;
        let (graph, minimised) = match difference {
            Some(_) => build_smallest_overlay(old, new),
            None => (build_overlay(old, old), false),
        };
        let mut notes = match &difference {
            Some(difference) => vec![
                describe_difference(difference, graph.kind),
                format_legend(minimised),
            ],
            None => vec!["The two machines behave alike.".to_owned()],
        };
        notes.extend(list_changed_rules(old, new, StyleClass::Removed));
        notes.extend(list_changed_rules(new, old, StyleClass::Added));
        let witness = difference
            .map(|found| highlight_witness(&graph, &found.word))
            .unwrap_or_default();
        Ok(Self {
            ranked_graph: RankedGraph::new(graph, options.all)?,
            witness,
            notes,
        })
    }

    fn add_caption(&self, drawing: &mut Drawing, options: &Options) {
        drawing.title.clone_from(&options.title);
        drawing.notes.splice(..0, self.notes.iter().cloned());
    }
}

/// Returns the overlay with the fewest changes, and whether the models were minimised for it. Both
/// redundant states and their merging can appear as changes where the behaviour is equal.
fn build_smallest_overlay(old: &Model, new: &Model) -> (TransitionGraph, bool) {
    let original_overlay = build_overlay(old, new);
    let minimal = [old, new].map(|model| Model::new(&model.machine.minimized()));
    let count_states = |models: [&Model; 2]| models.map(|model| model.machine.state_count());
    if count_states(minimal.each_ref()) != count_states([old, new]) {
        let minimised = build_overlay(&minimal[0], &minimal[1]);
        if minimised.count_changes() < original_overlay.count_changes() {
            return (minimised, true);
        }
    }
    (original_overlay, false)
}

/// Highlights the transitions of each machine along `word`, numbered from 1.
fn highlight_witness(graph: &TransitionGraph, word: &[String]) -> Highlight {
    let mut highlighted = BTreeSet::new();
    let mut last_state = 0;
    for excluded_change in [StyleClass::Added, StyleClass::Removed] {
        let mut state = 0;
        for (number, name) in (1..).zip(word) {
            let input = graph.inputs.get_symbol(name);
            let is_match = |&index: &usize| {
                Some(graph.transitions[index].input) == input
                    && graph.transitions[index].change != Some(excluded_change)
            };
            let Some(index) = graph.get_row_range(state).find(is_match) else {
                break;
            };
            highlighted.insert((number, index));
            state = graph.transitions[index].to;
            last_state = graph.transitions[index].from;
        }
    }
    let highlighted = highlighted
        .into_iter()
        .map(|(number, index)| (index, Some(number)))
        .collect();
    Highlight {
        transitions: highlighted,
        focus_state: Some(last_state),
        is_close_up: false,
    }
}

fn describe_difference(difference: &Difference, kind: Kind) -> String {
    let format_output = |output: &Option<String>| match (kind, output.as_deref()) {
        (Kind::Dfa, Some("1")) => "accepts".to_owned(),
        (Kind::Dfa, _) => "rejects".to_owned(),
        (_, Some(output)) => format!("answers {}", quote_name(output)),
        (_, None) => "has no answer".to_owned(),
    };
    let skipped_count = difference.word.len().saturating_sub(MAX_WITNESS_EVENTS);
    let prefix = if skipped_count > 0 {
        format!("({}) … ", format_count(skipped_count, "event"))
    } else {
        String::new()
    };
    format!(
        "The witness, marked [1], [2], …: {prefix}{}. The first model {}; the second {}.",
        format_word(&difference.word[skipped_count..]),
        format_output(&difference.left),
        format_output(&difference.right)
    )
}

fn format_legend(minimised: bool) -> String {
    let names = match minimised {
        false => "the first model's names",
        true => "their names in the first model once it is minimised",
    };
    format!(
        "− marks what only the first model has, + what only the second has. Shared states have {names}."
    )
}

/// Formats the rules that `model` has and `other` lacks.
fn list_changed_rules(model: &Model, other: &Model, change: StyleClass) -> Vec<String> {
    let rules: Vec<&Rule> = model.find_rules_missing_from(other);
    let sign = get_change_sign(Some(change));
    let omitted_count = rules
        .len()
        .checked_sub(MAX_LISTED_RULES)
        .filter(|&omitted_count| omitted_count > 0);
    let listed = rules
        .iter()
        .take(MAX_LISTED_RULES)
        .map(|rule| format!("{sign}Rule: {rule}."));
    listed
        .chain(omitted_count.map(|omitted_count| {
            format!("{sign}Further rules: {}.", format_thousands(omitted_count))
        }))
        .collect()
}
