//! Writes a drawing as a Mermaid flowchart.

use std::fmt::{self, Display, Formatter, Write};

use automata_core::text::escape_control_chars;

use crate::drawing::{Drawing, StyleClass, TextLine};
use crate::text;

const NOTE_WIDTH: f64 = 420.0;

/// Lines are already wrapped, so Mermaid's wrapping width is set high enough not to wrap them
/// again.
const PREAMBLE: &str = r#"flowchart TB
  %%{init: {"flowchart": {"wrappingWidth": 600}}}%%
  start(( )) --> n0
  style start fill:#555,stroke:none
"#;

pub(crate) fn render_document(drawing: &Drawing) -> String {
    let mut out = String::new();
    let _ = write_flowchart(&mut out, drawing);
    out
}

fn write_flowchart(out: &mut String, drawing: &Drawing) -> fmt::Result {
    out.push_str(PREAMBLE);
    for (index, node) in drawing.nodes.iter().enumerate() {
        let (open, close) = match (node.accepting, node.is_round()) {
            (true, _) => ("(((", ")))"),
            (false, true) => ("((", "))"),
            (false, false) => ("(", ")"),
        };
        let name = format!("{} {}", node.name, node.format_hidden_count());
        let lines = match node.is_block() {
            true => node.lines.iter().flat_map(expand_block_row).collect(),
            false => [&[TextLine::from_primary(name.trim_end())], &node.lines[..]].concat(),
        };
        writeln!(out, "  n{index}{open}{}{close}", EscapedLabel(&lines))?;
    }
    for edge in &drawing.edges {
        let arrow = if edge.classes.contains(&StyleClass::Removed) {
            "-.->"
        } else {
            "-->"
        };
        writeln!(
            out,
            "  n{} {arrow}|{}| n{}",
            edge.from,
            EscapedLabel(&edge.lines),
            edge.to
        )?;
    }
    for (index, edge) in drawing
        .edges
        .iter()
        .enumerate()
        .filter(|(_, edge)| edge.weight > 0.0)
    {
        // Link 0 is the edge into the start state.
        writeln!(
            out,
            "  linkStyle {} stroke-width:{:.1}px",
            index + 1,
            edge.compute_stroke_width()
        )?;
    }
    let notes = [&drawing.title].into_iter().chain(&drawing.notes);
    let notes: Vec<TextLine> = notes
        .flat_map(|note| text::wrap_text(note, NOTE_WIDTH))
        .map(TextLine::from_primary)
        .collect();
    writeln!(
        out,
        "  notes[{}]\n  style notes fill:none,stroke:none",
        EscapedLabel(&notes)
    )
}

/// Returns a row of a block, preceded by the name of the state that it starts, if any.
fn expand_block_row(line: &TextLine) -> impl Iterator<Item = TextLine> {
    let heading = line.state.as_ref().map(|marker| {
        let verdict = if marker.accepting { " (accepting)" } else { "" };
        let hidden_count = marker.format_hidden_count();
        TextLine::from_primary(format!("{}{hidden_count}{verdict}:", marker.name))
    });
    heading.into_iter().chain([line.clone()])
}

/// A quoted label with markup escaped. Mermaid would otherwise interpret HTML, Markdown, maths and
/// icons.
struct EscapedLabel<'a>(&'a [TextLine]);

impl Display for EscapedLabel<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for (row, line) in self.0.iter().enumerate() {
            if row > 0 {
                f.write_str("<br>")?;
            }
            write_line(
                f,
                &escape_control_chars(&format!("{}{}", line.primary, line.secondary)),
            )?;
        }
        f.write_char('"')
    }
}

/// Writes punctuation as character codes, except where it cannot be parsed as markup.
fn write_line(f: &mut Formatter<'_>, line: &str) -> fmt::Result {
    let (mut in_word, mut only_digits) = (false, true);
    let line = line.trim_start();
    for (offset, character) in line.char_indices() {
        // Mermaid's lexer reads any line that contains `direction LR` as a statement, even in quotes.
        let follows_keyword = character.is_whitespace() && line[..offset].ends_with("direction");
        let continues_word = in_word && "_+-=!;".contains(character);
        // After a leading number these would start a list.
        let is_safe = ",/(?'".contains(character) || (!only_digits && ".)".contains(character));
        if follows_keyword || character.is_ascii_punctuation() && !continues_word && !is_safe {
            write!(f, "#{};", u32::from(character))?;
        } else {
            f.write_char(character)?;
        }
        in_word = continues_word || character.is_alphanumeric();
        only_digits &= character.is_ascii_digit();
    }
    Ok(())
}
