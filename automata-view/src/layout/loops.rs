//! The shape and side of self-loops. The engine's own loops are too tight for a wide stroke.

use super::geometry::{EdgeRoute, Layout, Point};
use crate::drawing::{Drawing, Edge, Node, Size};

/// The sine and cosine of the angle between the direction of the label and each end of the loop.
const OPENING_ANGLE_SIN_COS: (f64, f64) = (0.6, 0.8);
const ARROWHEAD_LENGTH: f64 = 9.0;
const CONTROL_POINT_OFFSET: f64 = 10.0;
/// The maximum distance of each half of the loop from the label's centre, in pixels.
const MAX_SPREAD: f64 = 24.0;

/// Routes a self-loop from the node at `centre` through the label at `label`, and back.
pub(super) fn route_self_loop(node: &Node, centre: Point, edge: &Edge, label: Point) -> EdgeRoute {
    let (dx, dy) = (label.x - centre.x, label.y - centre.y);
    let distance = (dx * dx + dy * dy).sqrt().max(1.0);
    let direction = Point {
        x: dx / distance,
        y: dy / distance,
    };
    let normal = Point {
        x: -direction.y,
        y: direction.x,
    };
    let (size, label_size) = (node.compute_size(), edge.compute_label_size());
    let spread = (compute_distance_to_border(label_size, normal) - 3.0).min(MAX_SPREAD);

    let build_half = |side: f64, gap: f64| {
        let exit_direction = Point::default()
            .translate_by(direction, OPENING_ANGLE_SIN_COS.1)
            .translate_by(normal, side * OPENING_ANGLE_SIN_COS.0);
        let border_point = centre.translate_by(
            exit_direction,
            if node.is_round() {
                size.width / 2.0
            } else {
                compute_distance_to_border(size, exit_direction)
            },
        );
        let end = label
            .translate_by(
                direction,
                3.0 - compute_distance_to_border(label_size, direction),
            )
            .translate_by(normal, side * spread);
        let control_point = end
            .translate_by(direction, -CONTROL_POINT_OFFSET / 2.0)
            .translate_by(normal, side * CONTROL_POINT_OFFSET / 2.0);
        (
            border_point,
            vec![
                border_point.translate_by(exit_direction, gap),
                border_point.translate_by(exit_direction, gap + CONTROL_POINT_OFFSET),
                control_point,
                end,
            ],
        )
    };
    let (_, outward) = build_half(-1.0, 0.0);
    let (tip, mut inward) = build_half(1.0, ARROWHEAD_LENGTH);
    inward.reverse();
    EdgeRoute {
        splines: vec![outward, inward],
        tip,
        label,
    }
}

/// Moves the self-loop at `index` to the opposite side of its state if it has fewer crossings
/// there. The engine puts every loop on the same side, and routes edges through it.
pub(super) fn reposition_self_loop(drawing: &Drawing, layout: &mut Layout, index: usize) {
    let edge = &drawing.edges[index];
    let (node, centre) = (&drawing.nodes[edge.from], layout.centres[edge.from]);
    let label = layout.routes[index].label;
    let mirrored = Point {
        x: 2.0 * centre.x - label.x,
        y: 2.0 * centre.y - label.y,
    };
    let mirrored_route = route_self_loop(node, centre, edge, mirrored);

    let other_edges = || (0..drawing.edges.len()).filter(|&other| other != index);
    let labels = other_edges().map(|other| {
        BoundingBox::from_centre(
            layout.routes[other].label,
            drawing.edges[other].compute_label_size(),
        )
    });
    let states = (0..drawing.nodes.len())
        .filter(|&other| other != edge.from)
        .map(|other| {
            BoundingBox::from_centre(layout.centres[other], drawing.nodes[other].compute_size())
        });
    let bounds = |route: &EdgeRoute| {
        route.splines.iter().flatten().fold(
            BoundingBox::from_centre(route.label, edge.compute_label_size()),
            BoundingBox::expand_to,
        )
    };
    let count_crossings = |bounds: BoundingBox| {
        let points = other_edges().flat_map(|other| sample_route_points(&layout.routes[other]));
        points
            .filter(|&point| bounds.intersects(BoundingBox::from_centre(point, Size::default())))
            .count()
    };
    let is_blocked = labels
        .chain(states)
        .any(|other| other.intersects(bounds(&mirrored_route)))
        || count_crossings(BoundingBox::from_centre(
            mirrored,
            edge.compute_label_size(),
        )) > 0;
    if !is_blocked
        && count_crossings(bounds(&mirrored_route)) < count_crossings(bounds(&layout.routes[index]))
    {
        let BoundingBox {
            min: low,
            max: high,
        } = bounds(&mirrored_route);
        let bottom_right = Point {
            x: layout.origin.x + layout.size.width,
            y: layout.origin.y + layout.size.height,
        };
        let total_bounds = BoundingBox {
            min: layout.origin,
            max: bottom_right,
        }
        .expand_to(&low)
        .expand_to(&high);
        layout.origin = total_bounds.min;
        layout.size = Size {
            width: total_bounds.max.x - total_bounds.min.x,
            height: total_bounds.max.y - total_bounds.min.y,
        };
        layout.routes[index] = mirrored_route;
    }
}

/// Samples points along the control polygons of a route, which approximate its curves.
fn sample_route_points(route: &EdgeRoute) -> impl Iterator<Item = Point> {
    route
        .splines
        .iter()
        .flat_map(|spline| spline.windows(2))
        .flat_map(|pair| {
            let (from, direction) = (
                pair[0],
                Point {
                    x: pair[1].x - pair[0].x,
                    y: pair[1].y - pair[0].y,
                },
            );
            let sample_count = ((direction.x.abs() + direction.y.abs()) / CONTROL_POINT_OFFSET)
                .ceil()
                .max(1.0);
            (0..sample_count as u32)
                .map(move |step| from.translate_by(direction, f64::from(step) / sample_count))
        })
}

#[derive(Clone, Copy)]
struct BoundingBox {
    min: Point,
    max: Point,
}

impl BoundingBox {
    /// Creates the bounding box of `size` at `centre`, with 2 pixels of padding.
    fn from_centre(centre: Point, size: Size) -> Self {
        let half = Point {
            x: size.width / 2.0 + 2.0,
            y: size.height / 2.0 + 2.0,
        };
        Self {
            min: centre.translate_by(half, -1.0),
            max: centre.translate_by(half, 1.0),
        }
    }

    fn expand_to(self, point: &Point) -> Self {
        Self {
            min: Point {
                x: self.min.x.min(point.x),
                y: self.min.y.min(point.y),
            },
            max: Point {
                x: self.max.x.max(point.x),
                y: self.max.y.max(point.y),
            },
        }
    }

    fn intersects(self, other: Self) -> bool {
        self.min.x < other.max.x
            && other.min.x < self.max.x
            && self.min.y < other.max.y
            && other.min.y < self.max.y
    }
}

/// Returns the distance from the centre of a box to its border, along the unit vector `direction`.
fn compute_distance_to_border(size: Size, direction: Point) -> f64 {
    (size.width / 2.0 / direction.x.abs()).min(size.height / 2.0 / direction.y.abs())
}

impl Point {
    pub(crate) fn translate_by(self, direction: Point, distance: f64) -> Point {
        Point {
            x: self.x + direction.x * distance,
            y: self.y + direction.y * distance,
        }
    }
}
