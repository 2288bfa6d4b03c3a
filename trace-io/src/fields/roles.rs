//! Assigns roles to fields by their names.

use automata_core::Reading;

use super::names::NameIndex;
use crate::Error;
use crate::error::truncate_for_message;
use crate::options::SourceOptions;
use crate::selector::{Selector, ValuePattern};

/// A field, and the pattern that selects a part of its value.
#[derive(Debug, Clone)]
pub(crate) struct Column {
    pub(crate) index: usize,
    pub(super) pattern: Option<ValuePattern>,
}

impl From<usize> for Column {
    fn from(index: usize) -> Self {
        Self {
            index,
            pattern: None,
        }
    }
}

/// The index of each field that has a role.
#[derive(Debug, Clone, Default)]
pub(crate) struct FieldRoles {
    pub(crate) trace: Option<Column>,
    /// The parts of the event name.
    pub(crate) event: Vec<Column>,
    /// The index in `event` of the free-text message, which is mined for templates.
    pub(super) message_part: Option<usize>,
    /// The outcome fields of the message, each with its key in the event name.
    pub(super) outcomes: Vec<(&'static str, usize)>,
    pub(super) time: Option<usize>,
    /// The fields of the date, where the time's field holds the time of day alone.
    pub(super) date: Vec<usize>,
    pub(super) lifecycle: Option<usize>,
    /// Whether `lifecycle` applies only to values that are standard lifecycle transitions.
    pub(super) is_lifecycle_uncertain: bool,
    pub(crate) label: Option<usize>,
    pub(crate) count: Option<usize>,
    /// Whether the event field's name suggests a list, as `EventSequence` does.
    pub(super) is_list_name: bool,
    pub(super) is_v1: bool,
}

/// Resolves `selector`. A regular expression that names no field applies to the `message` field.
fn resolve_selector(
    selector: &Selector,
    index: &NameIndex<'_>,
    message: Option<usize>,
) -> Result<Option<Column>, Error> {
    let found = selector.find_field(|name| index.find_field_index(name))?;
    let found = found.or_else(|| Some((message?, Some(selector.get_bare_pattern()?))));
    Ok(found.map(|(index, pattern)| Column {
        index,
        pattern: pattern.cloned(),
    }))
}

impl FieldRoles {
    /// Assigns roles to the fields that `options` name, and to the rest by their usual names.
    ///
    /// # Errors
    /// If a `FIELD~REGEX` selector names one of the fields, and its pattern is invalid.
    pub(crate) fn find_fields(names: &[&str], options: &SourceOptions) -> Result<Self, Error> {
        let is_v1 = options.is_v1();
        let index = NameIndex::new(names, is_v1);
        let find_v2 = |candidates| index.find_any(candidates).filter(|_| !is_v1);
        let message = find_v2(super::names::MESSAGE_NAMES);
        let resolve = |selectors: &[Selector], message| -> Result<Vec<Column>, Error> {
            let columns = selectors
                .iter()
                .map(|selector| resolve_selector(selector, &index, message));
            columns.filter_map(Result::transpose).collect()
        };
        let select = |required: &[Selector], hints: &[Selector], usual: Option<usize>| {
            if !required.is_empty() {
                return resolve(required, message);
            }
            let mut columns = resolve(hints, None)?;
            columns.extend(usual.filter(|_| columns.is_empty()).map(Column::from));
            Ok(columns)
        };
        let find = |field: fn(&Reading) -> &Option<String>, usual: Option<usize>| {
            let hinted = || index.find_field_index(field(&options.hints).as_ref()?);
            match field(&options.required) {
                Some(name) => index.find_field_index(name),
                None => hinted().or(usual),
            }
        };
        let trace = (index.find_any(super::names::TRACE_NAMES))
            .or_else(|| find_v2(super::names::V2_TRACE_NAMES));
        let event = (index.find_any(super::names::EVENT_NAMES))
            .filter(|&event| message.is_none_or(|message| !index.is_message_detail(event, message)))
            .or(message);
        let time = (index.find_any(super::names::TIME_NAMES))
            .or_else(|| find_v2(super::names::V2_TIME_NAMES));
        let (required, hints) = (&options.required_selectors, &options.hint_selectors);
        let mut fields = Self {
            trace: select(
                required.trace_id.as_slice(),
                hints.trace_id.as_slice(),
                trace,
            )?
            .pop(),
            event: select(&required.event, &hints.event, event)?,
            time: find(|reading| &reading.time, time),
            lifecycle: index.find_any(super::names::LIFECYCLE_NAMES),
            label: find(|reading| &reading.label, None),
            count: find(|reading| &reading.count, None),
            is_v1,
            ..Self::default()
        };
        if !is_v1 {
            fields.classify_event(&index);
        }
        // `id` may be a row number, so it is the trace id only if it is the only unassigned field.
        let has_role = |field| {
            fields.has_role(field) || fields.outcomes.iter().any(|outcome| outcome.1 == field)
        };
        let unused: Vec<usize> = (0..names.len())
            .filter(|&field| {
                !has_role(field) && !["label", "date"].contains(&&*index.normalized[field])
            })
            .collect();
        if let [only] = unused[..]
            && index.normalized[only] == "id"
            && options.required.trace_id.is_none()
            && fields.message_part.is_none()
        {
            fields.trace.get_or_insert(only.into());
        }
        Ok(fields)
    }

