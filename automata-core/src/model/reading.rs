//! Reading options, as serialisable data that is stored in a model.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Options for parsing files into traces. An option that is `None` is detected from the input.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reading {
    /// The name of the format.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    /// The column, key or regular expression that gives an event's trace id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace_id: Option<String>,
    /// The column, key or regular expression that names an event. The values of several are joined
    /// with `+`. A single one is serialised as a string, and several as a list.
    #[serde(skip_serializing_if = "Vec::is_empty", with = "string_or_list")]
    pub event: Vec<String>,
    /// The column, key or regular expression that gives an event's time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    /// The column or key that labels a trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The column or key that gives a trace's multiplicity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<String>,
    /// Whether each file is one trace.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub trace_per_file: bool,
    /// Whether events keep their file order instead of being sorted by timestamp.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keep_order: bool,
    /// A trace ends when its id has been idle for longer than this. It is serialised in seconds.
    #[serde(
        skip_serializing_if = "Option::is_none",
        with = "crate::timing::seconds"
    )]
    pub session_gap: Option<Duration>,
    /// How to read a date such as 01/02/2024.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date_order: Option<DateOrder>,
    /// How lifecycle values are included in event names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifecycle: Option<Lifecycle>,
    /// The text encoding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// The templates that map the lines of a raw log to events; the first match is used. Each is a
    /// pattern, or an event name, a tab and a pattern.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub templates: Vec<String>,
    /// The rules by which events were named. A reader records them here, so that a model names the
    /// events of later logs in the same way. It is `None` in a model of format version 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub naming: Option<NamingVersion>,
    /// How services enter the names of spans.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<ServiceNaming>,
    /// How many of each million lines matched no trace. A reader records it, so that a later log
    /// with far fewer matches does not pass. It is unknown in a model of format version 1.
    #[serde(skip_serializing_if = "is_zero")]
    pub unmatched_per_million: u32,
}

mod string_or_list {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum StringOrList {
        Single(Option<String>),
        List(Vec<String>),
    }

    pub(super) fn serialize<S: Serializer>(
        values: &[String],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        match values {
            [value] => value.serialize(serializer),
            _ => values.serialize(serializer),
        }
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<String>, D::Error> {
        Ok(match StringOrList::deserialize(deserializer)? {
            StringOrList::Single(value) => value.into_iter().collect(),
            StringOrList::List(values) => values,
        })
    }
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

/// How a span's service enters its name. A model stores this, since a later log may contain fewer
/// or more services.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ServiceNaming {
    /// Spans are named `service+name`.
    Named,
    /// This service is omitted from names, and any other is prefixed.
    Implied(String),
}

/// A version of the rules that turn log lines, records and spans into event names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NamingVersion {
    /// Names omit outcomes such as statuses and levels, and message fields are literal.
    V1,
    /// Names include outcomes, and message fields are mined for templates.
    #[default]
    V2,
}

/// The order of the numbers in an ambiguous date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    /// 01/02/2024 is in February.
    DayFirst,
    /// 01/02/2024 is in January.
    MonthFirst,
    /// 24-02-01 is in February 2024.
    YearFirst,
}

/// How an event's lifecycle value, such as `start` or `complete`, is included in its name. A model
/// stores this, since a later log may contain a different set of values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lifecycle {
    /// Events are named `name+lifecycle`.
    Named,
    /// This value is omitted from names, and only other values are appended.
    Implied(String),
}
