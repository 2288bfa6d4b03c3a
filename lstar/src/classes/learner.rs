//! A discrimination tree over the representatives of input classes.

use super::table::{Class, ClassTable};
use crate::error::QueryResult;
use crate::membership::WordOracle;
use crate::structures::automaton::State;
use crate::structures::observation_tree::Input;

/// The root has the empty discriminator, and its children are the next two nodes.
const ROOT: usize = 0;

enum TreeNode {
    /// `None` until a word with this verdict has been sifted. Only a child of the root can be empty.
    Leaf(Option<State>),
    /// An index into the discriminators, and the rejecting child, which the accepting one follows.
    Branch {
        discriminator: usize,
        first_child: usize,
    },
}

pub(super) struct ClassLearner {
    /// The latest hypothesis. It is complete even if a refinement was interrupted.
    pub(super) table: ClassTable,
    pub(super) access_sequences: Vec<Vec<Input>>,
    pub(super) discriminators: Vec<Vec<Input>>,
    /// The number of hypotheses.
    pub(super) round_count: usize,
    /// The number of words that had been queried when the hypothesis last changed.
    pub(super) word_count_at_last_change: usize,
    nodes: Vec<TreeNode>,
    /// For each state, the indices of the discriminators on its path, from the root to its leaf.
    pub(super) identifiers: Vec<Vec<usize>>,
    /// The leaf of each state.
    leaves: Vec<usize>,
    /// The transitions whose targets are provisional, each with the node that it has reached.
    pending_transitions: Vec<(State, Class, usize)>,
}

impl ClassLearner {
    pub(super) fn new(input_count: usize) -> Self {
        let root = TreeNode::Branch {
            discriminator: 0,
            first_child: 1,
        };
        Self {
            table: ClassTable {
                members: vec![(0..input_count).collect()],
                classes: vec![0; input_count],
                ..ClassTable::default()
            },
            access_sequences: Vec::new(),
            discriminators: vec![Vec::new()],
            round_count: 0,
            word_count_at_last_change: 0,
            nodes: vec![root, TreeNode::Leaf(None), TreeNode::Leaf(None)],
            identifiers: Vec::new(),
            leaves: Vec::new(),
            pending_transitions: Vec::new(),
        }
    }

    pub(super) fn initialize_hypothesis(
        &mut self,
        words: &mut WordOracle<'_, '_>,
    ) -> QueryResult<()> {
        let leaf = 1 + usize::from(words.confirm_word(&[])?);
        self.add_state(words, Vec::new(), leaf)?;
        self.sift_transitions(words)
    }

    /// Refines the hypothesis until it gives the system's verdict on `word`.
    pub(super) fn refine_hypothesis(
        &mut self,
        words: &mut WordOracle<'_, '_>,
        word: &[Input],
    ) -> QueryResult<()> {
        let verdict = words.confirm_word(word)?;
        while self.table.accepts(word) != verdict {
            // The system gives `verdict` when the first `low` inputs are replaced by their state's
            // access sequence, and the opposite when the first `high` inputs are.
            let (mut low, mut high) = (0, word.len());
            while high - low > 1 {
                let middle = low.midpoint(high);
                let access = &self.access_sequences[self.table.run_word(&word[..middle])];
                if words.query_word(&[access, &word[middle..]].concat())? == verdict {
                    low = middle;
                } else {
                    high = middle;
                }
            }
            let (state, suffix) = (self.table.run_word(&word[..low]), &word[high..]);
            let class = self.table.classes[word[low]];
            let target_access = &self.access_sequences[self.table.targets[state][class]];
            words.confirm_word(&[target_access, suffix].concat())?;
            words.confirm_word(&self.build_word(state, word[low], suffix))?;
            let representative = self.table.get_representative(class);
            if words.confirm_word(&self.build_word(state, representative, suffix))? == verdict {
                self.split_state(words, state, class, suffix, verdict)?;
            } else {
                self.split_class(words, state, class, suffix, verdict)?;
            }
            self.sift_transitions(words)?;
        }
        Ok(())
    }

    /// The access sequence of `state`, then `input` and `suffix`.
    pub(super) fn build_word(&self, state: State, input: Input, suffix: &[Input]) -> Vec<Input> {
        [&self.access_sequences[state], &[input][..], suffix].concat()
    }

