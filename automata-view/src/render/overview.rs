//! Renders the diagram of one model.

use automata_core::Model;
use automata_core::text::format_count;

use super::{mermaid, svg};
use crate::drawing::Drawing;
use crate::error::Error;
use crate::graph::{RankedGraph, TransitionGraph};
use crate::layout::{Layout, Viewport};
use crate::options::Options;

/// Renders `model` as an SVG document that follows the viewer's light or dark theme.
pub fn svg(model: &Model, options: &Options) -> Result<String, Error> {
    let (_, drawing, layout) = build_overview(model, options, Viewport::FullWindow)?;
    Ok(svg::render_document(&drawing, &layout))
}

/// Renders `model` as a Mermaid flowchart.
pub fn mermaid(model: &Model, options: &Options) -> Result<String, Error> {
    let mut drawing =
        RankedGraph::new(TransitionGraph::from_model(model), options.all)?.build_overview_drawing();
    add_caption(&mut drawing, model, options);
    Ok(mermaid::render_document(&drawing))
}

pub(crate) fn build_overview(
    model: &Model,
    options: &Options,
    viewport: Viewport,
) -> Result<(RankedGraph, Drawing, Layout), Error> {
    let ranked_graph = RankedGraph::new(TransitionGraph::from_model(model), options.all)?;
    let (drawing, layout) =
        ranked_graph.lay_out_overview(viewport, |drawing| add_caption(drawing, model, options))?;
    Ok((ranked_graph, drawing, layout))
}

fn add_caption(drawing: &mut Drawing, model: &Model, options: &Options) {
    drawing.title.clone_from(&options.title);
    if !model.rules.is_empty() {
        let rules = format_count(model.rules.len(), "rule");
        drawing
            .notes
            .push(format!("Not drawn: {rules} that traces must also obey."));
    }
}
