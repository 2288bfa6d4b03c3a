//! Selects the overview of a graph with counts, which is collapsed if it would omit too many steps.

use super::fitting::{NARROW_LABEL_WIDTH, WIDE_LABEL_WIDTH};
use crate::drawing::Drawing;
use crate::error::Error;
use crate::graph::{self, BlockLimits, DiagramStyle, Highlight, RankedGraph, StepRanking};
use crate::layout::{Layout, MIN_READABLE_SCALE, Viewport};

/// A drawing is not collapsed if its labels name this fraction of the steps.
const MIN_UNCOLLAPSED_STEP_FRACTION: f64 = 0.95;
/// The fractions of the steps that a collapsed drawing carries in preference, the highest first.
const PREFERRED_STEP_FRACTIONS: [f64; 3] = [1.0, 0.99, 0.95];
/// A preferred fraction is skipped if it needs more transitions than this.
const MAX_PREFERRED_TRANSITIONS: usize = 50;
/// The fraction of the steps that a drawing carries unless it needs over `MAX_LISTED_TRANSITIONS`.
const MIN_STEP_FRACTION: f64 = 0.9;
/// Approximately the number of short rows that a laptop screen holds.
const MAX_LISTED_TRANSITIONS: usize = 150;
/// The numbers of transitions that are tried if `MIN_STEP_FRACTION` needs too many.
const FALLBACK_TRANSITION_COUNTS: [usize; 2] = [70, 45];
/// The minimum zoom factor in a full window, which must also hold the title and the notes.
const MIN_DOCUMENT_SCALE: f64 = 0.97;

/// The limits that are tried, in order, for each selection of transitions.
const BLOCK_LIMITS: [BlockLimits; 5] = [
    BlockLimits {
        max_rows: 14,
        max_edges: 16,
    },
    BlockLimits {
        max_rows: 24,
        max_edges: 16,
    },
    BlockLimits {
        max_rows: 36,
        max_edges: 12,
    },
    BlockLimits {
        max_rows: 24,
        max_edges: 8,
    },
    BlockLimits {
        max_rows: 36,
        max_edges: 4,
    },
];
/// Blocks without edges are packed into a grid, which is the most compact layout.
const GRID_LIMITS: BlockLimits = BlockLimits {
    max_rows: 14,
    max_edges: 0,
};

impl RankedGraph {
    /// Builds the overview for a renderer that computes its own layout.
    pub(crate) fn build_overview_drawing(&self) -> Drawing {
        let Some(ranking) = self.rank_steps() else {
            return self.build_drawing(&Highlight::default());
        };
        let mut drawings = self.iter_uncollapsed_drawings(&ranking, &[NARROW_LABEL_WIDTH]);
        drawings.next().unwrap_or_else(|| {
            let selections = self.select_collapsed_transitions(&ranking);
            graph::build_collapsed_drawing(self, &ranking, &selections[0], BLOCK_LIMITS[0])
        })
    }

    /// Lays out the first overview that fits `viewport` after `decorate` has been applied to it,
    /// or else a grid of blocks.
    pub(crate) fn lay_out_overview(
        &self,
        viewport: Viewport,
        decorate: impl Fn(&mut Drawing),
    ) -> Result<(Drawing, Layout), Error> {
        let Some(ranking) = self.rank_steps() else {
            return self.lay_out_drawing(viewport, &Highlight::default(), decorate);
        };
        let lay_out = |mut drawing: Drawing| {
            decorate(&mut drawing);
            Layout::compute_best(&drawing, viewport).map(|layout| (drawing, layout))
        };
        let min_scale = match viewport {
            Viewport::FullWindow => MIN_DOCUMENT_SCALE,
            Viewport::BesidePanel | Viewport::BesideWidePanel => MIN_READABLE_SCALE,
        };
        let label_widths = [WIDE_LABEL_WIDTH, NARROW_LABEL_WIDTH];
        let uncollapsed = self.iter_uncollapsed_drawings(&ranking, &label_widths);
        let selections = self.select_collapsed_transitions(&ranking);
        let collapse = |selected: &[usize], limits| {
            graph::build_collapsed_drawing(self, &ranking, selected, limits)
        };
        let collapsed = (selections.iter()).flat_map(|selected| {
            BLOCK_LIMITS
                .into_iter()
                .map(move |limits| collapse(selected, limits))
        });
        let grids = selections
            .iter()
            .map(|selected| collapse(selected, GRID_LIMITS));
        for drawing in uncollapsed.chain(collapsed).chain(grids) {
            let (drawing, layout) = lay_out(drawing)?;
            if layout.compute_fit_scale(viewport) >= min_scale {
                return Ok((drawing, layout));
            }
        }
        lay_out(collapse(&selections[selections.len() - 1], GRID_LIMITS))
    }

    /// Returns `None` if the graph has no counts, or must be drawn completely.
    fn rank_steps(&self) -> Option<StepRanking> {
        (self.graph.has_counts && self.style == DiagramStyle::Summary)
            .then(|| StepRanking::new(&self.graph))
    }

    /// Iterates over the uncollapsed drawings that name enough steps and every frequent path, the
    /// most detailed first.
    fn iter_uncollapsed_drawings(
        &self,
        ranking: &StepRanking,
        label_widths: &[f64],
    ) -> impl Iterator<Item = Drawing> {
        let min_step_count = MIN_UNCOLLAPSED_STEP_FRACTION * self.graph.count_steps() as f64;
        let highlight = Highlight::default();
        let details: Vec<_> = self.iter_detail_levels(&highlight).collect();
        let parameters = (details.into_iter())
            .flat_map(move |detail| label_widths.iter().map(move |&width| (detail, width)));
        parameters.filter_map(move |(detail, width)| {
            let (drawing, named) =
                graph::build_drawing(self, self.style, detail, width, &highlight);
            let mut required = ranking.frequent_paths.iter().flatten();
            let has_enough_steps = self.graph.sum_counts(&named) as f64 >= min_step_count;
            (has_enough_steps && required.all(|index| named.contains(index))).then_some(drawing)
        })
    }

    /// Returns at least one selection of transitions for a collapsed drawing, the largest first.
    fn select_collapsed_transitions(&self, ranking: &StepRanking) -> Vec<Vec<usize>> {
        let mut selections: Vec<Vec<usize>> = (PREFERRED_STEP_FRACTIONS.into_iter())
            .map(|fraction| ranking.select_transitions(&self.graph, fraction))
            .filter(|selected| selected.len() <= MAX_PREFERRED_TRANSITIONS)
            .collect();
        let minimal_selection = ranking.select_transitions(&self.graph, MIN_STEP_FRACTION);
        if minimal_selection.len() <= MAX_LISTED_TRANSITIONS {
            selections.push(minimal_selection);
        } else {
            let limits = FALLBACK_TRANSITION_COUNTS.into_iter();
            selections.extend(limits.map(|limit| ranking.select_top_transitions(limit)));
        }
        selections.dedup();
        selections
    }
}
