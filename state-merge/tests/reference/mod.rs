//! Unoptimised reference implementations of EDSM, RPNI and k-tails.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use automata_core::{Alphabet, Kind, Machine, MachineBuilder, StateId, Symbol};
use state_merge::Score;

use crate::common::{Example, Word};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    Verdict(bool),
    Output(&'static str),
    /// No trace of a positive-only sample ends here.
    NonFinal,
}

#[derive(Clone, Default)]
struct State {
    label: Option<Label>,
    /// By event: a Mealy machine's output, and the next state.
    edges: BTreeMap<&'static str, (Option<&'static str>, usize)>,
}

/// States are numbered by their words in the prefix tree, so the smallest is the shallowest.
#[derive(Clone)]
pub(crate) struct Automaton {
    kind: Kind,
    states: Vec<State>,
    reds: BTreeSet<usize>,
}

#[derive(Default)]
struct FoldCounts {
    join_count: usize,
    shared_label_count: usize,
}

type Tail = BTreeSet<(Vec<(&'static str, Option<&'static str>)>, Option<Label>)>;

impl Automaton {
    pub(crate) fn build_prefix_tree(kind: Kind, examples: &[Example]) -> Self {
        let prefixes =
            |e: &Example| Vec::from_iter((0..=e.word.len()).map(|n| (n, e.word[..n].to_vec())));
        let words: BTreeSet<(usize, Word)> = examples.iter().flat_map(prefixes).collect();
        let state_indices: BTreeMap<&[&str], usize> =
            words.iter().map(|(_, word)| &word[..]).zip(0..).collect();
        let mut states = vec![State::default(); words.len()];
        for Example {
            word,
            outputs,
            accepted,
        } in examples
        {
            for (position, &event) in word.iter().enumerate() {
                let output = (kind == Kind::Mealy).then(|| outputs[position]);
                states[state_indices[&word[..position]]]
                    .edges
                    .insert(event, (output, state_indices[&word[..=position]]));
            }
            match kind {
                Kind::Dfa => {
                    states[state_indices[&word[..]]].label = Some(Label::Verdict(*accepted))
                }
                Kind::Moore => (0..=word.len()).for_each(|position| {
                    states[state_indices[&word[..position]]].label =
                        Some(Label::Output(outputs[position]));
                }),
                Kind::Mealy => {}
            }
        }
        Self {
            kind,
            states,
            reds: BTreeSet::from([0]),
        }
    }

    fn collect_blue_states(&self) -> BTreeSet<usize> {
        let edges = self
            .reds
            .iter()
            .flat_map(|&red| self.states[red].edges.values());
        edges
            .map(|edge| edge.1)
            .filter(|state| !self.reds.contains(state))
            .collect()
    }

    /// `None` if the merge is invalid.
    fn try_merge(&self, red: usize, blue: usize) -> Option<(Self, FoldCounts)> {
        let (mut next, mut counts) = (self.clone(), FoldCounts::default());
        for &source in &self.reds {
            let edges = next.states[source].edges.values_mut();
            edges
                .filter(|edge| edge.1 == blue)
                .for_each(|edge| edge.1 = red);
        }
        next.fold_subtree(red, blue, &mut counts)?;
        Some((next, counts))
    }

    fn fold_subtree(&mut self, kept: usize, folded: usize, counts: &mut FoldCounts) -> Option<()> {
        let State { label, edges } = self.states[folded].clone();
        counts.join_count += 1;
        match (self.states[kept].label, label) {
            (Some(one), Some(other)) if one != other => return None,
            (Some(one), Some(_)) => {
                counts.shared_label_count += usize::from(one != Label::NonFinal)
            }
            (one, other) => self.states[kept].label = one.or(other),
        }
        let mut successors = Vec::new();
        for (event, (output, child)) in edges {
            match *self.states[kept]
                .edges
                .entry(event)
                .or_insert((output, child))
            {
                (kept_output, _) if kept_output != output => return None,
                (_, next) if next == child => {}
                (_, next) => {
                    counts.shared_label_count += usize::from(output.is_some());
                    successors.push((next, child));
                }
            }
        }
        successors
            .into_iter()
            .try_for_each(|(next, child)| self.fold_subtree(next, child, counts))
    }

