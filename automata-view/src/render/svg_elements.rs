//! The SVG elements that states, blocks and labels share.

use std::fmt::{self, Display, Formatter, Write};

use crate::drawing::{LINE_HEIGHT, Size, StyleClass, TextLine};
use crate::layout::Point;
use crate::text::Escaped;

/// The distance from the top of a line of text to its baseline, in pixels.
pub(super) const ASCENT: f64 = 12.5;

pub(super) fn write_tooltip(out: &mut String, tooltip: &[String]) -> fmt::Result {
    if tooltip.is_empty() {
        return Ok(());
    }
    let lines: Vec<String> = tooltip
        .iter()
        .map(|line| Escaped(line).to_string())
        .collect();
    write!(out, "<title>{}</title>", lines.join("\n"))
}

pub(super) fn write_box(
    out: &mut String,
    class: &str,
    centre: Point,
    size: Size,
    radius: f64,
) -> fmt::Result {
    let Size { width, height } = size;
    let (x, y) = (centre.x - width / 2.0, centre.y - height / 2.0);
    write!(
        out,
        r#"<rect class="{class}" x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" rx="{radius:.1}"/>"#
    )
}

pub(super) fn write_lines(out: &mut String, lines: &[TextLine], top: Point) -> fmt::Result {
    for (row, line) in lines.iter().enumerate() {
        let y = top.y + LINE_HEIGHT * row as f64 + ASCENT;
        write!(out, r#"<text x="{:.1}" y="{y:.1}""#, top.x)?;
        if !line.classes.is_empty() {
            write!(out, r#" class="line{}""#, CssClasses(&line.classes))?;
        }
        write!(out, ">{}", Escaped(&line.primary))?;
        if !line.secondary.is_empty() {
            write!(out, "<tspan>{}</tspan>", Escaped(&line.secondary))?;
        }
        write!(out, "</text>")?;
    }
    Ok(())
}

pub(super) struct CssClasses<'a>(pub(super) &'a [StyleClass]);

impl Display for CssClasses<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|class| write!(f, " {}", class.get_css_class()))
    }
}

impl Display for Point {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1},{:.1}", self.x, self.y)
    }
}
