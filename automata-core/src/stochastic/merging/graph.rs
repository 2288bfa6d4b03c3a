//! A frequency prefix tree in which some nodes have become the red states of a machine.

use super::tree::{Edge, FrequencyTree, NO_EDGE, find_position, has_label, iter_list};
use crate::stochastic::{StochasticBuilder, StochasticMachine, StochasticTransition};
use crate::{Alphabet, StateId, Symbol};

/// Set in [`Edge::child`] if the remaining bits are a red state instead of an edge index.
const RED_FLAG: u32 = 1 << 31;

/// The red state that `child`, a value of [`Edge::child`], refers to.
#[inline]
pub(super) fn decode_red_state(child: u32) -> Option<StateId> {
    (child & RED_FLAG != 0).then_some(StateId(child & !RED_FLAG))
}

/// The value of [`Edge::child`] that refers to `state`.
#[inline]
pub(super) fn encode_red_state(state: StateId) -> u32 {
    state.0 | RED_FLAG
}

/// An edge from a red state to a subtree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BlueEdge {
    pub(super) source: StateId,
    pub(super) index: u32,
}

pub(super) struct MergeGraph {
    pub(super) edges: Vec<Edge>,
    input_count: usize,
    /// For each red state and input, the first of its edges. Each such list has only one input.
    red_heads: Vec<u32>,
    red_count: usize,
    pub(super) blue_count: usize,
    /// The blue edges that are new, or whose counts have grown. It may contain duplicates.
    pub(super) changed_blue_edges: Vec<BlueEdge>,
}

impl MergeGraph {
    /// Copies `tree`, and makes its root the only red state.
    pub(super) fn new(tree: &FrequencyTree, input_count: usize) -> MergeGraph {
        let mut graph = MergeGraph {
            edges: tree.edges.clone(),
            input_count,
            red_heads: Vec::new(),
            red_count: 0,
            blue_count: 1,
            changed_blue_edges: Vec::new(),
        };
        graph.promote_child(0);
        graph
    }

    pub(super) fn iter_red_states(&self) -> impl ExactSizeIterator<Item = StateId> + use<> {
        (0..self.red_count as u32).map(StateId)
    }

    fn get_head_index(&self, state: StateId, input: Symbol) -> usize {
        state.as_index() * self.input_count + input.as_index()
    }

    /// The first edge of the node `child` whose input is not below `input`.
    #[inline]
    pub(super) fn find_group(&self, child: u32, input: Symbol) -> u32 {
        match decode_red_state(child) {
            Some(state) => self.red_heads[self.get_head_index(state, input)],
            None => find_position(&self.edges, child, input, Symbol(0)).1,
        }
    }

    /// Makes the child of the edge at `index` a new red state, and returns that state.
    pub(super) fn promote_child(&mut self, index: u32) -> StateId {
        let source = StateId(self.red_count as u32);
        self.red_count += 1;
        self.blue_count -= 1;
        self.red_heads
            .resize(self.red_count * self.input_count, NO_EDGE);
        let mut index = std::mem::replace(
            &mut self.edges[index as usize].child,
            encode_red_state(source),
        );
        while let Some(&Edge { input, next, .. }) = self.edges.get(index as usize) {
            let head_index = self.get_head_index(source, input);
            if self.red_heads[head_index] == NO_EDGE {
                self.red_heads[head_index] = index;
            }
            if (self.edges.get(next as usize)).is_some_and(|edge| edge.input != input) {
                self.edges[index as usize].next = NO_EDGE;
            }
            self.blue_count += 1;
            self.changed_blue_edges.push(BlueEdge { source, index });
            index = next;
        }
        source
    }

    /// Redirects the edge at `index` to `target`, and folds its subtree into the graph from there.
    pub(super) fn merge_child(&mut self, index: u32, target: StateId) {
        let head = std::mem::replace(
            &mut self.edges[index as usize].child,
            encode_red_state(target),
        );
        self.blue_count -= 1;
        // Each entry is an edge of the graph, and a detached list to add to that edge's child.
        let mut stack = vec![(index, head)];
        while let Some((parent, mut index)) = stack.pop() {
            while let Some(&edge) = self.edges.get(index as usize) {
                let kept_index = self.insert_edge(parent, index);
                if kept_index != index && edge.child != NO_EDGE {
                    stack.push((kept_index, edge.child));
                }
                index = edge.next;
            }
        }
    }

    /// Adds the detached edge at `index` to the child of the edge `parent`. Returns `index`, or the
    /// existing edge with the same label, to which the count was added instead.
    fn insert_edge(&mut self, parent: u32, index: u32) -> u32 {
        let Edge {
            input,
            output,
            count,
            ..
        } = self.edges[index as usize];
        let node = self.edges[parent as usize].child;
        let red_state = decode_red_state(node);
        let head_index = red_state.map(|state| self.get_head_index(state, input));
        let head = head_index.map_or(node, |head_index| self.red_heads[head_index]);
        let (previous, mut kept_index) = find_position(&self.edges, head, input, output);
        if has_label(&self.edges, kept_index, input, output) {
            let kept = &mut self.edges[kept_index as usize];
            kept.count = kept.count.saturating_add(count);
        } else {
            self.edges[index as usize].next = kept_index;
            kept_index = index;
            self.blue_count += usize::from(red_state.is_some());
            match (previous, head_index) {
                (NO_EDGE, Some(head_index)) => self.red_heads[head_index] = index,
                (NO_EDGE, None) => self.edges[parent as usize].child = index,
                _ => self.edges[previous as usize].next = index,
            }
        }
        if let Some(source) = red_state
            && decode_red_state(self.edges[kept_index as usize].child).is_none()
        {
            self.changed_blue_edges.push(BlueEdge {
                source,
                index: kept_index,
            });
        }
        kept_index
    }

    /// Builds the machine of the red states. No blue edge may remain.
    pub(super) fn build_machine(
        &self,
        inputs: &Alphabet,
        outputs: &Alphabet,
    ) -> Option<StochasticMachine> {
        let mut builder = StochasticBuilder::new(inputs.clone(), outputs.clone());
        for (head_index, &head) in self.red_heads.iter().enumerate() {
            let source = StateId((head_index / self.input_count) as u32);
            let total: f64 = iter_list(&self.edges, head)
                .map(|it| it.1.count as f64)
                .sum();
            for (_, edge) in iter_list(&self.edges, head) {
                let transition = StochasticTransition {
                    input: edge.input,
                    output: edge.output,
                    target: decode_red_state(edge.child)?,
                    probability: edge.count as f64 / total,
                    count: edge.count,
                };
                builder.transitions.push((source, transition));
            }
        }
        Some(builder.build(self.red_count).ok()?.0)
    }
}
