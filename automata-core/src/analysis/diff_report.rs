//! The result of comparing two models, as text and as JSON.

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::comparison::ModelComparison;
use super::differences::DifferenceList;
use crate::drift::Drift;
use crate::text::{self, escape_control_chars, quote_name};
use crate::{Difference, Kind, KindMismatch, Model, Rule};

/// The differences between models `a` and `b`. It serialises as the output of `diff --json`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DiffReport<'a> {
    /// The verdict, with a witness if one was found.
    pub comparison: ModelComparison,
    /// The rules of `a` that `b` does not contain.
    pub rules_only_in_a: Vec<&'a Rule>,
    /// The rules of `b` that `a` does not contain.
    pub rules_only_in_b: Vec<&'a Rule>,
    /// Every difference between the machines, if [`DiffReport::with_all_differences`] listed them.
    pub all_differences: Option<DifferenceList>,
    /// How the training traces differ, if both models have counts. It does not affect the verdict.
    pub drift: Option<Drift>,
    kind: Kind,
}

impl<'a> DiffReport<'a> {
    /// Compares `a` with `b`.
    pub fn new(a: &'a Model, b: &'a Model) -> Result<DiffReport<'a>, KindMismatch> {
        Ok(DiffReport {
            comparison: a.compare_model(b)?,
            rules_only_in_a: a.find_rules_missing_from(b),
            rules_only_in_b: b.find_rules_missing_from(a),
            all_differences: None,
            drift: Drift::from_models(a, b),
            kind: a.machine.get_kind(),
        })
    }

    /// Also lists every difference between the machines of the compared models `a` and `b`.
    pub fn with_all_differences(mut self, a: &Model, b: &Model) -> Result<Self, KindMismatch> {
        self.all_differences = Some(DifferenceList::new(a, b)?);
        Ok(self)
    }

    /// Whether the models were proved equivalent.
    pub fn is_equivalent(&self) -> bool {
        self.comparison == ModelComparison::Equivalent
    }

    /// Returns the witness, if one was found.
    pub fn get_difference(&self) -> Option<&Difference> {
        match &self.comparison {
            ModelComparison::Different(difference) => Some(difference),
            ModelComparison::Equivalent | ModelComparison::Undecided => None,
        }
    }

    /// Formats the drift as [`Drift::format_text`] does. The text is empty if the models have no
    /// counts, or are equivalent and have no drift.
    pub fn format_drift(&self, show_all: bool) -> String {
        let drift = self.drift.as_ref();
        let drift = drift.filter(|drift| !(drift.is_empty() && self.is_equivalent()));
        drift.map_or_default(|drift| drift.format_text(show_all))
    }

    /// Formats the report as lines of text. `model_names` are the display names of `a` and `b`.
    pub fn format_text(&self, model_names: [&str; 2]) -> String {
        let [a, b] = model_names.map(escape_control_chars);
        let mut text = match &self.comparison {
            ModelComparison::Different(difference) => {
                describe_difference(difference, self.kind, [&a, &b])
            }
            ModelComparison::Equivalent => "The models are equivalent.\n".to_owned(),
            ModelComparison::Undecided => "The machines or the rules differ, but no witness was \
                                           found within the search limit.\n"
                .to_owned(),
        };
        if let Some(list) = self
            .all_differences
            .as_ref()
            .filter(|_| !self.is_equivalent())
        {
            text += &list.format_text(model_names);
        }
        for (name, rules) in [(a, &self.rules_only_in_a), (b, &self.rules_only_in_b)] {
            for rule in rules {
                text += &format!("Only {name} has the rule that {rule}.\n");
            }
        }
        text
    }
}

impl Serialize for DiffReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let difference = self.get_difference();
        let mut object = serializer.serialize_struct("DiffReport", 7)?;
        object.serialize_field("equivalent", &self.is_equivalent())?;
        object.serialize_field("witness", &difference.map(|difference| &difference.word))?;
        object.serialize_field("a", &difference.map(|difference| &difference.left))?;
        object.serialize_field("b", &difference.map(|difference| &difference.right))?;
        object.serialize_field("rules_only_in_a", &self.rules_only_in_a)?;
        object.serialize_field("rules_only_in_b", &self.rules_only_in_b)?;
        if let Some(list) = &self.all_differences {
            object.serialize_field("differences", &list.differences)?;
            object.serialize_field("findings", &list.findings)?;
            object.serialize_field("differences_truncated", &list.is_truncated)?;
        }
        if let Some(drift) = &self.drift {
            object.serialize_field("drift", drift)?;
        }
        object.end()
    }
}

fn describe_difference(difference: &Difference, kind: Kind, [a, b]: [&str; 2]) -> String {
    let format_output = |output: &Option<String>| match (kind, output.as_deref()) {
        (Kind::Dfa, Some("1")) => "accepts it".to_owned(),
        (Kind::Dfa, _) => "rejects it".to_owned(),
        (_, Some(output)) => format!("ends with the output {}", quote_name(output)),
        (_, None) => "has no transition for the last input".to_owned(),
    };
    format!(
        "The models differ. A shortest witness: {}\n  {a} {}\n  {b} {}\n",
        text::format_word(&difference.word),
        format_output(&difference.left),
        format_output(&difference.right),
    )
}