    /// Finds the outcome fields of an event that is a message, or the lifecycle field of another.
    fn classify_event(&mut self, index: &NameIndex<'_>) {
        let is_message = |part: &Column| part.pattern.is_none() && index.is_message(part.index);
        self.message_part = self.event.iter().position(is_message);
        if let Some(part) = self.message_part {
            self.event[part].index = index.find_inner_message(self.event[part].index);
        }
        let is_separate = |field: &usize| self.event.iter().all(|part| part.index != *field);
        if self.message_part.is_some() {
            let outcomes = super::names::OUTCOME_NAMES
                .iter()
                .filter_map(|&(key, candidates)| {
                    // In any other spelling than journald's, a priority is rarely a log level.
                    let priority = || index.find_exact("PRIORITY").filter(|_| key == "level");
                    Some((
                        key,
                        index
                            .find_any(candidates)
                            .or_else(priority)
                            .filter(is_separate)?,
                    ))
                });
            self.outcomes = outcomes.collect();
            self.lifecycle = None;
            return;
        }
        let has_instances = index
            .find_any(&["activityinstanceid", "activityinstance"])
            .is_some();
        self.is_lifecycle_uncertain = self.lifecycle.is_none() && !has_instances;
        self.lifecycle = (self
            .lifecycle
            .or_else(|| index.find_any(super::names::STATUS_NAMES)))
        .filter(is_separate);
        self.is_list_name = self.event.first().is_some_and(|part| {
            let name = &index.normalized[part.index];
            [
                "seq",
                "list",
                "events",
                "activities",
                "features",
                "trace",
                "variant",
            ]
            .iter()
            .any(|word| name.contains(word))
        });
    }

    pub(super) fn list_roles(&self) -> Vec<(&'static str, usize)> {
        let mut roles = Vec::from_iter(self.trace.iter().map(|column| ("trace id", column.index)));
        roles.extend(self.event.iter().map(|part| ("event", part.index)));
        roles.extend(self.date.iter().map(|&index| ("date", index)));
        let others = [
            ("time", self.time),
            (
                "lifecycle",
                self.lifecycle.filter(|_| !self.is_lifecycle_uncertain),
            ),
            ("label", self.label),
            ("count", self.count),
        ];
        roles.extend(
            others
                .into_iter()
                .filter_map(|(role, index)| Some((role, index?))),
        );
        roles
    }

    /// The index of the free-text message that names the event.
    pub(crate) fn get_message_index(&self) -> Option<usize> {
        self.message_part.map(|part| self.event[part].index)
    }

    pub(crate) fn has_role(&self, field: usize) -> bool {
        self.list_roles().iter().any(|&(_, index)| index == field)
    }

