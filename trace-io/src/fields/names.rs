//! Finds fields by name. Each list holds normalised names (lower case, without punctuation), the
//! preferred one first.

pub(super) const TRACE_NAMES: &[&str] = &[
    "caseconceptname",
    "caseid",
    "case",
    "traceid",
    "trace",
    "casenumber",
    "caseno",
    "casename",
    "casekey",
    "processinstanceid",
    "sessionid",
    "session",
    "correlationid",
    "requestid",
];
pub(super) const EVENT_NAMES: &[&str] = &[
    "conceptname",
    "eventconceptname",
    "activity",
    "activityname",
    "event",
    "eventname",
    "eventtype",
    "action",
    "operation",
    "task",
    "symbol",
    "symb",
];
pub(super) const TIME_NAMES: &[&str] = &[
    "timetimestamp",
    "eventtimetimestamp",
    "timestamp",
    "datetime",
    "eventtime",
    "eventtimestamp",
    "ts",
    "completetimestamp",
    "completetime",
    "endtimestamp",
    "endtime",
    "starttimestamp",
    "starttime",
    "time",
    "date",
    "createdat",
];
pub(super) const LIFECYCLE_NAMES: &[&str] = &[
    "lifecycletransition",
    "eventlifecycletransition",
    "lifecycle",
];

/// Further names, which do not apply under `NamingVersion::V1`.
pub(super) const V2_TRACE_NAMES: &[&str] = &["reqid", "xrequestid", "httprequestid"];
pub(super) const V2_TIME_NAMES: &[&str] = &[
    "realtimetimestamp",
    "timecreated",
    "timegenerated",
    "dateandtime",
    "starteddatetime",
    "asctime",
];
/// Fields that hold a lifecycle transition in bupaR's logs, and something else in many others.
pub(super) const STATUS_NAMES: &[&str] = &[
    "lifecycleid",
    "eventlifecyclestate",
    "registrationtype",
    "status",
];
/// Fields that hold free text, which is mined for templates.
pub(super) const MESSAGE_NAMES: &[&str] = &[
    "msg",
    "message",
    "shortmessage",
    "logmessage",
    "renderedmessage",
    "textpayload",
    "log",
    "body",
    "content",
];
/// The outcome fields of a message: the key in the event name, and the names of the field.
pub(super) const OUTCOME_NAMES: &[(&str, &[&str])] = &[
    ("logger", &["logger", "loggername"]),
    (
        "level",
        &[
            "levelname",
            "leveldisplayname",
            "level",
            "loglevel",
            "lvl",
            "severitytext",
            "severity",
            "entrytype",
        ],
    ),
    (
        "status",
        &[
            "statuscode",
            "httpstatus",
            "httpstatuscode",
            "httpresponsestatuscode",
            "httprequeststatus",
            "resstatuscode",
            "resstatus",
            "responsestatuscode",
            "responsestatus",
            "respstatus",
            "status",
        ],
    ),
    (
        "code",
        &["errorcode", "errcode", "grpccode", "errno", "code"],
    ),
    (
        "exit_code",
        &[
            "exitcode",
            "exitstatus",
            "returncode",
            "processexitcode",
            "rc",
        ],
    ),
    ("outcome", &["outcome", "eventoutcome", "result"]),
    ("success", &["success", "succeeded", "ok"]),
    (
        "error",
        &[
            "error",
            "err",
            "errormessage",
            "errmessage",
            "errmsg",
            "errortype",
            "errtype",
            "exception",
        ],
    ),
];

/// Keys under which loggers and log stores nest the fields of a record.
const ENVELOPE_KEYS: &[&str] = &[
    "_source",
    "attributes",
    "context",
    "extra",
    "fields",
    "jsonPayload",
    "mdc",
    "properties",
    "record",
    "span",
];
/// The keys of Serilog's compact format.
const COMPACT_NAMES: &[(&str, &str)] = &[
    ("@t", "timestamp"),
    ("@m", "message"),
    ("@mt", "message"),
    ("@l", "level"),
    ("@x", "exception"),
    ("@tr", "traceid"),
];
/// Keys under which PowerShell and MongoDB nest a single value.
const VALUE_SUFFIXES: &[&str] = &[".value", ".$date", ".$oid"];

pub(super) fn normalize_name(name: &str) -> String {
    let characters = name.chars().filter(|character| character.is_alphanumeric());
    characters.flat_map(char::to_lowercase).collect()
}

