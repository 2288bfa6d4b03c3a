//! Assigns the positions of long traces to states, pass after pass.

use std::cmp::Reverse;

use automata_core::Symbol;
use hashbrown::HashMap;

use super::parameters::{
    MAX_CONTEXT_LENGTH, MAX_SIGNATURE_POSITIONS, MAX_STATE_COUNT, MIN_EVIDENCE_MARGIN,
    MIN_OCCURRENCE_COUNT,
};
use super::signature::{Signature, Step};

/// The output, and the target if it is decided, for each state and input.
pub(super) type Transitions = HashMap<(usize, Symbol), (Symbol, Option<usize>)>;

pub(super) struct StateFinder<'a> {
    steps: &'a [Step],
    /// The number of steps in a signature.
    depth: usize,
    /// The information in one output, in nats.
    match_evidence: f64,
    /// The occurrences of each homing context.
    anchors: Vec<Vec<u32>>,
    /// The positions of each state after the last pass.
    states: Vec<Vec<u32>>,
}

impl<'a> StateFinder<'a> {
    pub(super) fn new(
        steps: &'a [Step],
        input_count: usize,
        match_evidence: f64,
    ) -> StateFinder<'a> {
        let depth = MAX_SIGNATURE_POSITIONS.ilog(input_count.max(2)) as usize + 2;
        let mut finder = StateFinder {
            steps,
            depth,
            match_evidence,
            anchors: Vec::new(),
            states: Vec::new(),
        };
        finder.find_anchors();
        finder
    }

    /// Splits the positions by ever longer contexts, until the outputs after a context are
    /// deterministic.
    fn find_anchors(&mut self) {
        let mut groups: Vec<Vec<u32>> = vec![(0..self.steps.len() as u32).collect()];
        for length in 1..=MAX_CONTEXT_LENGTH {
            let get_context_step =
                |position: &u32| self.steps[(*position as usize).checked_sub(length)?];
            let mut subgroups = Vec::new();
            for mut group in groups {
                group.sort_by_cached_key(get_context_step);
                let chunks = group.chunk_by(|a, b| get_context_step(a) == get_context_step(b));
                let frequent = chunks.filter(|chunk| chunk.len() >= MIN_OCCURRENCE_COUNT);
                subgroups.extend(frequent.map(<[u32]>::to_vec));
            }
            groups = Vec::new();
            for positions in subgroups {
                let signature = Signature::new(self.steps, &positions, self.depth);
                let evidence = signature.agreement_count as f64 * self.match_evidence;
                if signature.has_conflict {
                    groups.push(positions);
                } else if evidence >= MIN_EVIDENCE_MARGIN {
                    self.anchors.push(positions);
                }
            }
        }
        self.anchors
            .sort_by_key(|positions| Reverse(positions.len()));
        self.anchors.truncate(MAX_STATE_COUNT);
    }

    /// Returns the state that `positions` belong to, which is a new one if they differ from all.
    fn classify_positions(
        &self,
        positions: &[u32],
        signatures: &mut Vec<Signature>,
    ) -> Option<usize> {
        let signature = Signature::new(self.steps, positions, self.depth);
        let (mut best_state, mut best_evidence, mut second_evidence) = (None, 0.0, 0.0);
        for (state, known) in signatures.iter().enumerate() {
            let evidence = signature
                .compute_evidence(known, self.match_evidence)
                .unwrap_or(0.0);
            second_evidence = evidence.min(best_evidence).max(second_evidence);
            if evidence > best_evidence {
                (best_state, best_evidence) = (Some(state), evidence);
            }
        }
        if best_state.is_none()
            && positions.len() >= MIN_OCCURRENCE_COUNT
            && signatures.len() < MAX_STATE_COUNT
        {
            signatures.push(signature);
            return Some(signatures.len() - 1);
        }
        best_state.filter(|_| best_evidence - second_evidence >= MIN_EVIDENCE_MARGIN)
    }

    /// Derives transitions from the current states, then assigns the positions again by following
    /// them from the anchors. Returns the transitions and the number of states.
    pub(super) fn run_pass(&mut self) -> (Transitions, usize) {
        let mut signatures = Vec::new();
        let mut states = std::mem::take(&mut self.states);
        states.sort_by_key(|positions| Reverse(positions.len()));
        let mut successors: Vec<((usize, Symbol), u32)> = Vec::new();
        for positions in &states {
            let Some(state) = self.classify_positions(positions, &mut signatures) else {
                continue;
            };
            successors.extend(positions.iter().filter_map(|&position| {
                let (input, output) = self.steps[position as usize]?;
                (signatures[state]
                    .get_output(input)
                    .is_none_or(|expected| expected == output))
                .then_some(((state, input), position + 1))
            }));
        }
        successors.sort_unstable();
        let mut transitions = Transitions::new();
        for chunk in successors.chunk_by(|a, b| a.0 == b.0) {
            let positions: Vec<u32> = chunk.iter().map(|&(_, position)| position).collect();
            if let Some((_, output)) = self.steps[positions[0] as usize - 1] {
                let target = self.classify_positions(&positions, &mut signatures);
                transitions.insert(chunk[0].0, (output, target));
            }
        }
        let mut anchor_states = vec![None; self.steps.len()];
        for anchor in &self.anchors {
            let state = self.classify_positions(anchor, &mut signatures);
            anchor
                .iter()
                .for_each(|&position| anchor_states[position as usize] = state);
        }
        self.states = vec![Vec::new(); signatures.len()];
        let mut current = None;
        for ((position, step), anchor_state) in (0..).zip(self.steps).zip(anchor_states) {
            current = current.or(anchor_state).and_then(|state| {
                self.states[state].push(position);
                follow_step(&transitions, state, *step)
            });
        }
        (transitions, signatures.len())
    }
}

/// The target of `step` from `state`, if it is decided and the output is the expected one.
pub(super) fn follow_step(transitions: &Transitions, state: usize, step: Step) -> Option<usize> {
    let (input, output) = step?;
    let &(expected, target) = transitions.get(&(state, input))?;
    target.filter(|_| output == expected)
}
