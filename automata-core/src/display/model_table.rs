//! Formats a model as text.

use crate::text::{
    escape_control_chars, format_columns, format_count, format_thousands, format_token,
};
use crate::{Kind, Model, StateId};

/// The maximum number of table rows printed without `--all`.
pub(super) const MAX_DEFAULT_ROWS: usize = 200;

/// The line that replaces a table of more than [`MAX_DEFAULT_ROWS`] rows.
pub(super) const LONG_TABLE_NOTE: &str =
    "The table is long: `show --all` prints it, and -o FILE.html draws it.\n";

/// Formats a summary such as `DFA with 3 states, 5 transitions and 2 inputs`.
pub fn format_headline(model: &Model) -> String {
    let machine = &model.machine;
    let mut parts = vec![
        format_count(machine.state_count(), "state"),
        format_count(machine.get_transition_count(), "transition"),
    ];
    let mut last = format_count(machine.get_inputs().len(), "input");
    if !model.rules.is_empty() {
        parts.push(last);
        last = format_count(model.rules.len(), "rule");
    }
    format!(
        "{} with {} and {last}",
        machine.get_kind(),
        parts.join(", ")
    )
}

/// Formats the headline with the learning method, then one line per note.
pub fn format_description(model: &Model) -> String {
    let mut text = append_provenance(
        format_headline(model),
        model.method.as_deref(),
        &model.notes,
    );
    text.extend(model.timing.as_ref().map(|timing| format!("{timing}\n")));
    text
}

/// Completes the headline `text` with `method`, and appends one line for each of `notes`.
pub(super) fn append_provenance(
    mut text: String,
    method: Option<&str>,
    notes: &[String],
) -> String {
    if let Some(method) = method {
        text += &format!(", learned by {}", escape_control_chars(method));
    }
    text += ".\n";
    for note in notes {
        text += &format!("{}\n", escape_control_chars(note));
    }
    text
}

/// Formats the output of [`format_tables`], then the model's log templates.
pub fn format_details(model: &Model, show_all: bool) -> String {
    let mut text = format_tables(model, show_all);
    if !model.reading.templates.is_empty() {
        text += "\nTemplates:\n";
    }
    for template in &model.reading.templates {
        text += &format!("  {}\n", escape_control_chars(template));
    }
    text
}

/// Formats the transitions and rules, after a blank line; for a large model, only if `show_all` is set.
pub fn format_tables(model: &Model, show_all: bool) -> String {
    let machine = &model.machine;
    let mut text = String::from("\n");
    if show_all || machine.get_transition_count().max(machine.state_count()) <= MAX_DEFAULT_ROWS {
        let header = [
            "state", "input", "output", "next", "count", "median", "p99", "limit",
        ]
        .map(String::from);
        let mut rows = vec![header.to_vec()];
        machine
            .iter_states()
            .for_each(|state| push_rows(&mut rows, model, state));
        for row in &mut rows {
            row.resize(if model.timing.is_some() { 8 } else { 5 }, String::new());
            if model.counts.is_none() {
                row.remove(4);
            }
            if machine.get_kind() != Kind::Mealy {
                row.remove(2);
            }
        }
        text += &format_columns(&rows);
    } else {
        text += LONG_TABLE_NOTE;
    }
    if !model.rules.is_empty() {
        text += "\nRules:\n";
        let max_rules = if show_all {
            usize::MAX
        } else {
            MAX_DEFAULT_ROWS
        };
        for rule in model.rules.iter().take(max_rules) {
            text += &format!("  {rule} ({})\n", format_count(rule.support, "trace"));
        }
        if model.rules.len() > max_rules {
            text += &format!(
                "  and {} more, which `show --all` prints\n",
                model.rules.len() - max_rules
            );
        }
    }
    text
}

fn push_rows(rows: &mut Vec<Vec<String>>, model: &Model, state: StateId) {
    let machine = &model.machine;
    let name = |state: StateId| format_token(&model.get_state_name(state)).into_owned();
    let mut heading = name(state);
    if state == StateId::START {
        heading += " start";
    }
    match machine.get_state_output(state) {
        Some(output) if machine.get_kind() == Kind::Moore => {
            heading += &format!(
                " / {}",
                escape_control_chars(machine.get_outputs().get_name(output))
            );
        }
        Some(_) if machine.is_accepting(state) => heading += " accept",
        _ => {}
    }
    for (index, transition) in machine.get_row_range(state).zip(machine.get_row(state)) {
        let count = model
            .counts
            .as_ref()
            .map(|counts| counts.transitions[index]);
        let mut row = vec![
            std::mem::take(&mut heading),
            escape_control_chars(machine.get_inputs().get_name(transition.input)).into_owned(),
            escape_control_chars(machine.get_outputs().get_name(transition.output)).into_owned(),
            name(transition.target),
            count.map(format_thousands).unwrap_or_default(),
        ];
        row.extend(
            model
                .timing
                .iter()
                .flat_map(|timing| timing.format_cells(index)),
        );
        rows.push(row);
    }
    if !heading.is_empty() {
        rows.push(vec![heading]);
    }
}
