//! Lays out a drawing that has no edges: its nodes in rows, in reading order.

use super::geometry::{Direction, Layout, Point};
use crate::drawing::{Drawing, Node, Size};

const NODE_SPACING: f64 = 16.0;
const MIN_ROW_WIDTH: f64 = 1300.0;

pub(super) fn compute_layout(drawing: &Drawing) -> Layout {
    let sizes: Vec<Size> = drawing.nodes.iter().map(Node::compute_size).collect();
    let area: f64 = sizes
        .iter()
        .map(|size| (size.width + NODE_SPACING) * (size.height + NODE_SPACING))
        .sum();
    let row_width = area.sqrt().max(MIN_ROW_WIDTH);

    let mut total_size = Size::default();
    let mut corner = Point::default();
    let mut centres = Vec::with_capacity(sizes.len());
    for size in sizes {
        if corner.x > 0.0 && corner.x + size.width > row_width {
            corner = Point {
                x: 0.0,
                y: total_size.height + NODE_SPACING,
            };
        }
        centres.push(Point {
            x: corner.x + size.width / 2.0,
            y: corner.y + size.height / 2.0,
        });
        total_size.width = total_size.width.max(corner.x + size.width);
        total_size.height = total_size.height.max(corner.y + size.height);
        corner.x += size.width + NODE_SPACING;
    }
    Layout {
        origin: Point::default(),
        size: total_size,
        centres,
        routes: Vec::new(),
        direction: Direction::Right,
    }
}
