//! Scores as JSON Lines and CSV.

use std::io::{self, Write};

use super::ScoreReport;
use crate::text::escape_control_chars;

impl ScoreReport {
    /// Writes one JSON object for each trace, in input order.
    ///
    /// # Errors
    /// Any I/O error of `out`.
    pub fn write_json_lines(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut line = Vec::new();
        self.iter_rows().try_for_each(|row| {
            line.clear();
            serde_json::to_writer(&mut line, &row)?;
            line.push(b'\n');
            out.write_all(&line)
        })
    }

    /// Writes a header and one CSV row for each trace, in input order. Text that a spreadsheet would
    /// evaluate as a formula is prefixed with an apostrophe.
    ///
    /// # Errors
    /// Any I/O error of `out`.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "id,file,line,count,deviation,repair,log_probability")?;
        self.iter_rows().try_for_each(|row| {
            writeln!(
                out,
                "{},{},{},{},{},{},{}",
                format_text_cell(row.id.unwrap_or_default()),
                format_text_cell(row.file),
                row.line,
                row.count,
                row.deviation,
                format_text_cell(&row.format_repair(usize::MAX)),
                row.log_probability
            )
        })
    }
}

fn format_text_cell(text: &str) -> String {
    let text = escape_control_chars(text);
    let is_formula = text
        .trim_start()
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let prefix = if is_formula { "'" } else { "" };
    format!("\"{prefix}{}\"", text.replace('"', "\"\""))
}
