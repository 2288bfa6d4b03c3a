//! Draws the differences between two stochastic models on the first.

use automata_core::analysis::{StochasticDiff, StochasticDifference};
use automata_core::stochastic::StochasticModel;

use super::{mermaid, svg};
use crate::drawing::Drawing;
use crate::error::Error;
use crate::graph::{Highlight, RankedGraph, TransitionGraph};
use crate::layout::Viewport;
use crate::options::Options;

/// The maximum number of differences in the caption.
const MAX_LISTED_DIFFERENCES: usize = 8;

/// Renders `model`, which is the first model of `diff`, as SVG or else as Mermaid.
pub(crate) fn render_differences(
    model: &StochasticModel,
    diff: &StochasticDiff,
    is_svg: bool,
    options: &Options,
) -> Result<String, Error> {
    let machine = &model.machine;
    let listed = &diff.differences[..diff.differences.len().min(MAX_LISTED_DIFFERENCES)];
    let mut highlight = Highlight {
        focus_state: listed.first().map(|it| it.state_id.as_index()),
        ..Highlight::default()
    };
    let mut notes = vec![diff.format_headline()];
    for (number, difference) in (1..).zip(listed) {
        let StochasticDifference {
            state_id, input, ..
        } = difference;
        let row = machine
            .get_row_range(*state_id)
            .zip(machine.get_row(*state_id));
        let row = row.filter(|(_, it)| machine.get_inputs().get_name(it.input) == input);
        highlight
            .transitions
            .extend(row.map(|(index, _)| (index, Some(number))));
        let sentence = difference.format_sentence(["the first model", "the second model"]);
        notes.push(format!("[{number}] {sentence}"));
    }
    notes[0] += " The first model is drawn.";
    let add_caption = |drawing: &mut Drawing| {
        drawing.title.clone_from(&options.title);
        drawing.notes.splice(..0, notes.iter().cloned());
    };
    let graph = TransitionGraph::from_model(&model.to_support_model());
    let graph = RankedGraph::new(graph, options.all)?;
    if is_svg {
        let (drawing, layout) =
            graph.lay_out_drawing(Viewport::FullWindow, &highlight, add_caption)?;
        return Ok(svg::render_document(&drawing, &layout));
    }
    let mut drawing = graph.build_drawing(&highlight);
    add_caption(&mut drawing);
    Ok(mermaid::render_document(&drawing))
}
