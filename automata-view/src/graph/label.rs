//! The text on an edge or inside a state.

use automata_core::text::{format_duration, format_thousands, format_token};
use automata_core::{Alphabet, Symbol};

use super::ranking::EdgeBundle;
use super::transition_graph::{Transition, TransitionGraph};
use crate::abbreviation::abbreviate_names;
use crate::drawing::{StyleClass, TextLine};
use crate::text::{measure_width, wrap_text};

/// Text inside a state wraps at this many pixels.
const NODE_TEXT_WIDTH: f64 = 310.0;
/// The width, in pixels, by which a count may exceed a label's limit before it moves to its own
/// line.
const MAX_COUNT_OVERHANG: f64 = 50.0;
const MAX_TOOLTIP_TRANSITIONS: usize = 20;

/// A group of inputs with the same target and output.
#[derive(Debug)]
pub(super) struct LabelRow {
    pub inputs: InputDisplay,
    /// One of the transitions, which represents the group.
    pub representative: Transition,
    /// The group's step numbers along a highlighted path.
    pub path_positions: Vec<usize>,
    pub on_path: bool,
    /// The indices of the transitions in the group.
    pub transitions: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum InputDisplay {
    Listed,
    AllOthers,
    /// For a spanning-tree edge, which needs at least one input name for its path to be readable.
    FirstAndAllOthers,
    Any,
}

/// The input and output names of a graph as they are displayed.
#[derive(Debug)]
pub(crate) struct DisplayNames {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// The common prefix of all inputs, such as a program's name in a log. It is removed from
    /// `inputs`.
    pub prefix: String,
}

impl DisplayNames {
    pub(crate) fn new(graph: &TransitionGraph, unabbreviated: bool) -> Self {
        let prefix = if unabbreviated {
            ""
        } else {
            find_common_prefix(&graph.inputs)
        };
        let format_names = |alphabet: &Alphabet, prefix: &str| {
            let quote_if_blank = |name| {
                if str::trim(name).is_empty() {
                    format_token(name)
                } else {
                    name.into()
                }
            };
            let names: Vec<_> = alphabet
                .iter_names()
                .map(|name| &name[prefix.len()..])
                .map(quote_if_blank)
                .collect();
            let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
            if unabbreviated {
                names.into_iter().map(str::to_owned).collect()
            } else {
                abbreviate_names(&names)
            }
        };
        Self {
            inputs: format_names(&graph.inputs, prefix),
            outputs: format_names(&graph.outputs, ""),
            prefix: prefix.to_owned(),
        }
    }

    /// Formats a Moore state's output.
    pub(super) fn format_state_output(&self, output: Symbol) -> impl Iterator<Item = TextLine> {
        wrap_text(&self.outputs[output.as_index()], NODE_TEXT_WIDTH)
            .into_iter()
            .map(TextLine::from_secondary)
    }

    /// Formats the label of an edge that shows `rows` and omits `omitted_count` further
    /// transitions.
    pub(super) fn format_edge_label(
        &self,
        graph: &TransitionGraph,
        bundle: &EdgeBundle,
        rows: &[LabelRow],
        omitted_count: usize,
        max_width: f64,
    ) -> Vec<TextLine> {
        let mut lines = Vec::new();
        let mut remaining_count = bundle.count;
        for row in rows {
            // Multi-word names take one line each, so each can show its own count.
            let count_separately = graph.has_counts
                && row.inputs == InputDisplay::Listed
                && self.iter_input_names(graph, row).any(contains_space);
            for transitions in row
                .transitions
                .chunks(if count_separately { 1 } else { usize::MAX })
            {
                let part = LabelRow {
                    transitions: transitions.to_vec(),
                    path_positions: row.path_positions.clone(),
                    ..*row
                };
                lines.extend(self.format_row(graph, &part, "", "", max_width));
                if graph.has_counts {
                    let count = graph.sum_counts(transitions);
                    let statistics = format_statistics(graph, transitions);
                    append_secondary_text(&mut lines, &statistics, max_width + MAX_COUNT_OVERHANG);
                    remaining_count = remaining_count.saturating_sub(count);
                }
            }
        }
        if omitted_count > 0 {
            lines.push(TextLine::from_secondary(format!(
                "and {} more",
                format_thousands(omitted_count)
            )));
            if graph.has_counts {
                let count = format_step_count(remaining_count);
                append_secondary_text(&mut lines, &count, max_width + MAX_COUNT_OVERHANG);
            }
        }
        lines
    }

    fn iter_input_names(
        &self,
        graph: &TransitionGraph,
        row: &LabelRow,
    ) -> impl Iterator<Item = &str> {
        row.transitions
            .iter()
            .map(|&index| &*self.inputs[graph.transitions[index].input.as_index()])
    }

    /// Formats a row inside a state, which must include its `target`.
    pub(super) fn format_node_row(
        &self,
        graph: &TransitionGraph,
        row: &LabelRow,
        target: &str,
    ) -> Vec<TextLine> {
        let Transition { from, to, .. } = row.representative;
        if from == to {
            self.format_row(graph, row, "↻ ", "", NODE_TEXT_WIDTH)
        } else {
            self.format_row(graph, row, "", &format!(" → {target}"), NODE_TEXT_WIDTH)
        }
    }

