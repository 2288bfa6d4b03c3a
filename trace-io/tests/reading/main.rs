//! Reading and writing traces, through the public interface.

mod abbadingo;
mod arrow;
mod cases;
mod common;
mod documents;
mod live;
mod log_outcomes;
mod log_records;
mod message_cache;
mod properties;
mod raw_logs;
mod records;
mod sources;
mod spans;
mod strace;
mod tables;
mod times;
mod trace_files;
mod trace_ids;
mod xes;
