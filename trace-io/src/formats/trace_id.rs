//! Samples a source for the detection of its trace id.

use super::{csv, jsonl};
use crate::options::RAW_LOG;
use crate::trace_id::{Ranking, SAMPLE_BYTES, rank_log_patterns};
use crate::{Error, Input, Sink};

/// Detects the trace id of `input` if it needs one, and sets it in the options and the report of
/// `sink`. Returns the candidates if none of them behaves like a trace id.
pub(crate) fn detect_trace_id(
    format: &str,
    input: &mut Input<'_>,
    sink: &mut Sink<'_>,
) -> Result<Option<Ranking>, Error> {
    apply_detected_trace_id(format, sink, |sink| rank_trace_ids(format, input, sink))
}

/// Like [`detect_trace_id`], for a source whose candidates `rank_candidates` returns.
pub(super) fn apply_detected_trace_id(
    format: &str,
    sink: &mut Sink<'_>,
    rank_candidates: impl FnOnce(&Sink<'_>) -> Result<Option<Ranking>, Error>,
) -> Result<Option<Ranking>, Error> {
    let options = sink.get_options();
    if options.trace_id.is_some() || options.trace_per_file {
        return Ok(None);
    }
    let previous_choice = sink.report.detected_trace_id.as_ref();
    let choice = match previous_choice.filter(|choice| choice.format == format) {
        // The files of a rotated log must agree.
        Some(choice) => choice.clone(),
        None => {
            let Some(ranking) = rank_candidates(sink)? else {
                return Ok(None);
            };
            let Some(choice) = ranking.select_trace_id(format) else {
                return Ok(Some(ranking));
            };
            choice
        }
    };
    sink.options.set_trace_id(&choice.selected.selector);
    sink.report.detected_trace_id.get_or_insert(choice);
    Ok(None)
}

/// Ranks the candidate trace ids at the start of `input`, without consuming it. Returns `None` if
/// `format` or a conventional field name already determines the traces.
fn rank_trace_ids(
    format: &str,
    input: &mut Input<'_>,
    sink: &Sink<'_>,
) -> Result<Option<Ranking>, Error> {
    Ok(match format {
        RAW_LOG => Some(rank_log_patterns(input.peek_lines(SAMPLE_BYTES)?)),
        "csv" => csv::rank_trace_ids(input.peek_lines(SAMPLE_BYTES)?, &sink.options),
        "jsonl" => jsonl::rank_trace_ids(input.peek_lines(SAMPLE_BYTES)?, sink),
        _ => None,
    })
}
