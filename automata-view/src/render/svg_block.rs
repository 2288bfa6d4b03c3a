//! Writes a block of a collapsed drawing as SVG.

use std::fmt::{self, Write};

use super::svg_elements::{write_box, write_lines, write_tooltip};
use crate::drawing::{BLOCK_PADDING, BLOCK_ROW_HEIGHT, LINE_HEIGHT, Node, Size, StateMarker};
use crate::layout::Point;
use crate::text::Escaped;

const MARKER_HEIGHT: f64 = BLOCK_ROW_HEIGHT - 2.0;

/// Writes a frame with a column of state markers, joined by a line, and the rows beside them.
pub(super) fn write_block(out: &mut String, node: &Node, centre: Point) -> fmt::Result {
    let (size, marker_width) = (node.compute_size(), node.compute_marker_width());
    let left = centre.x - size.width / 2.0 + BLOCK_PADDING;
    let get_marker_centre = |row: usize| Point {
        x: left + marker_width / 2.0,
        y: centre.y - size.height / 2.0 + BLOCK_PADDING + BLOCK_ROW_HEIGHT * (row as f64 + 0.5),
    };
    write!(out, r#"<g class="block">"#)?;
    write_box(out, "frame", centre, size, 8.0)?;
    let last_marker_row = node.lines.iter().rposition(|line| line.state.is_some());
    let [first, last] = [0, last_marker_row.unwrap_or(0)].map(get_marker_centre);
    writeln!(out, r#"<path d="M{first}L{last}"/>"#)?;
    let mut tooltip: &[String] = &[];
    for (row, line) in node.lines.iter().enumerate() {
        let marker_centre = get_marker_centre(row);
        if let Some(marker) = &line.state {
            write_marker(out, marker, marker_centre, marker_width)?;
            tooltip = &marker.tooltip;
        }
        let attributes = (line.endpoints)
            .map_or_default(|(from, to)| format!(r#" data-from="{from}" data-to="{to}""#));
        write!(out, r#"<g class="row"{attributes}>"#)?;
        write_tooltip(out, tooltip)?;
        let top = Point {
            x: left + marker_width + BLOCK_PADDING,
            y: marker_centre.y - LINE_HEIGHT / 2.0,
        };
        write_lines(out, std::slice::from_ref(line), top)?;
        writeln!(out, "</g>")?;
    }
    writeln!(out, "</g>")
}

fn write_marker(out: &mut String, marker: &StateMarker, centre: Point, width: f64) -> fmt::Result {
    write!(out, r#"<g class="state" data-state="{}">"#, marker.id)?;
    write_tooltip(out, &marker.tooltip)?;
    let ring = marker.accepting.then_some(("ring", -2.5));
    for (class, padding) in [("halo", 3.0), ("body", 0.0)].into_iter().chain(ring) {
        let size = Size {
            width: width + 2.0 * padding,
            height: MARKER_HEIGHT + 2.0 * padding,
        };
        write_box(out, class, centre, size, size.height / 2.0)?;
    }
    write!(
        out,
        r#"<text class="name" x="{:.1}" y="{:.1}">{}<tspan>{}</tspan></text></g>"#,
        centre.x,
        centre.y + 4.5,
        Escaped(&marker.name),
        marker.format_hidden_count()
    )
}
