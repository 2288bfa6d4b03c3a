//! Selects the format of one source, and runs it.

use std::io::Read;

use super::Reader;
use crate::formats::arrow::{self, ARROW, PARQUET, get_options_format};
use crate::formats::{detect_trace_id, is_restartable};
use crate::options::{RAW_LOG, SourceOptions};
use crate::source::OpenSource;
use crate::source::decode::decode_stream;
use crate::source::encoding::find_encoding;
use crate::{Error, Input, Sink, SourceReport};

impl Reader<'_> {
    pub(super) fn read_content(
        &self,
        name: &str,
        content: OpenSource,
        on_progress: &dyn Fn(u64) -> Result<(), Error>,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        match content {
            OpenSource::Stream(stream) => self.read_source(name, stream, on_progress, sink),
            OpenSource::Parquet(file) => {
                self.start_source(name, PARQUET, sink);
                arrow::read_parquet_file(&file, on_progress, sink)
            }
            OpenSource::Batches(batches) => {
                self.start_source(name, ARROW, sink);
                arrow::read_record_batches(batches, on_progress, sink)
            }
        }
    }

    fn start_source(&self, name: &str, format: &str, sink: &mut Sink<'_>) {
        let options_format = get_options_format(format);
        let options = SourceOptions::new(&self.user_options, &self.saved_options, options_format);
        sink.start_source(name, options);
        sink.report.sources.push(SourceReport {
            file: name.to_owned(),
            format: format.to_owned(),
            fields: Vec::new(),
        });
    }

    pub(super) fn read_source(
        &self,
        name: &str,
        raw_stream: Box<dyn Read + '_>,
        on_progress: &dyn Fn(u64) -> Result<(), Error>,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        let encoding = self
            .user_options
            .encoding
            .as_ref()
            .or(self.saved_options.encoding.as_ref());
        let encoding = encoding.map(|label| find_encoding(label)).transpose()?;
        let naming = self
            .user_options
            .naming
            .or(self.saved_options.naming)
            .unwrap_or_default();
        let mut input = Input::new(
            decode_stream(raw_stream, encoding, naming)?,
            on_progress,
            sink.live,
        )?;
        let format = self.get_registry().select_format(
            name,
            input.get_head(),
            &self.user_options,
            &self.saved_options,
        )?;
        self.start_source(name, format.name(), sink);
        if input.is_blank() {
            sink.handle_empty_source();
            return Ok(());
        }
        if format.name() == RAW_LOG {
            sink.timestamp_parser.infer_log_layout(input.get_head());
        }
        // A model's traces must not be compared with traces that another field delimits.
        let detects_trace_id = sink.live.is_none() && self.saved_options.naming.is_none();
        let rejected_candidates = match detects_trace_id {
            true => detect_trace_id(format.name(), &mut input, sink)?,
            false => None,
        };
        if let Some(candidates) = rejected_candidates {
            return (format.read(&mut input, sink))
                .map_err(|error| candidates.append_candidates(error));
        }
        loop {
            let error = match format.read(&mut input, sink) {
                // Before the first event, an error more probably means a wrong format or option.
                Err(error) if sink.report.event_count > 0 && is_restartable(format.name()) => error,
                outcome => return outcome,
            };
            let line = sink.recover_from(error)?;
            for _ in input.get_line_number()..=line {
                input.next_line()?;
            }
        }
    }
}
