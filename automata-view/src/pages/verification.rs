//! The HTML report on verified properties.

use automata_core::Model;
use automata_core::analysis::{PropertyResult, VerificationReport, Witness};

use super::html::{Html, build_element, build_note, build_row, build_table};
use crate::error::Error;
use crate::graph::{RankedGraph, TransitionGraph};
use crate::layout::Viewport;
use crate::options::Options;
use crate::render::overview::build_overview;
use crate::render::witness::draw_witness;

/// The number of violations that get a diagram. The others get only a table of steps.
const MAX_DRAWN_VIOLATIONS: usize = 100;

/// Renders one HTML document with every verdict, and each witness drawn on the machine.
pub(crate) fn render_verification_page(
    model: &Model,
    report: &VerificationReport,
    options: &Options,
) -> Result<String, Error> {
    let numbered_results = || (1..).zip(&report.results);
    let rows = numbered_results().map(|(number, result)| build_verdict_row(number, result));
    let mut body =
        build_element("h2", report.format_headline()) + build_table(["Verdict", "Property"], rows);
    if report.count_violations() == 0 {
        let (_, drawing, layout) = build_overview(model, options, Viewport::FullWindow)?;
        body = body + Html::from_drawing(&drawing, &layout) + build_note(drawing.notes.join(" "));
    }
    let graph = RankedGraph::new(TransitionGraph::from_model(model), options.all)?;
    let violations = numbered_results()
        .filter_map(|(number, result)| Some((number, result, result.witness.as_ref()?)));
    for (index, (number, result, witness)) in violations.enumerate() {
        let description = result.description.as_deref();
        let mut section = build_element("h2", format!("✕ {}", result.name))
            + description.map_or_else(Html::default, |text| build_element("p", text));
        if index < MAX_DRAWN_VIOLATIONS {
            let (drawing, layout) = draw_witness(model, &graph, witness, &result.name)?;
            let caption = build_note(drawing.notes.join(" "));
            section = section + Html::from_drawing(&drawing, &layout) + caption;
        }
        section = section + build_step_table(witness);
        body = body + build_element(&format!("section id=property-{number}"), section);
    }
    let page = build_element("header", build_element("h1", options.title.as_str()))
        + build_element("main", body);
    Ok(page.into_page(&options.title, "report", &[]))
}

fn build_verdict_row(number: usize, result: &PropertyResult) -> Html {
    let verdict = match result.holds {
        true => "✓\u{a0}Holds".into(),
        false => build_element(&format!("a href=#property-{number}"), "✕\u{a0}Violated"),
    };
    build_row(false, [verdict, result.name.as_str().into()])
}

fn build_step_table(witness: &Witness) -> Html {
    let rows = witness.inputs.iter().enumerate().map(|(index, input)| {
        let output = witness.outputs.as_ref().and_then(|list| list.get(index));
        let cells = [(index + 1).to_string(), input.clone()];
        let is_last = index + 1 == witness.inputs.len();
        build_row(is_last, cells.into_iter().chain(output.cloned()))
    });
    let output_heading = witness.outputs.as_ref().map(|_| "Output");
    build_table(["Step", "Input"].into_iter().chain(output_heading), rows)
}
