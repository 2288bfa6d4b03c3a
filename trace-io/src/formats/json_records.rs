//! JSON objects that are one event each. Their keys may differ from line to line.

use std::borrow::Cow;

use hashbrown::HashMap;
use indexmap::IndexSet;
use serde_json::value::RawValue;

use super::json::{self, JsonObject};
use crate::fields::{FieldRoles, LabelReader, build_missing_field_error, is_message_name};
use crate::options::SourceOptions;
use crate::trace_id::RecordSample;
use crate::{Error, Line, Sink};

/// The flattened keys and the text values of one object.
#[derive(Default)]
pub(super) struct Record<'a> {
    keys: Vec<Cow<'a, str>>,
    values: Vec<Cow<'a, str>>,
}

impl<'a> Record<'a> {
    /// Decodes the entries of a flattened `object`. Unless `is_v1`, a message that is a byte array
    /// becomes text, and one that holds a JSON object adds its entries, such as `log.level`.
    pub(super) fn new(object: &JsonObject<'a>, is_v1: bool) -> Self {
        let mut record = Self {
            keys: object.0.iter().map(|(key, _)| key.clone()).collect(),
            values: object
                .0
                .iter()
                .map(|(_, value)| decode_value(value))
                .collect(),
        };
        for (index, (key, raw_value)) in object.0.iter().enumerate() {
            let is_structured = record.values[index].starts_with(['[', '{']);
            if is_v1 || !is_structured || !is_message_name(key.rsplit('.').next().unwrap_or(key)) {
                continue;
            }
            // journald writes a message with control characters or invalid UTF-8 as its bytes.
            if let Ok(bytes) = serde_json::from_str::<Vec<u8>>(raw_value.get()) {
                record.values[index] = String::from_utf8_lossy(&bytes).into_owned().into();
            }
            record.expand_json_message(index);
        }
        record
    }

    /// The record of a table's row, whose cell at `message_index` may hold a JSON object.
    pub(super) fn from_row(
        names: &'a [String],
        cells: impl Iterator<Item = &'a str>,
        message_index: usize,
    ) -> Self {
        let (keys, values) = (names.iter().zip(cells))
            .map(|(name, cell)| (name.into(), cell.into()))
            .unzip();
        let mut record = Self { keys, values };
        record.expand_json_message(message_index);
        record
    }

    /// Appends the entries of the value at `index` if that is the text of a JSON object.
    fn expand_json_message(&mut self, index: usize) {
        let text = self.values[index].clone();
        if let Ok(mut inner) = serde_json::from_str::<JsonObject<'_>>(&text) {
            inner.flatten_nested_objects();
            for (key, value) in inner.0 {
                self.push_record(
                    format!("{}.{key}", self.keys[index]),
                    decode_value(value).into_owned(),
                );
            }
        }
    }

    pub(super) fn push_record(&mut self, key: String, value: String) {
        self.keys.push(key.into());
        self.values.push(value.into());
    }

    pub(super) fn get_entry(&self, index: usize) -> (String, String) {
        (self.keys[index].to_string(), self.values[index].to_string())
    }

    fn list_keys(&self) -> Vec<&str> {
        self.keys.iter().map(|key| &**key).collect()
    }

    /// Adds the record to `sample`. See [`RecordSample::add_record`].
    pub(super) fn add_to_sample(
        &self,
        sample: &mut RecordSample,
        options: &SourceOptions,
    ) -> Option<()> {
        let values: Vec<&str> = self.values.iter().map(|value| &**value).collect();
        sample.add_record(&self.list_keys(), &values, options)
    }
}

fn decode_value(value: &RawValue) -> Cow<'_, str> {
    if json::is_null(value) {
        "".into()
    } else {
        json::value_to_text(value)
    }
}

