//! Cache prefetching. A fold's loads depend on each other, so without it they miss one at a time.

use prefetch_index::prefetch_index;

use super::edges::ROWS_PER_BLOCK;
use super::hypothesis::{Hypothesis, Id, NO_EDGE};

impl Hypothesis {
    /// Prefetches a state and its incoming edge.
    #[inline(always)]
    pub(crate) fn prefetch_state(&self, state: Id) {
        prefetch_index(&self.nodes, state as usize);
        prefetch_optional_entry(&self.branches, state);
        prefetch_optional_entry(&self.outputs, state);
    }

    /// Prefetches the edges at the root of the search tree of `state`, and their targets.
    #[inline(always)]
    pub(crate) fn prefetch_children(&self, state: Id) {
        if self.find_dense_link(state, 0).is_none() {
            let [even_edge, odd_edge] = self.nodes[state as usize].edges;
            self.prefetch_state(even_edge);
            self.prefetch_state(odd_edge);
        }
    }

    /// Visits the index of the first dense link for `symbol` in each block.
    #[inline]
    pub(crate) fn iter_link_groups(&self, symbol: u32) -> impl Iterator<Item = usize> + use<> {
        let indices = symbol as usize * ROWS_PER_BLOCK..self.dense_links.len();
        indices.step_by(self.symbol_count * ROWS_PER_BLOCK)
    }

    /// Prefetches the dense links for `symbols`, and then the edges that they hold.
    pub(crate) fn prefetch_red_edges(&self, symbols: &[u32]) {
        let iter_groups = || {
            symbols
                .iter()
                .flat_map(|&symbol| self.iter_link_groups(symbol))
        };
        iter_groups().for_each(|index| prefetch_index(&self.dense_links, index));
        iter_groups().for_each(|index| {
            for &edge in &self.dense_links[index..index + ROWS_PER_BLOCK] {
                if edge != NO_EDGE {
                    self.prefetch_state(edge);
                }
            }
        });
    }
}

#[inline(always)]
fn prefetch_optional_entry<T>(table: &[T], id: Id) {
    if !table.is_empty() {
        prefetch_index(table, id as usize);
    }
}