    /// Whether [`FieldRoles::read`] may request the value of `field`.
    pub(crate) fn is_field_read(&self, field: usize) -> bool {
        self.has_role(field)
            || self.lifecycle == Some(field)
            || self.outcomes.iter().any(|outcome| outcome.1 == field)
    }

    /// Removes and returns the time field if `is_typed` accepts its index. The caller then passes
    /// its values to [`FieldRoles::read_timed_row`].
    pub(crate) fn take_time_field_if(
        &mut self,
        is_typed: impl FnOnce(usize) -> bool,
    ) -> Option<usize> {
        self.time.take_if(|index| is_typed(*index))
    }

    /// The indexes of the fields that hold the trace id and the event name.
    pub(crate) fn iterate_key_indexes(&self) -> impl Iterator<Item = usize> {
        self.trace
            .iter()
            .chain(&self.event)
            .map(|column| column.index)
    }

    /// The flags of the required fields that were not found.
    pub(crate) fn find_missing_flags(&self, options: &Reading) -> Vec<&'static str> {
        let flags = [
            (
                "--trace-id",
                self.trace.is_none() && !options.trace_per_file,
            ),
            ("--event", self.event.len() < options.event.len().max(1)),
            ("--time", self.time.is_none() && options.time.is_some()),
            ("--label", self.label.is_none() && options.label.is_some()),
            ("--count", self.count.is_none() && options.count.is_some()),
        ];
        let missing = flags.into_iter().filter(|(_, is_missing)| *is_missing);
        missing.map(|(flag, _)| flag).collect()
    }

    /// Whether rows with these fields can be read as events.
    pub(crate) fn has_required_fields(&self, options: &Reading) -> bool {
        !self.event.is_empty() && (self.trace.is_some() || options.trace_per_file)
    }

    /// Whether events are named by literal fields, rather than by a mined message.
    pub(crate) fn has_literal_event(&self) -> bool {
        !self.event.is_empty() && self.message_part.is_none()
    }

    /// Whether these are the fields of a log entry, even if it belongs to no trace.
    pub(crate) fn is_log_entry(&self) -> bool {
        !self.event.is_empty() && self.time.is_some()
    }

    /// Applies the roles from [`FieldRoles::resolve_from_first_row`] to rows with different fields.
    pub(crate) fn inherit_roles(
        &mut self,
        names: &[&str],
        settled: &Self,
        settled_names: &[&str],
        options: &SourceOptions,
    ) {
        let index = NameIndex::new(names, self.is_v1);
        let translate = |field: usize| index.find_equivalent(settled_names[field]);
        let translate_column = |column: &Column| {
            Some(Column {
                index: translate(column.index)?,
                ..column.clone()
            })
        };
        if self.is_v1 || options.required.trace_id.is_none() {
            self.trace = settled.trace.as_ref().and_then(translate_column);
        }
        // A record without an activity field is named by its message, whichever kind came first.
        if let [activity] = &settled.event[..]
            && options.required.event.len().max(options.hints.event.len()) <= 1
            && settled.message_part.or(self.message_part).is_none()
        {
            self.event = translate_column(activity).into_iter().collect();
        }
        self.time = settled.time.map_or(self.time, translate);
        self.date = settled.date.iter().copied().filter_map(translate).collect();
        self.label = settled.label.and_then(translate).or(self.label);
    }
}

/// Builds an error that lists the available fields and the flags that must name one.
pub(crate) fn build_missing_field_error(
    flags: &[&str],
    names: &[&str],
    noun: &str,
    line: u64,
) -> Error {
    const MAX_LISTED_FIELDS: usize = 60;
    let mut listed: Vec<_> = names
        .iter()
        .take(MAX_LISTED_FIELDS)
        .map(|name| format!("`{}`", truncate_for_message(name)))
        .collect();
    listed.extend((names.len() > MAX_LISTED_FIELDS).then(|| "…".to_owned()));
    let usage: Vec<_> = flags.iter().map(|flag| format!("{flag} NAME")).collect();
    let message = format!(
        "found no {noun} for {}; the {noun}s are {}. Name one with {}",
        flags.join(" or "),
        listed.join(", "),
        usage.join(" and ")
    );
    Error::at(line, message)
}