    pub(crate) fn run_edsm(mut self, score: Option<Score>) -> Machine {
        let negative = |state: &State| state.label == Some(Label::Verdict(false));
        let is_positive_only = self.kind == Kind::Dfa && !self.states.iter().any(negative);
        if is_positive_only {
            for state in &mut self.states {
                state.label = state.label.or(Some(Label::NonFinal));
            }
        }
        let score = score.unwrap_or(if is_positive_only {
            Score::States
        } else {
            Score::Labels
        });
        'rounds: loop {
            let mut merges = Vec::new();
            for blue in self.collect_blue_states() {
                let previous_count = merges.len();
                for &red in &self.reds {
                    if let Some((_, counts)) = self.try_merge(red, blue) {
                        let merge_score = match score {
                            Score::Labels => counts.shared_label_count,
                            _ if counts.join_count == 1 => 0,
                            _ => counts.join_count,
                        };
                        merges.push((Reverse(merge_score), blue, red));
                    }
                }
                if merges.len() == previous_count {
                    self.reds.insert(blue);
                    continue 'rounds;
                }
            }
            let Some((_, blue, red)) = merges.into_iter().min() else {
                return self.to_machine();
            };
            self = self.try_merge(red, blue).unwrap().0;
        }
    }

    pub(crate) fn run_rpni(self) -> Machine {
        self.run_first_fit(|_, _| true)
    }

    pub(crate) fn run_k_tails(self, k: usize) -> Machine {
        let tails: Vec<Tail> = (0..self.states.len())
            .map(|state| self.compute_tail(state, k))
            .collect();
        self.run_first_fit(|red, blue| tails[red] == tails[blue])
    }

    fn compute_tail(&self, state: usize, k: usize) -> Tail {
        let mut tail = Tail::from([(Vec::new(), self.states[state].label)]);
        for (&event, &(output, child)) in self.states[state].edges.iter().filter(|_| k > 0) {
            for (rest, label) in self.compute_tail(child, k - 1) {
                tail.insert(([vec![(event, output)], rest].concat(), label));
            }
        }
        tail
    }

    fn run_first_fit(mut self, is_compatible: impl Fn(usize, usize) -> bool) -> Machine {
        while let Some(&blue) = self.collect_blue_states().first() {
            let mut reds = self.reds.iter().filter(|&&red| is_compatible(red, blue));
            match reds.find_map(|&red| self.try_merge(red, blue)) {
                Some((next, _)) => self = next,
                None => drop(self.reds.insert(blue)),
            }
        }
        self.to_machine()
    }

    fn to_machine(&self) -> Machine {
        let mut inputs = Alphabet::new();
        let mut outputs = if self.kind == Kind::Dfa {
            Alphabet::new_dfa_outputs()
        } else {
            Alphabet::new()
        };
        let get_state_id = |state| StateId(self.reds.range(..state).count() as u32);
        let (mut state_outputs, mut transitions) = (Vec::new(), Vec::new());
        for &red in &self.reds {
            state_outputs.push(match self.states[red].label {
                Some(Label::Verdict(true)) => Symbol::ACCEPT,
                Some(Label::Output(name)) => outputs.intern_name(name),
                _ => Symbol::REJECT,
            });
            for (event, &(output, next)) in &self.states[red].edges {
                let output = output.map_or(Symbol(0), |name| outputs.intern_name(name));
                transitions.push((
                    get_state_id(red),
                    inputs.intern_name(event),
                    get_state_id(next),
                    output,
                ));
            }
        }
        let mut builder = MachineBuilder::new(self.kind, inputs, outputs);
        for state_output in state_outputs {
            builder.add_state(state_output);
        }
        for (from, input, to, output) in transitions {
            builder.add_transition(from, input, to, output);
        }
        builder.build().unwrap()
    }
}
