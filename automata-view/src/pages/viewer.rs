//! The page for browsing a model.

use std::borrow::Cow;

use automata_core::check::{Checker, RuleTables};
use automata_core::display::format_probability;
use automata_core::stochastic::AnyKind;
use automata_core::text::format_count;
use automata_core::{Kind, Model};
use serde::Serialize;

use super::html::{Html, build_element, build_note};
use crate::error::Error;
use crate::graph::DisplayNames;
use crate::layout::Viewport;
use crate::options::Options;
use crate::render::overview::build_overview;

const SCRIPTS: [&str; 9] = [
    include_str!("../../assets/machine.js"),
    include_str!("../../assets/trace.js"),
    include_str!("../../assets/rules.js"),
    include_str!("../../assets/checker.js"),
    include_str!("../../assets/editor.js"),
    include_str!("../../assets/neighbourhood.js"),
    include_str!("../../assets/details.js"),
    include_str!("../../assets/search.js"),
    include_str!("../../assets/viewer.js"),
];

/// The model in flat arrays, as `assets/machine.js` describes them.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ViewerData<'a> {
    kind: Kind,
    inputs: Vec<&'a str>,
    outputs: Vec<&'a str>,
    short_inputs: Vec<&'a str>,
    short_outputs: &'a [String],
    states: Vec<Cow<'a, str>>,
    state_outputs: Vec<u32>,
    row_ends: Vec<usize>,
    transitions: Vec<[u32; 3]>,
    probabilities: Option<Vec<String>>,
    counts: Option<&'a [u64]>,
    ends: Option<&'a [u64]>,
    durations: Option<Vec<[String; 3]>>,
    dead_states: Vec<usize>,
    rules: RuleTables,
}

impl<'a> ViewerData<'a> {
    fn new(model: &'a Model, display_names: &'a DisplayNames) -> Self {
        let machine = &model.machine;
        let transitions = machine.iter_transitions().map(|(_, transition)| transition);
        Self {
            kind: machine.get_kind(),
            inputs: machine.get_inputs().iter_names().collect(),
            outputs: machine.get_outputs().iter_names().collect(),
            short_inputs: (machine.get_inputs().iter_symbols())
                .map(|input| &*display_names.inputs[model.get_system_input(input).as_index()])
                .collect(),
            short_outputs: &display_names.outputs,
            states: machine
                .iter_states()
                .map(|state| model.get_state_name(state))
                .collect(),
            state_outputs: machine
                .iter_states()
                .filter_map(|state| Some(machine.get_state_output(state)?.0))
                .collect(),
            row_ends: machine
                .iter_states()
                .map(|state| machine.get_row_range(state).end)
                .collect(),
            transitions: transitions
                .map(|transition| [transition.input.0, transition.output.0, transition.target.0])
                .collect(),
            probabilities: model.support.as_ref().map(|support| {
                support
                    .probabilities
                    .iter()
                    .copied()
                    .map(format_probability)
                    .collect()
            }),
            counts: model.counts.as_ref().map(|counts| &counts.transitions[..]),
            ends: model.counts.as_ref().map(|counts| &counts.end_counts[..]),
            durations: model.timing.as_ref().map(|timing| {
                let indices = 0..machine.get_transition_count();
                indices.map(|index| timing.format_cells(index)).collect()
            }),
            dead_states: (machine.compute_live_states().into_iter().enumerate())
                .filter_map(|(state, is_live)| (!is_live).then_some(state))
                .collect(),
            rules: Checker::new(model).tabulate_rules(),
        }
    }
}

/// Renders one HTML document in which to pan, zoom, search, inspect states and run traces. It
/// contains the complete model, and shows the neighbourhood of any state that the diagram omits.
pub fn viewer(model: &Model, options: &Options) -> Result<String, Error> {
    let (ranked_graph, drawing, layout) = build_overview(model, options, Viewport::BesidePanel)?;
    let machine = &model.machine;
    let states = format_count(machine.state_count(), "state");
    let transitions = format_count(machine.get_transition_count(), "transition");
    let kind = match model.support {
        Some(_) => AnyKind::Stochastic,
        None => AnyKind::Deterministic(machine.get_kind()),
    };
    let parts = [
        ("title", options.title.as_str().into()),
        ("summary", format!("{kind}, {states}, {transitions}").into()),
        ("picture", Html::from_drawing(&drawing, &layout)),
        ("notes", drawing.notes.join(" ").into()),
        ("facts", build_model_details(model)),
        (
            "data",
            Html::from_json_data(&ViewerData::new(model, &ranked_graph.display_names)),
        ),
    ];
    let body = Html::from_template(include_str!("../../assets/viewer.html"), &parts);
    Ok(body.into_page(&options.title, "split viewer", &SCRIPTS))
}

/// Builds the section for the model's rules, method and notes.
fn build_model_details(model: &Model) -> Html {
    let mut html = Html::default();
    if !model.rules.is_empty() {
        let rules = model
            .rules
            .iter()
            .map(|rule| build_element("li", Html::from_sentence(&rule.to_string())));
        html =
            build_element("h2", "Rules") + build_element("ul tabindex=0", Html::from_iter(rules));
    }
    let method = model
        .method
        .iter()
        .map(|method| format!("Learned by {method}."));
    let notes: Vec<Html> = method
        .chain(model.notes.iter().cloned())
        .chain(model.timing.as_ref().map(ToString::to_string))
        .map(build_note)
        .collect();
    if notes.is_empty() {
        html
    } else {
        html + build_element("h2", "About this model") + Html::from_iter(notes)
    }
}
