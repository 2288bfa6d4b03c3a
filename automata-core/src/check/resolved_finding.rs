//! A failing trace with its symbols resolved to names.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::Finding;
use crate::Names;
use crate::text::{escape_control_chars, format_duration, format_thousands, format_token};

/// Earlier events are omitted from a line once the later ones take this many bytes.
const MAX_CONTEXT_BYTES: usize = 100;

/// A [`Finding`] with its symbols resolved to names. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ResolvedFinding<'a> {
    /// The file of [`Finding::origin`], or an empty string if it is unknown.
    pub file: &'a str,
    /// The line of [`Finding::origin`].
    pub line: u64,
    /// The trace's id, if it has one.
    pub id: Option<String>,
    /// The number of identical traces that this finding represents.
    pub count: u64,
    /// The number of events consumed before the failure.
    pub position: usize,
    /// The last of those events, at most [`Finding::MAX_CONTEXT_EVENTS`].
    pub before: Vec<&'a str>,
    /// The failing event; `None` if the trace fails at its end.
    pub event: Option<&'a str>,
    /// See [`Finding::duration`]. It is serialised in seconds.
    #[serde(
        skip_serializing_if = "Option::is_none",
        with = "crate::timing::seconds"
    )]
    pub duration: Option<Duration>,
}

impl<'a> ResolvedFinding<'a> {
    /// Resolves the symbols and the file index of `finding` in `names`.
    pub fn new(finding: &Finding, names: &'a Names) -> ResolvedFinding<'a> {
        let file = names.files.get(finding.origin.file as usize);
        ResolvedFinding {
            file: file.map_or("", String::as_str),
            line: finding.origin.line,
            id: finding.id.clone(),
            count: finding.count,
            position: finding.position,
            before: finding
                .context
                .iter()
                .map(|&event| names.events.get_name(event))
                .collect(),
            event: finding.event.map(|event| names.events.get_name(event)),
            duration: finding.duration,
        }
    }
}

impl fmt::Display for ResolvedFinding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:", escape_control_chars(self.file), self.line)?;
        if let Some(id) = &self.id {
            write!(f, " trace {}:", format_token(id))?;
        }
        if self.count > 1 {
            write!(f, " ×{}:", format_thousands(self.count))?;
        }
        let mut bytes = 0;
        let is_shown = |event: &&&str| {
            let is_within_limit = bytes < MAX_CONTEXT_BYTES;
            bytes += event.len() + 1;
            is_within_limit
        };
        let shown_count = self.before.iter().rev().take_while(is_shown).count();
        if shown_count < self.position {
            write!(
                f,
                " ({} earlier)",
                format_thousands(self.position - shown_count)
            )?;
        }
        for event in &self.before[self.before.len() - shown_count..] {
            write!(f, " {}", format_token(event))?;
        }
        match self.event {
            Some(event) => write!(f, " ✗ {}", format_token(event)),
            None => f.write_str(" ✗ (the end)"),
        }?;
        self.duration.map_or(Ok(()), |duration| {
            write!(f, " (after {})", format_duration(duration))
        })
    }
}
