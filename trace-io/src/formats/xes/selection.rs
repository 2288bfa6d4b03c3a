//! Selects the id, name, time and other values from the attributes of traces and events.

use std::borrow::Cow;

use automata_core::{NamingVersion, Reading};

use super::attributes::Attributes;
use super::classifier::Classifier;
use crate::Error;
use crate::options::SourceOptions;
use crate::selector::{Selector, join_parts};

const NAME_KEY: &str = "concept:name";
const TIME_KEY: &str = "time:timestamp";
const LIFECYCLE_KEY: &str = "lifecycle:transition";

/// Tables made from XES put `case:` before the attributes of a trace.
fn strip_case_prefix(key: &str) -> &str {
    key.strip_prefix("case:").unwrap_or(key)
}

/// The keys to try for an option: the required one, or else the model's and then `standard_key`.
fn list_keys(
    options: &SourceOptions,
    get_option: fn(&Reading) -> &Option<String>,
    standard_key: Option<&str>,
) -> Vec<String> {
    let keys = match get_option(&options.required) {
        Some(required) => [Some(required.as_str()), None],
        None => [get_option(&options.hints).as_deref(), standard_key],
    };
    keys.into_iter()
        .flatten()
        .map(|key| strip_case_prefix(key).to_owned())
        .collect()
}

/// Parses `text`, the value of `flag`, and tracks each key to which it may refer.
fn track_selector(flag: &str, text: &str, attributes: &mut Attributes) -> Selector {
    let text = strip_case_prefix(text);
    for (index, _) in text.match_indices('~').chain([(text.len(), "")]) {
        attributes.track_key(&text[..index]);
    }
    Selector::new(flag, text)
}

/// One way to name an event. It applies if the event has all of its attributes.
struct NameRule {
    parts: Vec<Selector>,
    uses_globals: bool,
}

#[derive(Default)]
pub(super) struct Selection {
    id_selectors: Vec<Selector>,
    pub(super) label_keys: Vec<String>,
    pub(super) count_keys: Vec<String>,
    time_keys: Vec<String>,
    /// In order of preference.
    name_rules: Vec<NameRule>,
    /// The parts of `--event`, each with whether any event had its attribute.
    required_parts: Vec<(String, Selector, bool)>,
    appends_lifecycle: bool,
    default_lifecycle: Option<String>,
}

impl Selection {
    /// Resolves `options` against the log's header, and tracks the attributes that they need.
    pub(super) fn new(
        options: &SourceOptions,
        classifiers: &[Classifier],
        trace: &mut Attributes,
        event: &mut Attributes,
    ) -> Self {
        let is_v1 = options.required.naming == Some(NamingVersion::V1);
        let required = &options.required.event;
        let selects_lifecycle = !is_v1 && required.iter().any(|key| key == LIFECYCLE_KEY);
        let label_keys = list_keys(options, |reading| &reading.label, None);
        let count_keys = list_keys(options, |reading| &reading.count, None);
        let time_keys = list_keys(options, |reading| &reading.time, Some(TIME_KEY));
        label_keys
            .iter()
            .chain(&count_keys)
            .for_each(|key| trace.track_key(key));
        time_keys.iter().for_each(|key| event.track_key(key));
        event.track_key(LIFECYCLE_KEY);
        // Writers fill globals with these words when they have no real default.
        let default_lifecycle = (event.get_default(LIFECYCLE_KEY))
            .filter(|value| !is_v1 && !matches!(*value, "UNKNOWN" | "__INVALID__" | "string"))
            .map(str::to_owned);
        let name_rules = (list_name_keys(options, classifiers, event).into_iter())
            .filter(|(keys, _)| !keys.is_empty())
            .map(|(keys, uses_globals)| NameRule {
                parts: keys
                    .iter()
                    .map(|key| track_selector("--event", key, event))
                    .collect(),
                uses_globals,
            });
        Self {
            name_rules: name_rules.collect(),
            id_selectors: (list_keys(options, |reading| &reading.trace_id, Some(NAME_KEY)).iter())
                .map(|key| track_selector("--trace-id", key, trace))
                .collect(),
            required_parts: (required.iter())
                .map(|key| (key.clone(), track_selector("--event", key, event), false))
                .collect(),
            label_keys,
            count_keys,
            time_keys,
            appends_lifecycle: !selects_lifecycle,
            default_lifecycle,
        }
    }