/// Whether a field called `name` holds a free-text message.
pub(crate) fn is_message_name(name: &str) -> bool {
    let name = name.trim_start_matches(['@', '_']);
    let bytes = || name.bytes().filter(|byte| !b"_- ".contains(byte));
    (MESSAGE_NAMES.iter()).any(|known| {
        bytes()
            .map(|byte| byte.to_ascii_lowercase())
            .eq(known.bytes())
    })
}

/// `_source.request_id` becomes `request_id`, and `log.time.value` becomes `time`.
fn strip_envelopes(mut name: &str) -> &str {
    while let Some((key, rest)) = name.split_once('.')
        && (is_message_name(key)
            || ENVELOPE_KEYS
                .iter()
                .any(|known| known.eq_ignore_ascii_case(key)))
    {
        name = rest;
    }
    if let Some((_, expanded)) = COMPACT_NAMES.iter().find(|(compact, _)| *compact == name) {
        return expanded;
    }
    (VALUE_SUFFIXES
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix)))
    .unwrap_or(name)
}

/// The field names of a header or a record, prepared for lookups.
pub(super) struct NameIndex<'a> {
    names: &'a [&'a str],
    pub(super) normalized: Vec<String>,
    /// The normalised names without their envelopes. Empty under `NamingVersion::V1`.
    unwrapped: Vec<String>,
}

impl<'a> NameIndex<'a> {
    pub(super) fn new(names: &'a [&'a str], is_v1: bool) -> Self {
        let unwrapped = names
            .iter()
            .filter(|_| !is_v1)
            .map(|name| strip_envelopes(name));
        Self {
            names,
            normalized: names.iter().copied().map(normalize_name).collect(),
            unwrapped: unwrapped.map(normalize_name).collect(),
        }
    }

    /// The index of the field that has the earliest of the normalised `candidates` as its name.
    /// A field inside an envelope is used only if no other has any of them.
    pub(super) fn find_any(&self, candidates: &[&str]) -> Option<usize> {
        let find = |names: &[String]| {
            (candidates.iter())
                .find_map(|candidate| names.iter().position(|name| name == candidate))
        };
        find(&self.normalized).or_else(|| find(&self.unwrapped))
    }

    pub(super) fn find_exact(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|field| *field == name)
    }

    /// The index of the field called `name`, or else of the same field in another envelope.
    pub(super) fn find_equivalent(&self, name: &str) -> Option<usize> {
        self.find_exact(name).or_else(|| {
            let unwrapped = normalize_name(strip_envelopes(name));
            self.unwrapped.iter().position(|field| *field == unwrapped)
        })
    }

    /// The index of the field called `name`, or else of one that differs in case or punctuation.
    pub(super) fn find_field_index(&self, name: &str) -> Option<usize> {
        self.find_exact(name).or_else(|| {
            // Punctuation is significant in a selector: `msg~(.+)` is not the field `msg`.
            if name.contains('~') {
                return self
                    .names
                    .iter()
                    .position(|field| field.eq_ignore_ascii_case(name));
            }
            let normalized = Some(normalize_name(name)).filter(|text| !text.is_empty())?;
            self.find_any(&[&normalized])
        })
    }

    pub(super) fn is_message(&self, index: usize) -> bool {
        (self.unwrapped.get(index)).is_some_and(|name| MESSAGE_NAMES.contains(&name.as_str()))
    }

    /// Whether the field at `index` is merely a detail of the message at `message`: a `task`, which
    /// is a category in Windows event logs, or a key in an envelope such as `context`.
    pub(super) fn is_message_detail(&self, index: usize, message: usize) -> bool {
        let count_envelopes =
            |name: &str| name.matches('.').count() - strip_envelopes(name).matches('.').count();
        let (name, message_name) = (
            self.names[index],
            self.names[self.find_inner_message(message)],
        );
        self.unwrapped[index] == "task"
            || count_envelopes(name) > count_envelopes(message_name)
                && !name.starts_with(message_name)
    }

    /// The message inside the field at `index` if that holds JSON, as Docker's `log` may, and
    /// otherwise `index`.
    pub(super) fn find_inner_message(&self, index: usize) -> usize {
        let prefix = format!("{}.", self.names[index]);
        let find = |candidate: &&str| {
            (self.names.iter().zip(&self.unwrapped))
                .position(|(name, unwrapped)| name.starts_with(&prefix) && unwrapped == candidate)
        };
        MESSAGE_NAMES.iter().find_map(find).unwrap_or(index)
    }
}
