//! Selects the most detailed drawing of a graph that is readable on a laptop screen.

use crate::drawing::Drawing;
use crate::error::Error;
use crate::graph::{self, DetailLevel, DiagramStyle, Highlight, RankedGraph};
use crate::layout::{Layout, MAX_ROUTED_EDGES, MIN_READABLE_SCALE, Viewport};

/// Labels wrap at the first of these widths, in pixels, at which the diagram fits the viewport.
pub(super) const WIDE_LABEL_WIDTH: f64 = 420.0;
pub(super) const NARROW_LABEL_WIDTH: f64 = 230.0;

/// Up to this many edges are drawn regardless of their counts. Above it, only the edges that cover
/// the fraction `MIN_STEP_COVERAGE` of all steps are drawn.
const MAX_UNFILTERED_EDGES: usize = 24;
const MIN_STEP_COVERAGE: f64 = 0.99;
const MAX_CLOSE_UP_EDGES: usize = 16;

/// A machine within this edge limit is drawn completely if it fits the viewport.
const FULL_DETAIL: DetailLevel = DetailLevel::new(40, 12);

/// The levels tried next, in order, until one fits the viewport.
const REDUCED_DETAIL_LEVELS: [DetailLevel; 7] = [
    DetailLevel::new(30, 4),
    DetailLevel::new(26, 0),
    DetailLevel::new(23, 0),
    DetailLevel::new(20, 0),
    DetailLevel::new(17, 0),
    DetailLevel::new(14, 0),
    DetailLevel::new(11, 0),
];
const MIN_DETAIL: DetailLevel = DetailLevel::new(8, 0);

impl RankedGraph {
    /// Builds a drawing for a renderer that computes its own layout.
    pub(crate) fn build_drawing(&self, highlight: &Highlight) -> Drawing {
        let full_detail = self
            .iter_detail_levels(highlight)
            .next()
            .filter(|&detail| detail == FULL_DETAIL);
        let detail = full_detail
            .or_else(|| self.iter_detail_levels(highlight).nth(1))
            .unwrap_or(MIN_DETAIL);
        graph::build_drawing(self, self.style, detail, NARROW_LABEL_WIDTH, highlight).0
    }

    /// Lays out the most detailed drawing that fits `viewport` after `decorate` has been applied to
    /// it.
    pub(crate) fn lay_out_drawing(
        &self,
        viewport: Viewport,
        highlight: &Highlight,
        decorate: impl Fn(&mut Drawing),
    ) -> Result<(Drawing, Layout), Error> {
        let has_too_many_edges =
            self.style == DiagramStyle::Complete && self.bundles.len() > MAX_ROUTED_EDGES;
        let style = if has_too_many_edges {
            DiagramStyle::Listing
        } else {
            self.style
        };
        let lay_out = |detail, label_width| {
            let (mut drawing, _) =
                graph::build_drawing(self, style, detail, label_width, highlight);
            decorate(&mut drawing);
            Layout::compute_best(&drawing, viewport).map(|layout| (drawing, layout))
        };
        if style == DiagramStyle::Summary {
            for detail in self.iter_detail_levels(highlight) {
                for label_width in [WIDE_LABEL_WIDTH, NARROW_LABEL_WIDTH] {
                    let (drawing, layout) = lay_out(detail, label_width)?;
                    if layout.compute_fit_scale(viewport) >= MIN_READABLE_SCALE {
                        return Ok((drawing, layout));
                    }
                }
            }
        }
        lay_out(MIN_DETAIL, NARROW_LABEL_WIDTH)
    }

    /// Iterates over the applicable detail levels, the most detailed first.
    pub(super) fn iter_detail_levels(
        &self,
        highlight: &Highlight,
    ) -> impl Iterator<Item = DetailLevel> {
        let edge_limit = self.count_frequent_edges().min(if highlight.is_close_up {
            MAX_CLOSE_UP_EDGES
        } else {
            usize::MAX
        });
        let full_detail =
            (self.bundles.len() <= edge_limit.min(FULL_DETAIL.max_edges)).then_some(FULL_DETAIL);
        let mut reduced = REDUCED_DETAIL_LEVELS
            .map(
                |DetailLevel {
                     max_edges,
                     max_label_rows,
                 }| DetailLevel {
                    max_edges: max_edges.min(edge_limit),
                    max_label_rows,
                },
            )
            .to_vec();
        reduced.dedup();
        full_detail.into_iter().chain(reduced)
    }

    /// Returns the number of edges that precede the low-count ones, which would obscure the main
    /// paths.
    fn count_frequent_edges(&self) -> usize {
        if !self.graph.has_counts || self.bundles.len() <= MAX_UNFILTERED_EDGES {
            return self.bundles.len();
        }
        let counts = || self.bundles.iter().map(|bundle| bundle.count as f64);
        let mut remaining_steps = MIN_STEP_COVERAGE * counts().sum::<f64>();
        let is_needed = |&count: &f64| {
            remaining_steps -= count;
            remaining_steps + count > 0.0
        };
        counts()
            .take_while(is_needed)
            .count()
            .max(MAX_UNFILTERED_EDGES * 3 / 4)
    }
}
