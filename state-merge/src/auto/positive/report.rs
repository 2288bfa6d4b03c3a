//! Formats the cross-validation result as a note.

use automata_core::text::{format_count, format_thousands};

use crate::FalseAlarms;

pub(super) fn format_false_alarm_note(false_alarms: &FalseAlarms, max_rate: f64) -> String {
    let measured = format!(
        "{:.2}% in cross-validation ({} of {})",
        100.0 * false_alarms.compute_rate(),
        format_thousands(false_alarms.alarm_count),
        format_count(false_alarms.held_out_count, "unseen trace"),
    );
    if false_alarms.is_within_limit {
        return format!("False alarms: {measured}.");
    }
    let has_enough_traces = max_rate == 0.0 || false_alarms.held_out_count as f64 * max_rate >= 1.0;
    let cause = if has_enough_traces {
        "the traces vary too much"
    } else {
        "there are too few traces"
    };
    let percent = (max_rate * 1e8).round() / 1e6;
    format!(
        "The data cannot support a false-alarm rate of {percent}%: {cause}. False alarms: {measured}."
    )
}

pub(super) fn format_detection_note(detection_rate: f64) -> String {
    format!(
        "Detection: {:.0}% of traces with one event deleted, inserted, repeated or swapped are rejected.",
        100.0 * detection_rate
    )
}

pub(super) fn format_noise_note(faulty_count: u64, trace_count: u64) -> String {
    match faulty_count {
        0 => "No training trace looks faulty.".to_owned(),
        _ => format!(
            "Left out as faulty: {} of {} ({:.2}%).",
            format_thousands(faulty_count),
            format_count(trace_count, "trace"),
            100.0 * faulty_count as f64 / trace_count as f64
        ),
    }
}

/// Returns a hint if a few traces are suspect. If many are, the process itself varies.
pub(super) fn format_noise_hint(suspect_count: u64, trace_count: u64) -> Option<String> {
    (1..=trace_count / 4).contains(&suspect_count).then(|| {
        format!(
            "Possibly faulty, with a very rare step: {} of {}. The model accepts them; --noise leaves faulty traces out.",
            format_thousands(suspect_count),
            format_count(trace_count, "trace"),
        )
    })
}