    fn format_row(
        &self,
        graph: &TransitionGraph,
        row: &LabelRow,
        prefix: &str,
        suffix: &str,
        max_width: f64,
    ) -> Vec<TextLine> {
        let names: Vec<&str> = match row.inputs {
            InputDisplay::Listed => self.iter_input_names(graph, row).collect(),
            InputDisplay::AllOthers => vec!["everything else"],
            InputDisplay::FirstAndAllOthers => vec![
                &self.inputs[row.representative.input.as_index()],
                "and everything else",
            ],
            InputDisplay::Any => vec!["any input"],
        };
        let mut lines: Vec<TextLine> = match row.inputs {
            InputDisplay::Listed => format_name_list(&names, max_width)
                .into_iter()
                .map(TextLine::from_primary)
                .collect(),
            _ => names
                .iter()
                .flat_map(|name| wrap_text(name, max_width))
                .map(TextLine::from_primary)
                .collect(),
        };
        lines[0].primary.insert_str(
            0,
            &format!(
                "{}{}{prefix}",
                format_path_positions(&row.path_positions),
                get_change_sign(row.representative.change)
            ),
        );
        let output = row
            .representative
            .output
            .map(|output| format!(" / {}", self.outputs[output.as_index()]));
        append_secondary_text(
            &mut lines,
            &(output.unwrap_or_default() + &row.representative.format_probability() + suffix),
            max_width,
        );
        for line in &mut lines {
            line.classes.extend(
                row.representative
                    .change
                    .into_iter()
                    .chain(row.on_path.then_some(StyleClass::Focus)),
            );
        }
        lines
    }
}

/// Returns the `tag: ` prefix common to all names, if there is one and there are more than two
/// names.
fn find_common_prefix(alphabet: &Alphabet) -> &str {
    let first = alphabet.iter_names().next().unwrap_or_default();
    let tag = first.find(": ").map_or("", |colon| &first[..colon + 2]);
    let is_common = alphabet.len() > 2 && alphabet.iter_names().all(|name| name.starts_with(tag));
    if is_common { tag } else { "" }
}

/// Returns the prefix of an added or removed element.
pub(crate) fn get_change_sign(change: Option<StyleClass>) -> &'static str {
    match change {
        Some(StyleClass::Added) => "+ ",
        Some(StyleClass::Removed) => "− ",
        _ => "",
    }
}

fn format_path_positions(positions: &[usize]) -> String {
    match positions {
        [] => String::new(),
        [only] => format!("[{only}] "),
        [first, second] => format!("[{first}, {second}] "),
        [first, .., last] => format!("[{first}, …, {last}] "),
    }
}

fn contains_space(name: &str) -> bool {
    name.contains(' ')
}

/// Single-word names are joined with commas. If any name has several words, each gets a bulleted
/// line.
pub(crate) fn format_name_list(names: &[&str], max_width: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let use_bullets = names.len() > 1 && names.iter().copied().any(contains_space);
    for name in names {
        match lines.last_mut() {
            _ if use_bullets => lines.extend(
                wrap_text(&format!("• {name}"), max_width)
                    .into_iter()
                    .map(String::from),
            ),
            Some(line) if measure_width(line) + measure_width(name) < max_width => {
                *line += &format!(", {name}")
            }
            last => {
                last.into_iter().for_each(|line| line.push(','));
                lines.extend(wrap_text(name, max_width).into_iter().map(String::from));
            }
        }
    }
    lines
}

/// Adds `text` to the last line if it fits there, and on lines of its own if not.
fn append_secondary_text(lines: &mut Vec<TextLine>, text: &str, max_width: f64) {
    match lines.last_mut() {
        Some(last)
            if text.is_empty()
                || measure_width(&last.primary)
                    + measure_width(&last.secondary)
                    + measure_width(text)
                    <= max_width =>
        {
            last.secondary += text;
        }
        _ => lines.extend(
            wrap_text(text, max_width)
                .into_iter()
                .map(TextLine::from_secondary),
        ),
    }
}

/// Formats an abbreviated count, with a leading space.
pub(super) fn format_step_count(count: u64) -> String {
    match count {
        0..10_000 => format!(" ×{}", format_thousands(count)),
        10_000..10_000_000 => format!(" ×{}k", format_thousands((count + 500) / 1000)),
        _ => format!(
            " ×{}M",
            format_thousands(count.saturating_add(500_000) / 1_000_000)
        ),
    }
}

/// Formats the total count of `transitions`, and their median duration if they have one.
pub(super) fn format_statistics(graph: &TransitionGraph, transitions: &[usize]) -> String {
    let median = graph.compute_median_duration(transitions);
    format_step_count(graph.sum_counts(transitions))
        + &median.map_or_default(|median| format!(" ~{}", format_duration(median)))
}

/// Formats the transitions unabbreviated, one per line.
pub(super) fn format_tooltip(
    graph: &TransitionGraph,
    transitions: impl ExactSizeIterator<Item = usize>,
) -> Vec<String> {
    let omitted_count = transitions.len().saturating_sub(MAX_TOOLTIP_TRANSITIONS);
    let describe = |index: usize| {
        let transition = &graph.transitions[index];
        let output = transition
            .output
            .map(|output| format!(" / {}", graph.outputs.get_name(output)));
        let count = graph
            .has_counts
            .then(|| format!(" (×{})", format_thousands(transition.count)));
        let (input, target) = (
            graph.inputs.get_name(transition.input),
            &graph.states[transition.to].name,
        );
        let (output, count) = (output.unwrap_or_default(), count.unwrap_or_default());
        format!(
            "{}{input}{output}{} → {target}{count}",
            get_change_sign(transition.change),
            transition.format_probability()
        )
    };
    let omission_note =
        (omitted_count > 0).then(|| format!("and {} more", format_thousands(omitted_count)));
    transitions
        .take(MAX_TOOLTIP_TRANSITIONS)
        .map(describe)
        .chain(omission_note)
        .collect()
}
