//! The observation tree: every output that the system has produced, indexed by input word.

use crate::limits::MAX_TREE_SIZE;

/// The index of an input in the target's list of inputs.
pub(crate) type Input = usize;
/// The id of an output name.
pub(crate) type Output = u32;

/// The sentinel for an output that has not been observed yet.
pub(crate) const UNKNOWN_OUTPUT: Output = Output::MAX;

/// A word whose outputs are known. Nodes are numbered in insertion order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Node(u32);

impl Node {
    pub(crate) const ROOT: Self = Self(0);

    #[inline]
    pub(crate) fn as_index(self) -> usize {
        self.0 as usize
    }
}

/// Marks [`NodeEntry::children`] as an offset into [`ObservationTree::child_tables`].
const CHILD_TABLE_FLAG: u32 = 1 << 31;
/// The root is never a child, so its index is the sentinel for "no child".
const NO_CHILD: u32 = 0;

#[derive(Clone, Copy)]
struct NodeEntry {
    /// [`NO_CHILD`], the only child, or a table of children.
    children: u32,
    input: u32,
    output: Output,
}

/// A trie of input words, in which each node stores the output of its last input.
///
/// The root stores the start state's output, so all three machine kinds have the same
/// representation.
pub(crate) struct ObservationTree {
    entries: Vec<NodeEntry>,
    /// Each table is a mask and then `mask + 1` slots, indexed by `input & mask`. A table grows
    /// until it has no collisions, so a lookup never probes, and the many nodes with two or three
    /// children do not allocate a slot per input.
    child_tables: Vec<u32>,
}

