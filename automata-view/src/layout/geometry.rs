//! The positions of a drawing's nodes and edges.

use crate::drawing::Size;

/// The target display area: the part of a laptop screen available to a diagram.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Viewport {
    FullWindow,
    BesidePanel,
    BesideWidePanel,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Point {
    pub x: f64,
    pub y: f64,
}

/// The path of an edge.
#[derive(Clone, Debug)]
pub(crate) struct EdgeRoute {
    /// Bézier splines in order; the label covers the gap between them.
    pub splines: Vec<Vec<Point>>,
    pub tip: Point,
    pub label: Point,
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// The top left corner.
    pub(crate) origin: Point,
    pub(crate) size: Size,
    pub(crate) centres: Vec<Point>,
    pub(crate) routes: Vec<EdgeRoute>,
    pub(crate) direction: Direction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Down,
    Right,
}

impl Layout {
    /// Returns the zoom factor at which the diagram exactly fits `viewport`.
    pub(crate) fn compute_fit_scale(&self, viewport: Viewport) -> f64 {
        let (width, height) = match viewport {
            Viewport::FullWindow => (1400.0, 800.0),
            Viewport::BesidePanel => (1100.0, 720.0),
            Viewport::BesideWidePanel => (880.0, 640.0),
        };
        (width / self.size.width).min(height / self.size.height)
    }
}
