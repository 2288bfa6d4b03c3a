//! Resolves, for one source, the user's options against those saved in a model.

use automata_core::{NamingVersion, Reading};

use crate::selector::Selector;

/// The name of the raw log format, whose options are regular expressions and not field names.
pub(crate) const RAW_LOG: &str = "log";

/// The options for one source.
#[derive(Default)]
pub(crate) struct SourceOptions {
    /// Mandatory options: a column named here must exist.
    pub(crate) required: Reading,
    /// Fields that the model was learned from, which are used if the source has them.
    pub(crate) hints: Reading,
    pub(crate) required_selectors: Selectors,
    pub(crate) hint_selectors: Selectors,
}

/// The parsed `--trace-id` and `--event` options of a [`Reading`].
#[derive(Default)]
pub(crate) struct Selectors {
    pub(crate) trace_id: Option<Selector>,
    pub(crate) event: Vec<Selector>,
}

impl Selectors {
    fn new(reading: &Reading) -> Self {
        Self {
            trace_id: (reading.trace_id.as_ref()).map(|text| Selector::new("--trace-id", text)),
            event: reading
                .event
                .iter()
                .map(|text| Selector::new("--event", text))
                .collect(),
        }
    }
}

impl SourceOptions {
    pub(crate) fn new(user_options: &Reading, saved_options: &Reading, format: &str) -> Self {
        let saved_format = saved_options.format.as_deref();
        let mut required = merge_options(user_options, saved_options);
        let mut hints = saved_options.clone();
        (required.label, required.count) = (user_options.label.clone(), user_options.count.clone());
        if saved_format != Some(format) {
            (required.trace_id, required.event) =
                (user_options.trace_id.clone(), user_options.event.clone());
        }
        if (saved_format, format) != (Some(RAW_LOG), RAW_LOG) {
            required.time.clone_from(&user_options.time);
        }
        // Regular expressions and column names are not interchangeable.
        if saved_format == Some(RAW_LOG) || format == RAW_LOG {
            hints = Reading::default();
        }
        Self::from_readings(required, hints)
    }

    pub(crate) fn from_readings(required: Reading, hints: Reading) -> Self {
        Self {
            required_selectors: Selectors::new(&required),
            hint_selectors: Selectors::new(&hints),
            required,
            hints,
        }
    }

    /// Sets the required trace id to `selector`.
    pub(crate) fn set_trace_id(&mut self, selector: &str) {
        self.required.trace_id = Some(selector.to_owned());
        self.required_selectors = Selectors::new(&self.required);
    }

    /// Whether events are named as in a model of format version 1.
    pub(crate) fn is_v1(&self) -> bool {
        self.required.naming.or(self.hints.naming) == Some(NamingVersion::V1)
    }
}

/// Each option from `user_options`, or else from `saved_options`.
pub(crate) fn merge_options(user_options: &Reading, saved_options: &Reading) -> Reading {
    let select_option = |field: fn(&Reading) -> &Option<String>| {
        field(user_options)
            .as_ref()
            .or(field(saved_options).as_ref())
            .cloned()
    };
    let has_templates = !user_options.templates.is_empty();
    Reading {
        format: select_option(|reading| &reading.format),
        trace_id: select_option(|reading| &reading.trace_id),
        event: if user_options.event.is_empty() && !has_templates {
            saved_options.event.clone()
        } else {
            user_options.event.clone()
        },
        time: select_option(|reading| &reading.time),
        label: select_option(|reading| &reading.label),
        count: select_option(|reading| &reading.count),
        encoding: select_option(|reading| &reading.encoding),
        trace_per_file: user_options.trace_per_file
            || saved_options.trace_per_file && user_options.trace_id.is_none(),
        keep_order: user_options.keep_order
            || saved_options.keep_order && user_options.time.is_none(),
        session_gap: user_options.session_gap.or(saved_options.session_gap),
        date_order: user_options.date_order.or(saved_options.date_order),
        lifecycle: user_options
            .lifecycle
            .clone()
            .or_else(|| saved_options.lifecycle.clone()),
        // The template list is large, and is stored once for all sources.
        templates: Vec::new(),
        naming: user_options.naming.or(saved_options.naming),
        service: user_options
            .service
            .clone()
            .or_else(|| saved_options.service.clone()),
        unmatched_per_million: saved_options.unmatched_per_million,
    }
}

/// The flags of the fields that `reading` names.
pub(crate) fn list_field_flags(reading: &Reading) -> Vec<&'static str> {
    let fields = [
        ("--trace-id", reading.trace_id.is_some()),
        ("--event", !reading.event.is_empty()),
        ("--time", reading.time.is_some()),
        ("--label", reading.label.is_some()),
        ("--count", reading.count.is_some()),
    ];
    fields
        .into_iter()
        .filter(|(_, is_set)| *is_set)
        .map(|(flag, _)| flag)
        .collect()
}
