//! Heuristic warnings, computed after reading, that the input was not parsed as the user intended.

use automata_core::Alphabet;
use automata_core::text::format_count;
use hashbrown::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::error::truncate_for_message;
use crate::group::GroupingStatistics;
use crate::time::TimestampParser;

pub(crate) fn collect_warnings(
    statistics: &GroupingStatistics,
    timestamp_parser: &TimestampParser,
    events: &Alphabet,
) -> Vec<String> {
    let mut warnings = Vec::new();
    if statistics.trace_count >= 10 && statistics.event_count == statistics.trace_count {
        warnings.push("every trace has just one event; is --trace-id the right field?".to_owned());
    }
    if statistics.multi_file_trace_count > 0 {
        warnings.push(format!(
            "{} continued in another file under the same id, and the parts were joined",
            format_count(statistics.multi_file_trace_count, "trace")
        ));
    }
    if statistics.reordered_trace_count > 0 && timestamp_parser.has_dateless_time {
        warnings.push(format!(
            "{} changed order by times that have no date, which is wrong across midnight; \
             --keep-order keeps the order of the file",
            format_count(statistics.reordered_trace_count, "trace")
        ));
    } else if statistics.reordered_trace_count > 0
        && timestamp_parser.unknown_zones.len() + usize::from(timestamp_parser.has_zoned_time) > 1
    {
        warnings.push(format!(
            "the UTC offset of {} is unknown and was taken as 0, which may misorder {}; write \
             numeric offsets, or pass --keep-order",
            timestamp_parser.unknown_zones.join(" and "),
            format_count(statistics.reordered_trace_count, "trace")
        ));
    } else if timestamp_parser.has_zoned_time && timestamp_parser.has_unzoned_time {
        warnings.push("only some times name their zone; the others were taken as UTC".to_owned());
    }
    if statistics.repeated_hour_traces > 0 {
        warnings.push(format!(
            "{} kept the order of the file in the hour that repeats when daylight saving time ends",
            format_count(statistics.repeated_hour_traces, "trace")
        ));
    }
    if statistics.backward_jump_traces > 0
        && timestamp_parser.saw_log_header
        && timestamp_parser.has_unzoned_time
    {
        warnings.push(format!(
            "{} changed order because the time jumps backward by 30 minutes or more; if the clock \
             was set back, pass --keep-order",
            format_count(statistics.backward_jump_traces, "trace")
        ));
    }
    if let Some((first, second)) = find_confusable_names(events) {
        warnings.push(format!(
            "`{}` and `{}` are different events, though they differ only in letter case, \
             spacing, a full stop or how their characters are encoded",
            truncate_for_message(first),
            truncate_for_message(second)
        ));
    }
    warnings
}

/// Returns two event names that differ only in case, white space, a trailing full stop or Unicode
/// form. Names are opaque, so they stay distinct and only cause a warning.
fn find_confusable_names(events: &Alphabet) -> Option<(&str, &str)> {
    // The maximum number of names compared. Larger alphabets are usually generated, with
    // significant case, so comparing more only costs time.
    const MAX_COMPARED_NAMES: usize = 5000;
    let mut name_by_normalized_form = HashMap::new();
    let mut names = events
        .iter_names()
        .take(MAX_COMPARED_NAMES)
        .filter(|name| name.chars().count() > 2);
    names.find_map(|name| {
        let visible = name
            .trim_end_matches('.')
            .nfkc()
            .filter(|character| !character.is_whitespace() && !character.is_control());
        let normalized: String = visible.flat_map(char::to_lowercase).collect();
        Some((name_by_normalized_form.insert(normalized, name)?, name))
    })
}
