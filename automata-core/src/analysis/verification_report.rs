//! The verdicts on a list of properties. Field names are the `--json` schema.

use std::fmt::Write;

use serde::Serialize;

use crate::display::format_probability;
use crate::text::{
    escape_control_chars, format_count, format_thousands, format_token, format_word,
};
use crate::{Kind, Machine};

/// A run that violates a property.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Witness {
    /// The inputs, from the start state.
    pub inputs: Vec<String>,
    /// One output for each input; `None` for a DFA.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Vec<String>>,
}

impl Witness {
    /// Returns the run of `machine` on `inputs`.
    pub fn from_inputs(machine: &Machine, inputs: Vec<String>) -> Witness {
        let outputs = (machine.get_kind() != Kind::Dfa).then(|| {
            let outputs = machine.respond(&inputs).into_iter();
            outputs.map(str::to_owned).collect()
        });
        Witness { inputs, outputs }
    }

    /// Formats the run as indented lines: one for each step, or one in all for a DFA.
    pub fn format_text(&self) -> String {
        let Some(outputs) = self.outputs.as_ref().filter(|list| !list.is_empty()) else {
            return format!("  {}\n", format_word(&self.inputs));
        };
        let width = outputs.len().to_string().len();
        let mut text = String::new();
        for (number, (input, output)) in (1..).zip(self.inputs.iter().zip(outputs)) {
            let (input, output) = (format_token(input), format_token(output));
            let _ = writeln!(text, "  {number:>width$}. {input} / {output}");
        }
        text
    }
}

/// The highest probability, over all choices of inputs, of a violation within a number of steps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BoundedProbability {
    /// The number of steps.
    pub steps: usize,
    /// The probability, which is never NaN.
    pub max_probability: f64,
}

impl Eq for BoundedProbability {}

/// The verdict on one property.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PropertyResult {
    /// The name of the property.
    pub name: String,
    /// Whether no violation was found.
    pub holds: bool,
    /// A violating run, unless the property holds.
    pub witness: Option<Witness>,
    /// The description of a pattern in its catalogue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The symbols and resets that had been sent when a system confirmed the violation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<u64>,
    /// The probability of a violation, if a number of steps was given.
    #[serde(flatten)]
    pub bounded_probability: Option<BoundedProbability>,
}

impl PropertyResult {
    /// Creates the result of a property that holds exactly if `witness` is `None`.
    pub fn new(name: &str, description: Option<&str>, witness: Option<Witness>) -> PropertyResult {
        PropertyResult {
            name: name.to_owned(),
            holds: witness.is_none(),
            witness,
            description: description.map(str::to_owned),
            cost: None,
            bounded_probability: None,
        }
    }

    /// Formats the verdict and the witness. `is_proved` states whether every run was checked.
    pub fn format_text(&self, is_proved: bool) -> String {
        let name = escape_control_chars(&self.name);
        let Some(witness) = &self.witness else {
            let verdict = if is_proved {
                "Holds"
            } else {
                "No violation found"
            };
            return format!("{verdict}: {name}\n");
        };
        let mut text = format!("Violated: {name}");
        if let Some(cost) = self.cost {
            let _ = write!(text, " (confirmed at cost {})", format_thousands(cost));
        }
        if let Some(bounded) = self.bounded_probability {
            let steps = format_count(bounded.steps, "step");
            let probability = format_probability(bounded.max_probability);
            let _ = write!(
                text,
                "\n  Highest probability within {steps}: {probability}"
            );
        }
        if let Some(description) = &self.description {
            let _ = write!(text, "\n  {}", escape_control_chars(description));
        }
        text + "\n" + &witness.format_text()
    }
}

/// The verdicts on a list of properties, in the order of that list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct VerificationReport {
    /// One result for each property.
    pub results: Vec<PropertyResult>,
}

impl VerificationReport {
    /// Returns the number of violated properties.
    pub fn count_violations(&self) -> usize {
        self.results.iter().filter(|result| !result.holds).count()
    }

    /// Formats the numbers of properties and violations as a sentence.
    pub fn format_headline(&self) -> String {
        let noun = match self.results.len() {
            1 => "property",
            _ => "properties",
        };
        let [violated, total] = [self.count_violations(), self.results.len()].map(format_thousands);
        format!("{violated} of {total} {noun} violated.")
    }

    /// Formats every result and then the headline. `is_proved` is as for
    /// [`PropertyResult::format_text`].
    pub fn format_text(&self, is_proved: bool) -> String {
        let results = self.results.iter();
        let text: String = results.map(|it| it.format_text(is_proved)).collect();
        text + &self.format_headline() + "\n"
    }
}