    fn add_state(
        &mut self,
        words: &mut WordOracle<'_, '_>,
        access: Vec<Input>,
        leaf: usize,
    ) -> QueryResult<State> {
        let state = self.table.get_state_count();
        words.oracle.check_state_limits(state, access.len())?;
        self.table.is_accepting.push(words.query_word(&access)?);
        let class_count = self.table.members.len();
        self.table.targets.push(vec![state; class_count]);
        self.pending_transitions
            .extend((0..class_count).map(|class| (state, class, ROOT)));
        self.access_sequences.push(access);
        self.identifiers.push(vec![0]);
        self.leaves.push(leaf);
        self.nodes[leaf] = TreeNode::Leaf(Some(state));
        words.oracle.state_count = state + 1;
        Ok(state)
    }

    /// Adds the state that `source` reaches on `class`. It gives `verdict` on `suffix`, unlike the
    /// transition's present target.
    fn split_state(
        &mut self,
        words: &mut WordOracle<'_, '_>,
        source: State,
        class: Class,
        suffix: &[Input],
        verdict: bool,
    ) -> QueryResult<()> {
        let old_state = self.table.targets[source][class];
        let (branch, first_child) = (self.leaves[old_state], self.nodes.len());
        self.nodes.extend([
            TreeNode::Leaf(Some(old_state)),
            TreeNode::Leaf(Some(old_state)),
        ]);
        self.nodes[branch] = TreeNode::Branch {
            discriminator: self.discriminators.len(),
            first_child,
        };
        self.identifiers[old_state].push(self.discriminators.len());
        self.discriminators.push(suffix.to_vec());
        self.leaves[old_state] = first_child + usize::from(!verdict);
        for (state, row) in self.table.targets.iter().enumerate() {
            let classes = (0..row.len()).filter(|&class| row[class] == old_state);
            self.pending_transitions
                .extend(classes.map(|class| (state, class, branch)));
        }
        let access = self.build_word(source, self.table.get_representative(class), &[]);
        let new_state = self.add_state(words, access, first_child + usize::from(verdict))?;
        self.identifiers[new_state] = self.identifiers[old_state].clone();
        Ok(())
    }

    /// Moves to a new class the members of `class` that give `verdict` between `state` and
    /// `suffix`, unlike its representative.
    fn split_class(
        &mut self,
        words: &mut WordOracle<'_, '_>,
        state: State,
        class: Class,
        suffix: &[Input],
        verdict: bool,
    ) -> QueryResult<()> {
        let members = &self.table.members[class];
        let queries: Vec<_> = members
            .iter()
            .map(|&input| self.build_word(state, input, suffix))
            .collect();
        let mut parts = [Vec::new(), Vec::new()];
        for (&input, observed) in members.iter().zip(words.query_words(&queries)?) {
            parts[usize::from(observed == verdict)].push(input);
        }
        let [retained, moved] = parts;
        let new_class = self.table.members.len();
        moved
            .iter()
            .for_each(|&input| self.table.classes[input] = new_class);
        self.table.members[class] = retained;
        self.table.members.push(moved);
        for (state, row) in self.table.targets.iter_mut().enumerate() {
            row.push(row[class]);
            self.pending_transitions.push((state, new_class, ROOT));
        }
        Ok(())
    }

    /// Moves all pending transitions down the tree, one level for each batch of queries.
    fn sift_transitions(&mut self, words: &mut WordOracle<'_, '_>) -> QueryResult<()> {
        while !self.pending_transitions.is_empty() {
            let (mut queries, mut descending) = (Vec::new(), Vec::new());
            for (state, class, node) in std::mem::take(&mut self.pending_transitions) {
                let input = self.table.get_representative(class);
                match self.nodes[node] {
                    TreeNode::Leaf(Some(target)) => self.table.targets[state][class] = target,
                    TreeNode::Leaf(None) => {
                        let access = self.build_word(state, input, &[]);
                        words.confirm_word(&access)?;
                        self.table.targets[state][class] = self.add_state(words, access, node)?;
                    }
                    TreeNode::Branch {
                        discriminator,
                        first_child,
                    } => {
                        queries.push(self.build_word(
                            state,
                            input,
                            &self.discriminators[discriminator],
                        ));
                        descending.push((state, class, first_child));
                    }
                }
            }
            for ((state, class, first_child), verdict) in
                descending.into_iter().zip(words.query_words(&queries)?)
            {
                self.pending_transitions
                    .push((state, class, first_child + usize::from(verdict)));
            }
        }
        self.round_count += 1;
        self.word_count_at_last_change = words.get_word_count();
        words.oracle.cost_at_last_change = words.oracle.cost.get_total();
        Ok(())
    }
}
