//! Computes the positions of a drawing's nodes and edges.

mod engine;
mod geometry;
mod grid;
mod loops;

pub(crate) use geometry::{Direction, EdgeRoute, Layout, Point, Viewport};

use crate::drawing::Drawing;
use crate::error::Error;

/// The maximum number of routed edges. More take many seconds to route and are unreadable.
pub(crate) const MAX_ROUTED_EDGES: usize = 300;

/// Drawings with more edges are laid out only top to bottom, since neither direction fits a screen.
const MAX_EDGES_FOR_BOTH_DIRECTIONS: usize = 120;

/// The minimum zoom factor at which text is readable when a diagram is fitted to the viewport.
pub(crate) const MIN_READABLE_SCALE: f64 = 0.8;

/// The factor by which the fit scale must grow for consecutive frames to change direction.
const MIN_ROTATION_GAIN: f64 = 1.4;

impl Layout {
    /// Lays out `drawing` in the direction that fits `viewport` better. Fails without the layout
    /// engine.
    pub(crate) fn compute_best(drawing: &Drawing, viewport: Viewport) -> Result<Self, Error> {
        let down = Self::compute_in_direction(drawing, Direction::Down)?;
        if drawing.edges.len() > MAX_EDGES_FOR_BOTH_DIRECTIONS {
            return Ok(down);
        }
        let right = Self::compute_in_direction(drawing, Direction::Right)?;
        Ok(
            if right.compute_fit_scale(viewport) >= down.compute_fit_scale(viewport) {
                right
            } else {
                down
            },
        )
    }

    /// Lays out `drawing` in the direction of `other`, so that consecutive frames are consistent,
    /// unless that is unreadably small and the other direction is `MIN_ROTATION_GAIN` times larger.
    pub(crate) fn compute_consistent_with(
        drawing: &Drawing,
        other: &Self,
        viewport: Viewport,
    ) -> Result<Self, Error> {
        let same_direction = Self::compute_in_direction(drawing, other.direction)?;
        if same_direction.compute_fit_scale(viewport) >= MIN_READABLE_SCALE {
            return Ok(same_direction);
        }
        let best = Self::compute_best(drawing, viewport)?;
        Ok(
            if best.compute_fit_scale(viewport)
                > MIN_ROTATION_GAIN * same_direction.compute_fit_scale(viewport)
            {
                best
            } else {
                same_direction
            },
        )
    }

    fn compute_in_direction(drawing: &Drawing, direction: Direction) -> Result<Self, Error> {
        if drawing.edges.is_empty() {
            return Ok(grid::compute_layout(drawing));
        }
        engine::compute_layout(drawing, direction)
    }
}