/// Reads the records of one source.
#[derive(Default)]
pub(super) struct RecordReader {
    /// The keys and fields of the first record that was an event.
    resolved_schema: Option<(Vec<String>, FieldRoles)>,
    /// The fields for each recent list of keys, which is encoded as in `signature`.
    fields_by_signature: HashMap<Vec<u8>, FieldRoles>,
    /// The keys of the current record, each followed by a byte that is invalid in UTF-8.
    signature: Vec<u8>,
    /// The first keys that occurred, for the error about a missing one.
    seen_keys: IndexSet<String>,
    /// The flags whose fields no record has had so far.
    missing_flags: Option<Vec<&'static str>>,
    first_line: Option<u64>,
}

impl RecordReader {
    const MAX_SEEN_KEYS: usize = 200;
    const MAX_SIGNATURES: usize = 1024;

    /// Whether any record has been an event.
    pub(super) fn is_settled(&self) -> bool {
        self.resolved_schema.is_some()
    }

    /// Finds the fields of `record` by its own keys alone.
    pub(super) fn find_fields(
        &mut self,
        record: &Record<'_>,
        sink: &Sink<'_>,
    ) -> Result<FieldRoles, Error> {
        let keys = record.list_keys();
        let fields = FieldRoles::find_fields(&keys, &sink.options)?;
        let missing = fields.find_missing_flags(sink.get_options());
        let missing_flags = self.missing_flags.get_or_insert_with(|| missing.clone());
        missing_flags.retain(|flag| missing.contains(flag));
        let has_role = |index| {
            fields
                .iterate_key_indexes()
                .any(|key_index| key_index == index)
        };
        for (index, key) in keys.into_iter().enumerate() {
            if self.seen_keys.len() < Self::MAX_SEEN_KEYS || has_role(index) {
                self.seen_keys.insert(key.to_owned());
            }
        }
        Ok(fields)
    }

    pub(super) fn read(
        &mut self,
        record: &Record<'_>,
        line: Line<'_>,
        labels: &mut LabelReader,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        self.signature.clear();
        for key in &record.keys {
            self.signature.extend_from_slice(key.as_bytes());
            self.signature.push(0xff);
        }
        let fields = match self.fields_by_signature.get(&self.signature) {
            Some(fields) => fields,
            None => {
                let fields = self.resolve_fields(record, line.number, sink)?;
                if self.fields_by_signature.len() >= Self::MAX_SIGNATURES {
                    self.fields_by_signature.clear();
                }
                self.fields_by_signature
                    .entry(self.signature.clone())
                    .or_insert(fields)
            }
        };
        if !fields.read(|index| &record.values[index], line.number, labels, sink)? {
            sink.unmatched(line);
        }
        Ok(())
    }

    fn resolve_fields(
        &mut self,
        record: &Record<'_>,
        line: u64,
        sink: &mut Sink<'_>,
    ) -> Result<FieldRoles, Error> {
        self.first_line.get_or_insert(line);
        let mut fields = self.find_fields(record, sink)?;
        let keys = record.list_keys();
        if let Some((settled_keys, settled)) = &self.resolved_schema {
            let settled_keys: Vec<&str> = settled_keys.iter().map(String::as_str).collect();
            fields.inherit_roles(&keys, settled, &settled_keys, &sink.options);
        } else if fields.has_required_fields(sink.get_options()) {
            let values: Vec<&str> = record.values.iter().map(|value| &**value).collect();
            fields.resolve_from_first_row(&keys, &values, line, sink);
            self.resolved_schema = Some((
                keys.into_iter().map(str::to_owned).collect(),
                fields.clone(),
            ));
        }
        Ok(fields)
    }

    /// Fails if a required key occurred in no record.
    pub(super) fn finish_records(self, sink: &Sink<'_>) -> Result<(), Error> {
        let Some(line) = self.first_line else {
            return Ok(());
        };
        let keys: Vec<&str> = self.seen_keys.iter().map(String::as_str).collect();
        // The parts of an event name need not occur in the same record.
        let mut missing =
            FieldRoles::find_fields(&keys, &sink.options)?.find_missing_flags(sink.get_options());
        missing.retain(|flag| {
            self.missing_flags
                .iter()
                .flatten()
                .any(|earlier| earlier == flag)
        });
        if missing.is_empty() {
            Ok(())
        } else {
            Err(build_missing_field_error(&missing, &keys, "key", line))
        }
    }
}
