//! The text of the steps of learning by queries.

use std::fmt;

use crate::steps::{Defect, Table, TableStep, Word};
use crate::{Kind, Machine, text};

fn quote_word(word: &[String]) -> String {
    format!("`{}`", text::format_word(word))
}

impl Defect {
    fn format_summary(&self) -> String {
        match self {
            Defect::NotClosed { word } => {
                let word = quote_word(word);
                format!("Not closed: the row of {word} equals no row of S, so {word} moves into S.")
            }
            Defect::NotConsistent {
                first,
                second,
                input,
                experiment,
            } => {
                let suffix = quote_word(&[std::slice::from_ref(input), experiment].concat());
                let (first, second) = (quote_word(first), quote_word(second));
                format!(
                    "Not consistent: {first} and {second} have equal rows but differ after \
                     {suffix}, so {suffix} is added to E."
                )
            }
        }
    }
}

impl TableStep {
    /// Returns one sentence that describes the step and its reason.
    pub fn format_summary(&self) -> String {
        match self {
            TableStep::Queries { queries, omitted } => {
                let words = text::format_count(queries.len() + omitted, "new word");
                format!("The learner queries the system with {words}.")
            }
            TableStep::Table {
                defect: Some(defect),
                ..
            } => defect.format_summary(),
            TableStep::Table { defect: None, .. } => {
                "The table is closed and consistent, so its distinct rows are states.".to_owned()
            }
            TableStep::NewState { access } => {
                format!(
                    "{} is distinguished from every known state, so it is new.",
                    quote_word(access)
                )
            }
            TableStep::Hypothesis { machine, .. } => {
                let states = text::format_count(machine.state_count(), "state");
                format!("The hypothesis has {states}.")
            }
            TableStep::Counterexample {
                word,
                predicted,
                observed,
            } => format!(
                "Counterexample {}: the hypothesis answers {}, but the system answers {}.",
                quote_word(word),
                text::quote_name(predicted),
                text::quote_name(observed)
            ),
            TableStep::PrefixesAdded { words } => {
                let words: Vec<_> = words.iter().map(|word| quote_word(word)).collect();
                format!(
                    "The counterexample's new prefixes are added to S: {}.",
                    words.join(", ")
                )
            }
            TableStep::Split {
                state,
                word,
                suffix,
            } => format!(
                "Binary search finds the suffix {}, which distinguishes {} from {} and splits that state.",
                quote_word(suffix),
                quote_word(word),
                quote_word(state)
            ),
            TableStep::Finished { proved: true } => {
                "No counterexample exists: the hypothesis is equivalent to the system.".to_owned()
            }
            TableStep::Finished { proved: false } => {
                "The tests found no counterexample: the hypothesis is tested, not proved."
                    .to_owned()
            }
        }
    }
}

impl Table {
    fn format_rows(&self) -> Vec<Vec<String>> {
        let experiments = self
            .experiments
            .iter()
            .map(|experiment| text::format_word(experiment));
        let mut lines = vec![
            [String::new(), String::new()]
                .into_iter()
                .chain(experiments)
                .collect(),
        ];
        for (section, rows) in [("S", &self.access_rows), ("S·Σ", &self.successor_rows)] {
            for (index, row) in rows.iter().enumerate() {
                let section = if index == 0 { section } else { "" };
                let mut line = vec![section.to_owned(), text::format_word(&row.word)];
                line.extend(
                    row.cells
                        .iter()
                        .map(|cell| text::escape_control_chars(cell).into_owned()),
                );
                lines.push(line);
            }
        }
        for (count, noun) in [
            (self.omitted_rows, "row"),
            (self.omitted_experiments, "column"),
        ] {
            if count > 0 {
                lines.push(vec![
                    "…".to_owned(),
                    text::format_count(count, &format!("more {noun}")),
                ]);
            }
        }
        lines
    }
}

/// Formats one row per state: its access sequence, its output if it has one, and its successor on
/// each input.
fn format_machine_rows(machine: &Machine, access: &[Word]) -> Vec<Vec<String>> {
    let output = |symbol| text::format_token(machine.get_outputs().get_name(symbol));
    let mut header = vec!["state".to_owned(), "word".to_owned()];
    header.extend((machine.get_kind() != Kind::Mealy).then(|| "output".to_owned()));
    header.extend(
        machine
            .get_inputs()
            .iter_names()
            .map(|name| text::format_token(name).into_owned()),
    );
    let mut lines = vec![header];
    for (state, word) in machine.iter_states().zip(access) {
        let mut line = vec![state.to_string(), text::format_word(word)];
        line.extend(
            machine
                .get_state_output(state)
                .map(|symbol| output(symbol).into_owned()),
        );
        line.extend(machine.get_inputs().iter_symbols().map(|input| {
            match machine.get_transition(state, input) {
                None => "-".to_owned(),
                Some(transition) if machine.get_kind() == Kind::Mealy => {
                    format!("{} / {}", transition.target, output(transition.output))
                }
                Some(transition) => transition.target.to_string(),
            }
        }));
        lines.push(line);
    }
    lines
}

fn write_indented_table(f: &mut fmt::Formatter<'_>, lines: &[Vec<String>]) -> fmt::Result {
    text::format_columns(lines)
        .lines()
        .try_for_each(|line| writeln!(f, "    {line}"))
}

impl fmt::Display for TableStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let TableStep::Table { table, .. } = self {
            writeln!(f)?;
            write_indented_table(f, &table.format_rows())?;
        }
        writeln!(f, "{}", self.format_summary())?;
        match self {
            TableStep::Hypothesis { machine, access } => {
                write_indented_table(f, &format_machine_rows(machine, access))
            }
            _ => Ok(()),
        }
    }
}
