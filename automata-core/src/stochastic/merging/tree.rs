//! The frequency prefix tree of input/output runs.

use crate::Symbol;

/// The end of a list of edges.
pub(super) const NO_EDGE: u32 = u32::MAX >> 1;

/// An input/output pair with its number of observations. The edges of a node form a linked list
/// that is sorted by input and then by output.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub(super) input: Symbol,
    pub(super) output: Symbol,
    pub(super) count: u64,
    /// The next edge of the same node.
    pub(super) next: u32,
    /// The first edge of the child node.
    pub(super) child: u32,
}

/// Runs of a stochastic system, with common prefixes shared and counted.
///
/// ```
/// use automata_core::stochastic::FrequencyTree;
/// use automata_core::{Alphabet, Symbol};
///
/// let (flip, heads, tails) = (Symbol(0), Symbol(0), Symbol(1));
/// let mut tree = FrequencyTree::new();
/// for (first, second) in [(heads, heads), (heads, tails), (tails, heads), (tails, tails)] {
///     tree.add_run([(flip, first), (flip, second)], 100);
/// }
/// let inputs = Alphabet::from_iter(["flip"]);
/// let outputs = Alphabet::from_iter(["heads", "tails"]);
/// let machine = tree.merge_states(&inputs, &outputs, &mut ()).unwrap();
/// assert_eq!(machine.state_count(), 1);
/// assert!(machine.iter_transitions().all(|(_, it)| it.probability == 0.5));
/// ```
#[derive(Clone, Debug)]
pub struct FrequencyTree {
    /// Edge 0 has no label, and its child is the root.
    pub(super) edges: Vec<Edge>,
}

impl Default for FrequencyTree {
    fn default() -> FrequencyTree {
        FrequencyTree::new()
    }
}

impl FrequencyTree {
    /// The maximum number of distinct prefixes, at 24 bytes each.
    pub const MAX_SIZE: usize = 1 << 28;

    /// The maximum number of distinct outputs that learners accept. More indicate counters or random
    /// values in the outputs, and make merging slow.
    pub const MAX_OUTPUT_COUNT: usize = 10_000;

    /// Creates a tree without runs.
    pub fn new() -> FrequencyTree {
        let root_edge = Edge {
            input: Symbol(0),
            output: Symbol(0),
            count: 0,
            next: NO_EDGE,
            child: NO_EDGE,
        };
        FrequencyTree {
            edges: vec![root_edge],
        }
    }

    /// Whether the tree has reached [`Self::MAX_SIZE`], after which new prefixes are not recorded.
    pub fn is_full(&self) -> bool {
        self.edges.len() >= Self::MAX_SIZE
    }

    /// Adds `count` observations of the run whose inputs and outputs are `steps`.
    pub fn add_run(&mut self, steps: impl IntoIterator<Item = (Symbol, Symbol)>, count: u64) {
        let mut parent = 0;
        for (input, output) in steps.into_iter().take_while(|_| count > 0) {
            let head = self.edges[parent].child;
            let (previous, mut index) = find_position(&self.edges, head, input, output);
            if !has_label(&self.edges, index, input, output) {
                if self.is_full() {
                    return;
                }
                self.edges.push(Edge {
                    input,
                    output,
                    count: 0,
                    next: index,
                    child: NO_EDGE,
                });
                index = self.edges.len() as u32 - 1;
                match previous {
                    NO_EDGE => self.edges[parent].child = index,
                    _ => self.edges[previous as usize].next = index,
                }
            }
            parent = index as usize;
            self.edges[parent].count = self.edges[parent].count.saturating_add(count);
        }
    }
}

/// Returns the two adjacent edges of the list at `head` between which `input` and `output` belong.
/// The second has that label if any edge does.
#[inline]
pub(super) fn find_position(
    edges: &[Edge],
    head: u32,
    input: Symbol,
    output: Symbol,
) -> (u32, u32) {
    let (mut previous, mut index) = (NO_EDGE, head);
    while let Some(edge) = edges.get(index as usize)
        && (edge.input, edge.output) < (input, output)
    {
        (previous, index) = (index, edge.next);
    }
    (previous, index)
}

/// Whether the edge at `index` exists and has `input` and `output`.
#[inline]
pub(super) fn has_label(edges: &[Edge], index: u32, input: Symbol, output: Symbol) -> bool {
    (edges.get(index as usize)).is_some_and(|edge| (edge.input, edge.output) == (input, output))
}

/// The edges of the list at `head`, with their indices.
#[inline]
pub(super) fn iter_list(edges: &[Edge], head: u32) -> impl Iterator<Item = (u32, &Edge)> + Clone {
    let get_entry = |index: u32| Some((index, edges.get(index as usize)?));
    std::iter::successors(get_entry(head), move |(_, edge)| get_entry(edge.next))
}

/// The consecutive edges from `head` on that have `input`.
#[inline]
pub(super) fn iter_group(
    edges: &[Edge],
    head: u32,
    input: Symbol,
) -> impl Iterator<Item = &Edge> + Clone {
    let list = iter_list(edges, head).map(|(_, edge)| edge);
    list.take_while(move |edge| edge.input == input)
}

/// The first edge of each input in the list at `head`, with its index.
#[inline]
pub(super) fn iter_group_heads(edges: &[Edge], head: u32) -> impl Iterator<Item = (u32, &Edge)> {
    let mut previous_input = None;
    iter_list(edges, head)
        .filter(move |(_, edge)| previous_input.replace(edge.input) != Some(edge.input))
}
