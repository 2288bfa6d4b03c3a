//! The lookup, enumeration and insertion of a state's outgoing edges.
//!
//! The outgoing edges of a state form a digital search tree: the lowest bit of a symbol selects one
//! of the state's two links, and each further bit one of the two links of the edge found there. The
//! memory per state is therefore independent of the alphabet size, a lookup is logarithmic in the
//! state's degree, an insertion is one write, and a two-symbol alphabet needs no search.
//!
//! Most lookups are in red states, so a red state can instead have a dense row, with one link for
//! each symbol. The rows of a block are interleaved, so that the links of all its states for one
//! symbol are adjacent.

use super::hypothesis::{Branch, Hypothesis, Id, NO_EDGE};

/// The first link of a node that has a dense row. Its second link is the offset of that row.
const DENSE_ROW: Id = Id::MAX;
/// The number of rows in a block. It trades cache misses per symbol for the size of the first block.
pub(super) const ROWS_PER_BLOCK: usize = 4;
/// No block is added once there are this many dense links per node. It trades speed for memory.
const MAX_DENSE_LINKS_PER_NODE: usize = 2;

/// The empty link at which a missing edge would be inserted.
#[derive(Clone, Copy)]
pub(super) enum EmptyLink {
    Node(Id, usize),
    Branch(Id, usize),
    Dense(u32),
}

impl Hypothesis {
    /// Gives dense rows to the red states, including later ones, within a memory limit. Afterwards a
    /// promotion cannot be rolled back, and enumerating a red state's edges takes time proportional
    /// to the alphabet size.
    pub(crate) fn enable_dense_rows(&mut self) {
        if !self.uses_dense_rows && !self.is_binary() {
            self.uses_dense_rows = true;
            (0..self.red_states.len()).for_each(|red_index| self.add_dense_row(red_index));
        }
    }

    /// Moves the edges of the red state at `red_index` to a dense row, if the limit allows it.
    pub(super) fn add_dense_row(&mut self, red_index: usize) {
        if !self.uses_dense_rows {
            return;
        }
        let block_size = self.symbol_count * ROWS_PER_BLOCK;
        let block_start = red_index / ROWS_PER_BLOCK * block_size;
        let block_end = block_start + block_size;
        if block_start >= MAX_DENSE_LINKS_PER_NODE * self.len() || block_end > Id::MAX as usize {
            return;
        }
        let mut links = std::mem::take(&mut self.dense_links);
        links.resize(block_end, NO_EDGE);
        let (red, offset) = (
            self.red_states[red_index],
            block_start + red_index % ROWS_PER_BLOCK,
        );
        self.for_each_edge(red, |symbol, edge| {
            links[offset + symbol as usize * ROWS_PER_BLOCK] = edge
        });
        self.dense_links = links;
        self.nodes[red as usize].edges = [DENSE_ROW, offset as Id];
    }

    /// Returns the index of the link of `state` for `symbol` among all dense links, if `state` has a
    /// dense row.
    #[inline(always)]
    pub(crate) fn find_dense_link(&self, state: Id, symbol: u32) -> Option<usize> {
        let [marker, offset] = self.nodes[state as usize].edges;
        (marker == DENSE_ROW).then(|| offset as usize + symbol as usize * ROWS_PER_BLOCK)
    }

    #[inline]
    pub(crate) fn find_edge(&self, state: Id, symbol: u32) -> Option<Id> {
        self.locate_edge(state, symbol).ok()
    }

    /// Returns the symbol and id of the edge of a non-red `state` if it has exactly one.
    #[inline]
    pub(crate) fn find_only_edge(&self, state: Id) -> Option<(u32, Id)> {
        let [even_edge, odd_edge] = self.nodes[state as usize].edges;
        let edge = even_edge | odd_edge;
        if (even_edge == NO_EDGE) == (odd_edge == NO_EDGE) {
            None
        } else if self.is_binary() {
            Some((u32::from(even_edge == NO_EDGE), edge))
        } else {
            let Branch { symbol, siblings } = self.branches[edge as usize];
            (siblings == [NO_EDGE; 2]).then_some((symbol, edge))
        }
    }

    /// Visits the symbol and id of each edge that leaves a state.
    #[inline(always)]
    pub(crate) fn for_each_edge(&self, state: Id, mut visit: impl FnMut(u32, Id)) {
        if !self.is_binary()
            && let Some(offset) = self.find_dense_link(state, 0)
        {
            let row = self.dense_links[offset..].iter().step_by(ROWS_PER_BLOCK);
            return (0..self.symbol_count as u32)
                .zip(row)
                .filter(|&(_, &edge)| edge != NO_EDGE)
                .for_each(|(symbol, &edge)| visit(symbol, edge));
        }
        for (symbol, &edge) in (0..).zip(&self.nodes[state as usize].edges) {
            match edge {
                NO_EDGE => {}
                _ if self.is_binary() => visit(symbol, edge),
                _ => self.for_each_sibling(edge, &mut visit),
            }
        }
    }

    /// Recurses at most once for each bit of a symbol.
    fn for_each_sibling(&self, edge: Id, visit: &mut impl FnMut(u32, Id)) {
        let Branch { symbol, siblings } = self.branches[edge as usize];
        visit(symbol, edge);
        for &sibling in &siblings {
            if sibling != NO_EDGE {
                self.for_each_sibling(sibling, visit);
            }
        }
    }

    #[inline]
    pub(super) fn is_binary(&self) -> bool {
        self.symbol_count <= 2
    }

    #[inline(always)]
    pub(super) fn locate_edge(&self, state: Id, symbol: u32) -> Result<Id, EmptyLink> {
        if let Some(link_index) = self.find_dense_link(state, symbol) {
            return match self.dense_links[link_index] {
                NO_EDGE => Err(EmptyLink::Dense(link_index as u32)),
                edge => Ok(edge),
            };
        }
        let link_index = symbol as usize % 2;
        let mut edge = self.nodes[state as usize].edges[link_index];
        if edge == NO_EDGE {
            return Err(EmptyLink::Node(state, link_index));
        }
        if self.is_binary() {
            return Ok(edge);
        }
        let mut bits = symbol;
        loop {
            let branch = &self.branches[edge as usize];
            if branch.symbol == symbol {
                return Ok(edge);
            }
            bits >>= 1;
            let link_index = bits as usize % 2;
            if branch.siblings[link_index] == NO_EDGE {
                return Err(EmptyLink::Branch(edge, link_index));
            }
            edge = branch.siblings[link_index];
        }
    }

    #[inline(always)]
    pub(super) fn attach_edge(&mut self, empty_link: EmptyLink, edge: Id) {
        if !self.is_binary() && self.branches[edge as usize].siblings != [NO_EDGE; 2] {
            self.edit_branch(edge).siblings = [NO_EDGE; 2];
        }
        match empty_link {
            EmptyLink::Node(state, link_index) => self.edit_node(state).edges[link_index] = edge,
            EmptyLink::Branch(sibling, link_index) => {
                self.edit_branch(sibling).siblings[link_index] = edge
            }
            EmptyLink::Dense(link_index) => *self.edit_dense_link(link_index) = edge,
        }
    }
}
