//! Writes traces as JSON Lines or Abbadingo, both of which can be read back.

use std::io::{self, Write};

use automata_core::text::quote_name;
use automata_core::{Alphabet, Label, Names, Symbol, Trace};

/// Writes a trace as one line of JSON, such as
/// `{"id": "k1", "label": true, "events": ["open", "pay"]}`.
///
/// A trace with outputs has `inputs` and `outputs` instead of `events`, and one with a count other
/// than 1 has a `count`.
///
/// # Errors
/// Any I/O error of `out`.
pub fn write_json_line(out: &mut impl Write, trace: Trace<'_>, names: &Names) -> io::Result<()> {
    out.write_all(b"{")?;
    if let Some(id) = trace.id {
        out.write_all(b"\"id\": ")?;
        serde_json::to_writer(&mut *out, id)?;
        out.write_all(b", ")?;
    }
    out.write_all(b"\"label\": ")?;
    serde_json::to_writer(&mut *out, &trace.label.to_bool())?;
    if trace.count != 1 {
        write!(out, ", \"count\": {}", trace.count)?;
    }
    if trace.outputs.is_empty() {
        write_list(out, "events", trace.events, &names.events)?;
    } else {
        write_list(out, "inputs", trace.events, &names.events)?;
        write_list(out, "outputs", trace.outputs, &names.outputs)?;
    }
    out.write_all(b"}\n")
}

fn write_list(
    out: &mut impl Write,
    key: &str,
    list: &[Symbol],
    names: &Alphabet,
) -> io::Result<()> {
    write!(out, ", \"{key}\": [")?;
    for (index, &symbol) in list.iter().enumerate() {
        if index > 0 {
            out.write_all(b", ")?;
        }
        serde_json::to_writer(&mut *out, names.get_name(symbol))?;
    }
    out.write_all(b"]")
}

/// Writes traces as an Abbadingo file, each repeated `count` times.
///
/// # Errors
/// Any I/O error of `out`; and, before anything is written, [`io::ErrorKind::InvalidInput`] if
/// there are outputs, or a name that is empty or contains white space, since the format cannot
/// represent them.
pub fn write_abbadingo<'a>(
    out: &mut impl Write,
    traces: impl Iterator<Item = Trace<'a>> + Clone,
    names: &Names,
) -> io::Result<()> {
    let build_error = |description: String| {
        let message =
            format!("Abbadingo files cannot represent {description}; write .jsonl instead");
        Err(io::Error::new(io::ErrorKind::InvalidInput, message))
    };
    let is_invalid_name =
        |name: &&str| name.is_empty() || name.bytes().any(|byte| byte.is_ascii_whitespace());
    if let Some(name) = names.events.iter_names().find(is_invalid_name) {
        return build_error(format!(
            "the event {}, as spaces separate events there",
            quote_name(name)
        ));
    }
    if !names.outputs.is_empty() {
        return build_error("outputs".to_owned());
    }
    let trace_count = traces
        .clone()
        .map(|trace| trace.count)
        .fold(0, u64::saturating_add);
    writeln!(out, "{trace_count} {}", names.events.len())?;
    for trace in traces {
        let label = match trace.label {
            Label::Positive => "1",
            Label::Negative => "0",
            Label::Unknown => "-1",
        };
        for _ in 0..trace.count {
            write!(out, "{label} {}", trace.events.len())?;
            for &event in trace.events {
                out.write_all(b" ")?;
                out.write_all(names.events.get_name(event).as_bytes())?;
            }
            out.write_all(b"\n")?;
        }
    }
    Ok(())
}