    /// The trace's id. A `<trace>` is one trace, so only the first match of a pattern counts.
    pub(super) fn select_id<'a>(
        &self,
        trace: &'a Attributes,
    ) -> Result<Option<Cow<'a, str>>, Error> {
        for selector in &self.id_selectors {
            let ids = selector.select_ids(|key| trace.get_value(key).map(Cow::from))?;
            if let Some(id) = ids.into_iter().next() {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    /// The name of the event on `line`, or `None` if a pattern of `--event` does not match.
    pub(super) fn select_name<'a>(
        &mut self,
        event: &'a Attributes,
        line: u64,
    ) -> Result<Option<Cow<'a, str>>, Error> {
        let lookup = |key: &str, uses_globals: bool| {
            let default = || event.get_default(key).filter(|_| uses_globals);
            event.get_value(key).or_else(default).map(Cow::from)
        };
        let select_parts = |parts: &mut dyn Iterator<Item = &Selector>, uses_globals| {
            let names = parts.map(|part| part.select_name(|key| lookup(key, uses_globals)));
            Ok(join_parts(
                names
                    .collect::<Result<Vec<_>, Error>>()?
                    .into_iter()
                    .flatten(),
            ))
        };
        for (index, rule) in self.name_rules.iter().enumerate() {
            let lookup = |key: &str| lookup(key, rule.uses_globals);
            let mut is_applicable = true;
            for part in &rule.parts {
                is_applicable &= part.find_field(lookup)?.is_some();
            }
            if is_applicable {
                self.required_parts
                    .iter_mut()
                    .for_each(|part| part.2 = true);
                return match &self.name_rules[index].parts[..] {
                    [only] => only.select_name(lookup),
                    parts => select_parts(&mut parts.iter(), rule.uses_globals),
                };
            }
        }
        // An optional attribute, such as the resource, is left out of a name with several parts.
        for (_, selector, is_seen) in &mut self.required_parts {
            *is_seen |= selector.find_field(|key| lookup(key, true))?.is_some();
        }
        let name = select_parts(&mut self.required_parts.iter().map(|part| &part.1), true)?;
        name.map(Some).ok_or_else(|| {
            let key = self.required_parts.first().map_or(NAME_KEY, |part| &part.0);
            Error::at(
                line,
                format!(
                    "the event has no `{key}`; name another attribute or a classifier with --event"
                ),
            )
        })
    }

    /// A value of `--event` whose attribute no event had.
    pub(super) fn find_unseen_part(&self) -> Option<&str> {
        let is_any_seen = self.required_parts.iter().any(|part| part.2);
        let unseen = self
            .required_parts
            .iter()
            .find(|part| is_any_seen && !part.2);
        unseen.map(|part| part.0.as_str())
    }

    pub(super) fn select_lifecycle<'a>(&'a self, event: &'a Attributes) -> &'a str {
        let lifecycle = event
            .get_value(LIFECYCLE_KEY)
            .or(self.default_lifecycle.as_deref());
        lifecycle
            .filter(|_| self.appends_lifecycle)
            .unwrap_or_default()
    }

    /// The event's time, or an empty string. Writers use the start of 1970 for an unknown time.
    pub(super) fn select_time<'a>(&self, event: &'a Attributes) -> &'a str {
        let time = self
            .time_keys
            .iter()
            .find_map(|key| event.get_value(key))
            .unwrap_or_default();
        let is_placeholder = time.strip_prefix("1970-01-01T").is_some_and(|rest| {
            let rest = rest.replace(".000", "");
            let (time_of_day, zone) = rest.split_at_checked(8).unwrap_or_default();
            time_of_day == "00:00:00" && !zone.starts_with('.')
                || zone
                    .strip_prefix('+')
                    .is_some_and(|offset| time_of_day == format!("{offset}:00"))
        });
        if is_placeholder { "" } else { time }
    }
}

/// The first value that `trace` has for one of `keys`, or else the first global one.
pub(super) fn get_trace_value<'a>(trace: &'a Attributes, keys: &[String]) -> Option<&'a str> {
    (keys.iter().find_map(|key| trace.get_value(key)))
        .or_else(|| keys.iter().find_map(|key| trace.get_default(key)))
}

/// The key lists that may name an event, in order of preference, each with whether globals count.
fn list_name_keys(
    options: &SourceOptions,
    classifiers: &[Classifier],
    event: &Attributes,
) -> Vec<(Vec<String>, bool)> {
    // The lifecycle is appended separately, and only where the log has several values of it.
    let expand_classifier = |classifier: &Classifier| {
        let keys = classifier.split_keys(event).into_iter();
        keys.filter(|&key| key != LIFECYCLE_KEY)
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let expand_names = |names: &[String]| {
        let expanded = names.iter().flat_map(|name| {
            let classifier = classifiers
                .iter()
                .find(|classifier| classifier.name == *name);
            classifier.map_or_else(|| vec![name.clone()], expand_classifier)
        });
        expanded.collect::<Vec<_>>()
    };
    let (required, hints) = (&options.required.event, &options.hints.event);
    if !required.is_empty() {
        return vec![(required.clone(), true), (expand_names(required), true)];
    }
    let mut rules = vec![(hints.clone(), false), (vec![NAME_KEY.to_owned()], false)];
    if let Some(classifier) = classifiers.first()
        && options.required.naming != Some(NamingVersion::V1)
    {
        rules.push((vec![classifier.keys.clone()], false));
        rules.push((expand_classifier(classifier), false));
    }
    rules.extend([(hints.clone(), true), (vec![NAME_KEY.to_owned()], true)]);
    rules.extend(
        classifiers
            .first()
            .map(|first| (expand_classifier(first), true)),
    );
    rules
}
