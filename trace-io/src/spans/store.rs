//! Holds spans until the input ends, since a span's name depends on the number of services, and its
//! position on a parent that may be in a later file.

use std::borrow::Cow;

use automata_core::{Alphabet, Origin, ServiceNaming, Symbol};

use super::order::{Span, SpanHeader, order_spans};
use crate::Error;

#[derive(Clone, Copy)]
struct StoredEvent {
    trace: Symbol,
    service: Symbol,
    name: Symbol,
    file: u32,
    line: u64,
}

#[derive(Default)]
pub(crate) struct SpanStore {
    /// `None` until the model or the input has determined it.
    pub(crate) service_naming: Option<ServiceNaming>,
    trace_ids: Alphabet,
    services: Alphabet,
    names: Alphabet,
    spans: Vec<Span<StoredEvent>>,
}

/// `name`, prefixed with `service` unless that is empty or implied by `naming`.
pub(crate) fn qualify_name<'a>(
    name: &'a str,
    service: &str,
    naming: &ServiceNaming,
) -> Cow<'a, str> {
    match naming {
        ServiceNaming::Implied(implied) if implied == service => name.into(),
        _ if service.is_empty() => name.into(),
        _ => [service, name].join("+").into(),
    }
}

impl SpanStore {
    pub(crate) fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub(crate) fn add_span(
        &mut self,
        trace: &str,
        service: &str,
        name: &str,
        origin: Origin,
        header: SpanHeader,
    ) {
        let payload = StoredEvent {
            trace: self.trace_ids.intern_name(trace),
            service: self.services.intern_name(service),
            name: self.names.intern_name(name),
            file: origin.file,
            line: origin.line,
        };
        self.spans.push(Span { header, payload });
    }

    /// A counting sort. Returns the indices of the spans, and the end of each trace among them.
    fn sort_by_trace(&self) -> (Vec<u32>, Vec<usize>) {
        let mut offsets = vec![0; self.trace_ids.len()];
        let traces = (self.spans.iter()).map(|span| span.payload.trace.as_index());
        traces.clone().for_each(|trace| offsets[trace] += 1);
        let mut total = 0;
        for offset in &mut offsets {
            total += std::mem::replace(offset, total);
        }
        let mut indices = vec![0; total];
        for (index, trace) in (0..).zip(traces) {
            indices[offsets[trace]] = index;
            offsets[trace] += 1;
        }
        (indices, offsets)
    }

    /// Calls `visit` with the trace id, event name, origin and header of each span, trace by
    /// trace. Returns the service naming that was used.
    pub(crate) fn drain_spans(
        self,
        keeps_order: bool,
        mut visit: impl FnMut(&str, &str, Origin, SpanHeader) -> Result<(), Error>,
    ) -> Result<ServiceNaming, Error> {
        let (indices, ends) = self.sort_by_trace();
        let mut services = self.services.iter_names().filter(|name| !name.is_empty());
        let naming =
            (self.service_naming).unwrap_or_else(|| match (services.next(), services.next()) {
                (_, Some(_)) => ServiceNaming::Named,
                (service, None) => ServiceNaming::Implied(service.unwrap_or_default().to_owned()),
            });
        let (mut spans, mut start) = (Vec::new(), 0);
        for (trace_id, end) in self.trace_ids.iter_names().zip(ends) {
            spans.clear();
            spans.extend(
                indices[start..end]
                    .iter()
                    .map(|&index| self.spans[index as usize]),
            );
            start = end;
            let mut order = order_spans(&spans, |event| (event.service, event.name));
            if keeps_order {
                order.sort_unstable();
            }
            for Span { header, payload } in order.into_iter().map(|index| &spans[index]) {
                let service = self.services.get_name(payload.service);
                let name = qualify_name(self.names.get_name(payload.name), service, &naming);
                let (file, line) = (payload.file, payload.line);
                visit(trace_id, &name, Origin { file, line }, *header)?;
            }
        }
        Ok(naming)
    }
}
