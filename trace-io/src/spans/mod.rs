//! Stores and orders the spans of distributed traces.

mod ids;
mod order;
mod reorder;
mod store;

pub(crate) use ids::{normalize_trace_id, parse_span_id};
pub(crate) use order::{SpanHeader, SpanRole};
pub(crate) use reorder::ReorderBuffer;
pub(crate) use store::{SpanStore, qualify_name};
