//! Apartness: two nodes of the observation tree are apart if the tree contains a word that
//! separates them.

use automata_core::Kind;

use crate::membership::MembershipOracle;
use crate::structures::observation_tree::{Input, Node, ObservationTree};

/// A search of the intersection of two subtrees. Its buffer is reused between calls.
#[derive(Default)]
pub(super) struct ApartnessSearch {
    pairs: Vec<(Node, Node)>,
}

impl ApartnessSearch {
    /// Whether `node` may represent the same state as `state_node`.
    pub(super) fn is_compatible(
        &mut self,
        oracle: &MembershipOracle<'_>,
        node: Node,
        state_node: Node,
    ) -> bool {
        let tree = &oracle.tree;
        (oracle.names.kind == Kind::Mealy || tree.get_output(node) == tree.get_output(state_node))
            && !self.are_apart(tree, node, state_node)
    }

    /// Whether some word gives different outputs after the two nodes. This is fastest when `small`
    /// has the smaller subtree.
    fn are_apart(&mut self, tree: &ObservationTree, small: Node, large: Node) -> bool {
        self.pairs.clear();
        let (mut pair, mut index) = ((small, large), 0);
        loop {
            // Most nodes have one child, which is followed without the queue.
            if let Some((input, small_child)) = tree.get_only_child(pair.0) {
                if let Some(large_child) = tree.get_child(pair.1, input) {
                    if tree.get_output(small_child) != tree.get_output(large_child) {
                        return true;
                    }
                    pair = (small_child, large_child);
                    continue;
                }
            } else {
                for (input, small_child) in tree.iter_children(pair.0) {
                    if let Some(large_child) = tree.get_child(pair.1, input) {
                        if tree.get_output(small_child) != tree.get_output(large_child) {
                            return true;
                        }
                        self.pairs.push((small_child, large_child));
                    }
                }
            }
            let Some(&next_pair) = self.pairs.get(index) else {
                return false;
            };
            (pair, index) = (next_pair, index + 1);
        }
    }
}

/// Returns a shortest word that separates `first` and `second`.
pub(super) fn find_witness(
    tree: &ObservationTree,
    first: Node,
    second: Node,
) -> Option<Vec<Input>> {
    // Pairs of nodes, each with the index of its parent pair and the input from that pair.
    let mut pairs = Vec::with_capacity(32);
    pairs.push((first, second, 0, 0));
    let mut index = 0;
    loop {
        let &(first, second, ..) = pairs.get(index)?;
        for (input, first_child) in tree.iter_children(first) {
            let Some(second_child) = tree.get_child(second, input) else {
                continue;
            };
            if tree.get_output(first_child) != tree.get_output(second_child) {
                let mut word = vec![input];
                while index > 0 {
                    word.push(pairs[index].3);
                    index = pairs[index].2;
                }
                word.reverse();
                return Some(word);
            }
            pairs.push((first_child, second_child, index, input));
        }
        index += 1;
    }
}
