//! Writes a drawing as SVG.

use std::fmt::{self, Write};

use super::svg_block::write_block;
use super::svg_elements::{ASCENT, CssClasses, write_box, write_lines, write_tooltip};
use crate::drawing::{
    BLOCK_PADDING, BLOCK_ROW_HEIGHT, Drawing, Edge, LINE_HEIGHT, Node, Size, StyleClass,
};
use crate::layout::{Direction, EdgeRoute, Layout, Point};
use crate::text::{self, Escaped};

/// The stylesheet of every diagram. An SVG file embeds its own copy; a page has one for all its
/// diagrams.
pub(crate) const STYLE: &str = include_str!("../../assets/picture.css");

/// The margin around the graph, in pixels. It also contains the arrow into the start state.
const MARGIN: f64 = 28.0;
const TITLE_HEIGHT: f64 = 22.0;
const MIN_FILE_WIDTH: f64 = 700.0;

/// Renders a standalone SVG document, with the title above the graph and the notes below it.
pub(crate) fn render_document(drawing: &Drawing, layout: &Layout) -> String {
    let graph_size = layout.size;
    let content_width = graph_size
        .width
        .max(MIN_FILE_WIDTH)
        .max(text::measure_width(&drawing.title) * 1.3);
    let notes: Vec<&str> = drawing
        .notes
        .iter()
        .flat_map(|note| text::wrap_text(note, content_width))
        .collect();
    let notes_top = TITLE_HEIGHT + graph_size.height + 2.0 * MARGIN - 8.0;
    let size = Size {
        width: content_width + 2.0 * MARGIN,
        height: notes_top + LINE_HEIGHT * notes.len() as f64 + 12.0,
    };
    let title = Escaped(&drawing.title);

    let mut out = format_opening_tag(size, r#" xmlns="http://www.w3.org/2000/svg" role="img""#);
    let _ = write!(
        out,
        "<title>{title}</title>\n<style>\n{STYLE}</style>\n\
         <rect class=\"paper\" width=\"100%\" height=\"100%\"/>\n\
         <text class=\"heading\" x=\"{MARGIN}\" y=\"{TITLE_HEIGHT}\">{title}</text>\n"
    );
    let origin = Point {
        x: (size.width - graph_size.width) / 2.0,
        y: TITLE_HEIGHT + MARGIN,
    };
    let _ = write_graph(&mut out, drawing, layout, origin);
    for (row, note) in notes.into_iter().enumerate() {
        let y = notes_top + LINE_HEIGHT * row as f64 + ASCENT;
        let _ = writeln!(
            out,
            r#"<text class="note" x="{MARGIN}" y="{y:.0}">{}</text>"#,
            Escaped(note)
        );
    }
    out + "</svg>\n"
}

/// Renders only the graph, as an inline element of a page.
pub(crate) fn render_element(drawing: &Drawing, layout: &Layout) -> String {
    let Size { width, height } = layout.size;
    let size = Size {
        width: width + 2.0 * MARGIN,
        height: height + 2.0 * MARGIN,
    };
    let label = format!(r#" role="group" aria-label="{}""#, Escaped(&drawing.title));
    let mut out = format_opening_tag(size, &label);
    let _ = write_graph(
        &mut out,
        drawing,
        layout,
        Point {
            x: MARGIN,
            y: MARGIN,
        },
    );
    out + "</svg>"
}

fn format_opening_tag(Size { width, height }: Size, attributes: &str) -> String {
    format!(
        "<svg{attributes} class=\"machine\" width=\"{width:.0}\" height=\"{height:.0}\" \
         viewBox=\"0 0 {width:.0} {height:.0}\">\n"
    )
}

fn write_graph(out: &mut String, drawing: &Drawing, layout: &Layout, origin: Point) -> fmt::Result {
    let origin = origin.translate_by(layout.origin, -1.0);
    writeln!(
        out,
        r#"<g transform="translate({origin})" xml:space="preserve">"#
    )?;
    for (node, &centre) in drawing.nodes.iter().zip(&layout.centres) {
        match node.is_block() {
            true => write_block(out, node, centre)?,
            false => write_node(out, node, centre)?,
        }
    }
    if let (Some(start), Some(&centre)) = (drawing.nodes.first(), layout.centres.first()) {
        let size = start.compute_size();
        let (mut centre, mut direction) = (centre, layout.direction);
        if start.is_block() {
            // The arrow points at the first row, which holds the start state.
            centre.y -= (size.height - BLOCK_ROW_HEIGHT) / 2.0 - BLOCK_PADDING;
            direction = Direction::Right;
        }
        write_start_arrow(out, size, centre, direction)?;
    }
    // Edges are drawn over the states' highlights, and under all labels so that none crosses text.
    let edges = || drawing.edges.iter().zip(&layout.routes).rev();
    for (edge, route) in edges() {
        write_edge_opening_tag(out, "edge", edge, drawing)?;
        write_arrow(out, route, edge.compute_stroke_width())?;
        writeln!(out, "</g>")?;
    }
    for (edge, route) in edges() {
        write_edge_opening_tag(out, "label", edge, drawing)?;
        write_label(out, edge, route.label)?;
        writeln!(out, "</g>")?;
    }

    writeln!(out, "</g>")
}

fn write_start_arrow(
    out: &mut String,
    size: Size,
    centre: Point,
    direction: Direction,
) -> fmt::Result {
    let point_before_node = |distance: f64| match direction {
        Direction::Down => Point {
            y: centre.y - size.height / 2.0 - distance,
            ..centre
        },
        Direction::Right => Point {
            x: centre.x - size.width / 2.0 - distance,
            ..centre
        },
    };
    let (dot, arrowhead_base) = (point_before_node(20.0), point_before_node(9.0));
    write!(
        out,
        r#"<g class="start"><circle cx="{:.1}" cy="{:.1}" r="3.5"/>"#,
        dot.x, dot.y
    )?;
    write!(out, r#"<path d="M{dot}L{arrowhead_base}"/>"#)?;
    write_arrowhead(out, arrowhead_base, point_before_node(1.0), 1.5)?;
    writeln!(out, "</g>")
}

fn write_edge_opening_tag(
    out: &mut String,
    class: &str,
    edge: &Edge,
    drawing: &Drawing,
) -> fmt::Result {
    let (from, to) = (edge.lines.first().and_then(|line| line.endpoints))
        .unwrap_or((drawing.nodes[edge.from].id, drawing.nodes[edge.to].id));
    write!(
        out,
        r#"<g class="{class}{}" data-from="{from}" data-to="{to}">"#,
        CssClasses(&edge.classes)
    )
}

fn write_arrow(out: &mut String, route: &EdgeRoute, width: f64) -> fmt::Result {
    write!(out, r#"<path stroke-width="{width:.1}" d=""#)?;
    let mut arrowhead_base = route.tip;
    for (index, spline) in route.splines.iter().enumerate() {
        if index > 0 {
            write!(out, "L{}", route.label)?;
        }
        for (position, &point) in spline.iter().enumerate() {
            let command = match (index, position) {
                (0, 0) => 'M',
                (_, 0) => 'L',
                (_, 1) => 'C',
                _ => ' ',
            };
            write!(out, "{command}{point}")?;
            arrowhead_base = point;
        }
    }
    write!(out, r#""/>"#)?;
    write_arrowhead(out, arrowhead_base, route.tip, width)
}

fn write_arrowhead(
    out: &mut String,
    arrowhead_base: Point,
    tip: Point,
    stroke: f64,
) -> fmt::Result {
    let (dx, dy) = (tip.x - arrowhead_base.x, tip.y - arrowhead_base.y);
    let spread = (3.0 + 0.7 * stroke) / (dx * dx + dy * dy).sqrt().max(1.0);
    let base_corner = |side: f64| Point {
        x: arrowhead_base.x - dy * spread * side,
        y: arrowhead_base.y + dx * spread * side,
    };
    write!(
        out,
        r#"<polygon points="{tip} {} {}"/>"#,
        base_corner(1.0),
        base_corner(-1.0)
    )
}

fn write_label(out: &mut String, edge: &Edge, centre: Point) -> fmt::Result {
    let size = edge.compute_label_size();
    write_tooltip(out, &edge.tooltip)?;
    write_box(out, "plate", centre, size, 4.0)?;
    write_lines(
        out,
        &edge.lines,
        Point {
            y: centre.y - size.height / 2.0 + 2.0,
            ..centre
        },
    )
}

fn write_node(out: &mut String, node: &Node, centre: Point) -> fmt::Result {
    let size = node.compute_size();
    let radius = match node.lines.is_empty() {
        _ if node.classes.contains(&StyleClass::Red) => 0.0,
        true => size.height / 2.0,
        false => 8.0,
    };
    write!(
        out,
        r#"<g class="state{}" data-state="{}">"#,
        CssClasses(&node.classes),
        node.id
    )?;
    write_tooltip(out, &node.tooltip)?;
    let expand_size = |padding: f64| Size {
        width: size.width + 2.0 * padding,
        height: size.height + 2.0 * padding,
    };
    write_box(out, "halo", centre, expand_size(6.0), radius + 6.0)?;
    write_box(out, "body", centre, size, radius)?;
    if node.accepting {
        write_box(
            out,
            "ring",
            centre,
            expand_size(-3.5),
            (radius - 3.5).max(0.0),
        )?;
    }
    if node.classes.contains(&StyleClass::Rejecting) {
        let origin = Point {
            x: centre.x + size.width / 2.0 - 4.0,
            y: centre.y - size.height / 2.0 + 2.0,
        };
        write_box(
            out,
            "plate",
            origin,
            Size {
                width: 16.0,
                height: 16.0,
            },
            8.0,
        )?;
        write!(
            out,
            r#"<text class="badge" x="{:.1}" y="{:.1}">✕</text>"#,
            origin.x,
            origin.y + 4.5
        )?;
    }
    let top = centre.y - LINE_HEIGHT * (node.lines.len() + 1) as f64 / 2.0;
    write_name(
        out,
        node,
        Point {
            y: top + ASCENT,
            ..centre
        },
    )?;
    let left = centre.x - Size::from_lines(&node.lines).width / 2.0;
    write_lines(
        out,
        &node.lines,
        Point {
            x: left,
            y: top + LINE_HEIGHT,
        },
    )?;
    writeln!(out, "</g>")
}

/// The hidden-transition count is written beside the name of a node that has text lines, and under
/// the name of any other.
fn write_name(out: &mut String, node: &Node, Point { x, y }: Point) -> fmt::Result {
    let (name, hidden_count_text) = (Escaped(&node.name), node.format_hidden_count());
    let mut write_text = |y: f64, content: fmt::Arguments| {
        write!(
            out,
            r#"<text class="name" x="{x:.1}" y="{y:.1}">{content}</text>"#
        )
    };
    if hidden_count_text.is_empty() {
        write_text(y, format_args!("{name}"))
    } else if node.lines.is_empty() {
        write_text(y - 6.0, format_args!("{name}"))?;
        write_text(y + 8.0, format_args!("<tspan>{hidden_count_text}</tspan>"))
    } else {
        write_text(y, format_args!("{name}<tspan> {hidden_count_text}</tspan>"))
    }
}
