//! A repair and its edits.

use std::fmt;

use serde::Serialize;

use crate::text::quote_name;

/// The category of an [`Edit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EditKind {
    /// The event must be inserted.
    Missing,
    /// The event must be deleted.
    Surplus,
    /// The recorded output must be replaced.
    WrongOutput,
}

/// One change to a trace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Edit {
    /// The category of the change.
    pub kind: EditKind,
    /// The event; `None` for the start output of a Moore machine.
    pub event: Option<String>,
    /// The number of events of the original trace before the change.
    pub position: usize,
    /// The output that the trace records for the event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// The output of a Moore or Mealy machine for the event, unless the event is surplus.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_output: Option<String>,
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let event = self
            .event
            .as_deref()
            .map_or("starting".to_owned(), quote_name);
        let quote_output =
            |output: &Option<String>| quote_name(output.as_deref().unwrap_or_default());
        match self.kind {
            EditKind::Missing => write!(f, "{event} is missing"),
            EditKind::Surplus => write!(f, "{event} is surplus"),
            EditKind::WrongOutput => write!(
                f,
                "{event} gave {} instead of {}",
                quote_output(&self.output),
                quote_output(&self.expected_output)
            ),
        }
    }
}

/// What is known about a [`Repair`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RepairQuality {
    /// The model accepts the repaired trace, and no repair has fewer edits.
    #[default]
    Cheapest,
    /// The model accepts the repaired trace, but the search was too large to exclude a cheaper one.
    Approximate,
    /// The model still rejects the repaired trace: the search was too large, or the model accepts
    /// no trace.
    Incomplete,
}

/// The edits that turn a trace into one that a model accepts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Repair {
    /// The edits, in the order of the trace.
    pub edits: Vec<Edit>,
    /// Whether the edits are sufficient, and proved to be the fewest.
    pub quality: RepairQuality,
}
