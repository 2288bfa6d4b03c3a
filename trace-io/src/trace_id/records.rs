//! The candidate trace ids of tables and JSON records: their fields, and parts of their messages.

use std::hash::{DefaultHasher, Hash, Hasher};

use hashbrown::hash_map::Entry;
use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexMap;

use super::patterns::list_pattern_candidates;
use super::ranking::Ranking;
use super::scoring::{Candidate, Occurrence, hash_event};
use super::words::{classify_name, classify_value, combine_evidence};
use crate::fields::FieldRoles;
use crate::options::SourceOptions;
use crate::text::strip_ansi_escapes;

/// The record index and the text of each value, by field name.
type Columns = IndexMap<String, Vec<(usize, String)>, DefaultHashBuilder>;

/// The first records of a source that has no trace id field.
#[derive(Default)]
pub(crate) struct RecordSample {
    fields: Columns,
    messages: Columns,
    event_hashes: Vec<u64>,
    roles_by_names: HashMap<String, FieldRoles>,
}

impl RecordSample {
    /// Adds a record with the field `names` and `values`, if it is an event. Returns `None` if the
    /// record has a trace id or `options` are invalid, in which case detection must stop.
    pub(crate) fn add_record(
        &mut self,
        names: &[&str],
        values: &[&str],
        options: &SourceOptions,
    ) -> Option<()> {
        let roles = match self.roles_by_names.entry(names.join("\0")) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(FieldRoles::find_fields(names, options).ok()?),
        };
        if roles.trace.is_some() || roles.event.is_empty() {
            return roles.trace.is_none().then_some(());
        }
        let mut hasher = DefaultHasher::new();
        for (index, (&name, &value)) in names.iter().zip(values).enumerate() {
            let columns = if roles.get_message_index() == Some(index) {
                hash_event(value).hash(&mut hasher);
                &mut self.messages
            } else if roles.event.iter().any(|part| part.index == index) {
                value.hash(&mut hasher);
                continue;
            } else if roles.has_role(index) || value.is_empty() || value.starts_with(['[', '{']) {
                continue;
            } else {
                &mut self.fields
            };
            let entry = (self.event_hashes.len(), strip_ansi_escapes(value).into());
            columns.entry(name.to_owned()).or_default().push(entry);
        }
        self.event_hashes.push(hasher.finish());
        Some(())
    }

    pub(crate) fn get_event_count(&self) -> usize {
        self.event_hashes.len()
    }

    /// Ranks the fields. Returns `None` if no record is an event.
    pub(crate) fn rank_fields(&self) -> Option<Ranking> {
        let mut candidates = Vec::new();
        for (name, values) in &self.fields {
            let name_evidence = classify_name(name);
            let occurrences = values.iter().map(|(line_index, value)| Occurrence {
                line_index: *line_index,
                value,
                evidence: combine_evidence(name_evidence, classify_value(value)),
            });
            candidates.push(Candidate {
                selector: name.clone(),
                weight: 1.0,
                occurrences: occurrences.collect(),
            });
        }
        for (name, messages) in &self.messages {
            let lines: Vec<_> = (messages.iter())
                .map(|(line_index, text)| (*line_index, text.as_str()))
                .collect();
            candidates.extend(
                list_pattern_candidates(&lines)
                    .into_iter()
                    .map(|found| Candidate {
                        selector: format!("{name}~{}", found.selector),
                        weight: 0.95 * found.weight,
                        ..found
                    }),
            );
        }
        (!self.event_hashes.is_empty()).then(|| Ranking::new(&candidates, &self.event_hashes))
    }
}