impl ObservationTree {
    pub(crate) fn new() -> Self {
        let root = NodeEntry {
            children: NO_CHILD,
            input: 0,
            output: UNKNOWN_OUTPUT,
        };
        Self {
            entries: vec![root],
            child_tables: Vec::new(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.entries.len().max(self.child_tables.len()) > MAX_TREE_SIZE
    }

    #[inline]
    pub(crate) fn get_output(&self, node: Node) -> Output {
        self.entries[node.as_index()].output
    }

    #[inline]
    pub(crate) fn get_child(&self, node: Node, input: Input) -> Option<Node> {
        let mut child = self.entries[node.as_index()].children;
        if child & CHILD_TABLE_FLAG != 0 {
            child = self.child_tables[self.get_slot_index(child, input)];
        }
        (child != NO_CHILD && self.get_input(child) == input).then_some(Node(child))
    }

    #[inline]
    pub(crate) fn iter_children(&self, node: Node) -> impl Iterator<Item = (Input, Node)> {
        let occupied = self
            .get_child_slots(node)
            .iter()
            .filter(|&&child| child != NO_CHILD);
        occupied.map(|&child| (self.get_input(child), Node(child)))
    }

    /// The input and child of a node that has exactly one child.
    #[inline]
    pub(crate) fn get_only_child(&self, node: Node) -> Option<(Input, Node)> {
        let child = self.entries[node.as_index()].children;
        (child != NO_CHILD && child & CHILD_TABLE_FLAG == 0)
            .then(|| (self.get_input(child), Node(child)))
    }

    /// The node that `word` leads to from `node`, if all of it is known.
    #[inline]
    pub(crate) fn find_node(&self, node: Node, word: &[Input]) -> Option<Node> {
        word.iter()
            .try_fold(node, |node, &input| self.get_child(node, input))
    }

    /// The output of `node`, and then those along `word` for as far as they are known.
    pub(crate) fn iter_outputs(&self, node: Node, word: &[Input]) -> impl Iterator<Item = Output> {
        let mut rest = word.iter();
        std::iter::successors(Some(node), move |&node| self.get_child(node, *rest.next()?))
            .map(|node| self.get_output(node))
    }

    /// Stores a run, whose `outputs` begin with the start state's.
    ///
    /// If the run contradicts the tree, stores nothing and returns the length of the shortest word
    /// on which the two differ.
    pub(crate) fn insert_run(&mut self, inputs: &[Input], outputs: &[Output]) -> Result<(), usize> {
        if self.get_output(Node::ROOT) == UNKNOWN_OUTPUT {
            self.entries[0].output = outputs[0];
        }
        if self.get_output(Node::ROOT) != outputs[0] {
            return Err(0);
        }
        let mut node = Node::ROOT;
        for (index, (&input, &output)) in inputs.iter().zip(&outputs[1..]).enumerate() {
            node = self.get_or_insert_child(node, input, output);
            if self.get_output(node) != output {
                return Err(index + 1);
            }
        }
        Ok(())
    }

    /// The child of `node` on `input`, which is inserted with `output` if it does not exist.
    #[inline]
    pub(crate) fn get_or_insert_child(&mut self, node: Node, input: Input, output: Output) -> Node {
        let existing_child = self.get_child(node, input);
        existing_child.unwrap_or_else(|| self.add_child(node, input, output))
    }

    /// Replaces the output of `node`, and discards its subtree.
    pub(crate) fn correct_output(&mut self, node: Node, output: Output) {
        let entry = &mut self.entries[node.as_index()];
        (entry.output, entry.children) = (output, NO_CHILD);
    }

    /// Inserts every observation of `other`. The two trees must not contradict each other.
    pub(crate) fn merge_from(&mut self, other: &ObservationTree) {
        self.entries[0].output = other.get_output(Node::ROOT);
        let mut stack = vec![(Node::ROOT, Node::ROOT)];
        while let Some((node, other_node)) = stack.pop() {
            for (input, child) in other.iter_children(other_node) {
                stack.push((
                    self.get_or_insert_child(node, input, other.get_output(child)),
                    child,
                ));
            }
        }
    }

    /// Calls `visit` with the inputs and outputs of each path from the root to a leaf.
    pub(crate) fn for_each_run<E>(
        &self,
        mut visit: impl FnMut(&[Input], &[Output]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        let mut stack = vec![(Node::ROOT, 0)];
        while let Some((node, depth)) = stack.pop() {
            inputs.truncate(depth);
            inputs.push(self.get_input(node.0));
            outputs.truncate(depth);
            outputs.push(self.get_output(node));
            let stack_size = stack.len();
            stack.extend(
                self.iter_children(node)
                    .map(|(_, child)| (child, depth + 1)),
            );
            if stack.len() == stack_size && self.get_output(node) != UNKNOWN_OUTPUT {
                visit(&inputs[1..], &outputs)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn get_input(&self, node: u32) -> Input {
        self.entries[node as usize].input as Input
    }

    #[inline]
    fn get_child_slots(&self, node: Node) -> &[u32] {
        let children = &self.entries[node.as_index()].children;
        if children & CHILD_TABLE_FLAG == 0 {
            return std::slice::from_ref(children);
        }
        let start = (children & !CHILD_TABLE_FLAG) as usize;
        &self.child_tables[start + 1..][..=self.child_tables[start] as usize]
    }

    #[inline]
    fn get_slot_index(&self, table: u32, input: Input) -> usize {
        let start = (table & !CHILD_TABLE_FLAG) as usize;
        start + 1 + (input & self.child_tables[start] as usize)
    }

    fn add_child(&mut self, parent: Node, input: Input, output: Output) -> Node {
        let child = self.entries.len() as u32;
        self.entries.push(NodeEntry {
            children: NO_CHILD,
            input: input as u32,
            output,
        });
        let children = self.entries[parent.as_index()].children;
        if children == NO_CHILD {
            self.entries[parent.as_index()].children = child;
            return Node(child);
        }
        let colliding_child = match children & CHILD_TABLE_FLAG {
            0 => children,
            _ => self.child_tables[self.get_slot_index(children, input)],
        };
        if colliding_child != NO_CHILD {
            // The mask must include the lowest bit in which the two inputs differ.
            self.resize_child_table(
                parent,
                2 << (self.get_input(colliding_child) ^ input).trailing_zeros(),
            );
        }
        let slot = self.get_slot_index(self.entries[parent.as_index()].children, input);
        self.child_tables[slot] = child;
        Node(child)
    }

    fn resize_child_table(&mut self, parent: Node, slot_count: usize) {
        let table = self.child_tables.len() as u32 | CHILD_TABLE_FLAG;
        self.child_tables.push(slot_count as u32 - 1);
        self.child_tables
            .resize(self.child_tables.len() + slot_count, NO_CHILD);
        for index in 0..self.get_child_slots(parent).len() {
            let child = self.get_child_slots(parent)[index];
            if child != NO_CHILD {
                let slot = self.get_slot_index(table, self.get_input(child));
                self.child_tables[slot] = child;
            }
        }
        self.entries[parent.as_index()].children = table;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn compute_outputs(word: &[Input]) -> Vec<Output> {
        (0..=word.len())
            .map(|end| word[..end].iter().sum::<usize>() as Output % 3)
            .collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            cases: 64,
            ..ProptestConfig::default()
        })]

        #[test]
        fn tree_contains_exactly_the_inserted_words(words in vec(vec(0..40usize, 0..4), 1..60)) {
            let mut tree = ObservationTree::new();
            for word in &words {
                prop_assert_eq!(tree.insert_run(word, &compute_outputs(word)), Ok(()));
            }
            let mut copy = ObservationTree::new();
            copy.merge_from(&tree);
            let mut runs = BTreeSet::new();
            copy.for_each_run(|inputs, outputs| {
                prop_assert_eq!(outputs, compute_outputs(inputs));
                runs.insert(inputs.to_vec());
                Ok(())
            })?;
            let is_proper_prefix = |word: &Vec<_>| words.iter().any(|w| w != word && w.starts_with(word));
            let expected = words.iter().filter(|word| !is_proper_prefix(word)).cloned();
            prop_assert_eq!(runs, expected.collect::<BTreeSet<_>>());
        }
    }
}
