//! Standard output for results, and standard error for everything else.

use std::io::{self, Write};

use anyhow::{Context, Result};
use automata_core::text::{escape_control_chars, is_display_control};

/// Writes `text` to standard output. A broken pipe is ignored, so the command still returns its own
/// exit code.
pub(crate) fn print_text(text: &str) -> Result<()> {
    write_stdout(|out| out.write_all(text.as_bytes()))
}

/// Writes the `--json` summary object to standard output.
pub(crate) fn print_json(summary: &impl serde::Serialize) -> Result<()> {
    write_stdout(|out| write_json(out, summary))
}

/// Writes JSON on one line, also escaping the control characters that JSON permits unescaped.
pub(crate) fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    struct TerminalSafeFormatter;

    impl serde_json::ser::Formatter for TerminalSafeFormatter {
        fn write_string_fragment<W: Write + ?Sized>(
            &mut self,
            out: &mut W,
            text: &str,
        ) -> io::Result<()> {
            if !text.contains(is_display_control) {
                return out.write_all(text.as_bytes());
            }
            text.chars().try_for_each(|c| match is_display_control(c) {
                true => write!(out, "\\u{:04x}", u32::from(c)),
                false => write!(out, "{c}"),
            })
        }
    }

    value.serialize(&mut serde_json::Serializer::with_formatter(
        &mut *out,
        TerminalSafeFormatter,
    ))?;
    writeln!(out)
}

/// Like [`print_text`], but streams output that is too long to build as one string.
pub(crate) fn write_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Writes a diagnostic to standard error. Control characters are escaped, line by line.
pub(crate) fn print_note(message: &str) {
    let mut err = io::stderr().lock();
    for line in message.split('\n') {
        // A failure to write to standard error cannot be reported.
        let _ = writeln!(err, "{}", escape_control_chars(line));
    }
}

/// Writes a warning to standard error.
pub(crate) fn print_warning(message: &str) {
    print_note(&format!("warning: {message}"));
}

/// Whether `error` is a broken pipe on standard output.
pub(crate) fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let io_error = error
        .chain()
        .next()
        .and_then(|e| e.downcast_ref::<io::Error>());
    io_error.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
