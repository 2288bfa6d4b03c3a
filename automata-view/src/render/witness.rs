//! Draws the witness of a violated property on its machine.

use automata_core::analysis::{VerificationReport, Witness};
use automata_core::text::{format_count, format_word};
use automata_core::{Model, StateId};

use super::overview::build_overview;
use super::svg;
use crate::drawing::{Drawing, StyleClass};
use crate::error::Error;
use crate::graph::{Highlight, RankedGraph, TransitionGraph};
use crate::layout::{Layout, Viewport};
use crate::options::Options;

/// The maximum number of witness inputs in the caption.
const MAX_CAPTION_INPUTS: usize = 30;

/// Renders `model` as an SVG document with the witness of the first violated property, if any.
pub(crate) fn render_witness_svg(
    model: &Model,
    report: &VerificationReport,
    options: &Options,
) -> Result<String, Error> {
    let mut results = report.results.iter();
    let violation = results.find_map(|result| Some((&result.name, result.witness.as_ref()?)));
    let (mut drawing, layout) = match violation {
        Some((name, witness)) => {
            let graph = RankedGraph::new(TransitionGraph::from_model(model), options.all)?;
            let (mut drawing, layout) = draw_witness(model, &graph, witness, &options.title)?;
            drawing.notes.insert(0, format!("Violated: {name}"));
            (drawing, layout)
        }
        None => {
            let (_, drawing, layout) = build_overview(model, options, Viewport::FullWindow)?;
            (drawing, layout)
        }
    };
    let mut summary = report.format_headline();
    if report.count_violations() > 1 {
        summary += " The first is drawn; the .html report draws each.";
    }
    drawing.notes.push(summary);
    Ok(svg::render_document(&drawing, &layout))
}

/// Lays out `graph`, which is that of `model`, with the steps of `witness` numbered from 1.
pub(crate) fn draw_witness(
    model: &Model,
    graph: &RankedGraph,
    witness: &Witness,
    title: &str,
) -> Result<(Drawing, Layout), Error> {
    let machine = &model.machine;
    let (mut state, mut highlight) = (StateId::START, Highlight::default());
    for (number, input) in (1_usize..).zip(&witness.inputs) {
        let output = witness.outputs.as_ref().and_then(|it| it.get(number - 1));
        let input = model.find_step_input(input, output.map(String::as_str));
        let Some(step) = input.and_then(|input| machine.get_transition(state, input)) else {
            break;
        };
        let index = machine.find_transition_index(state, step.input);
        let numbered = index.map(|index| (index, Some(number)));
        highlight.transitions.extend(numbered);
        highlight.focus_state = Some(state.as_index());
        state = step.target;
    }
    let skipped_count = witness.inputs.len().saturating_sub(MAX_CAPTION_INPUTS);
    let mut inputs = format_word(&witness.inputs[skipped_count..]);
    if skipped_count > 0 {
        inputs = format!("({}) … {inputs}", format_count(skipped_count, "input"));
    }
    graph.lay_out_drawing(Viewport::FullWindow, &highlight, |drawing| {
        title.clone_into(&mut drawing.title);
        let caption = format!("The witness, marked [1], [2], …: {inputs}.");
        drawing.notes.insert(0, caption);
        if let Some(node) = drawing.nodes.iter_mut().find(|node| node.id == state.0) {
            node.classes.push(StyleClass::Focus);
        }
    })
}
