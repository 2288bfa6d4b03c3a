//! A prefilter for a blue state that starts a long chain, whose cost does not grow with the number
//! of red states.
//!
//! If the red core is nearly complete, the chain leads almost every red state to a conflict at its
//! last label. The few exceptions are found once for a window of the chain: forwards from every red
//! state at the end of the window, and then backwards through it. A conflict is permanent, so the
//! result serves each state of the window when it becomes blue.

use super::shortcuts::Shortcuts;
use crate::engine::{Hypothesis, Id, RedCore, UNLABELLED};

/// The number of states in a window, beyond one for each transition of the red core.
const MIN_WINDOW_LENGTH: usize = 1_024;
/// A window is discarded if its states have more than this many candidates on average. It bounds
/// the memory.
const MAX_MEAN_CANDIDATES: usize = 16;
/// The number of steps in which the runs from all red states converge to a few. It trades the length
/// of a window for fewer forward runs.
const CONVERGENCE_LENGTH: usize = 256;
/// The approximate work of one forward run, in joins.
const WORK_PER_FORWARD_RUN: u64 = 64;

const NO_STATE: u32 = u32::MAX;

/// Consecutive states of a path, with the red states that each may be compatible with.
#[derive(Clone, Default)]
struct Window {
    /// Each state, with the symbol of the next edge of the path, from the last to the first.
    path: Vec<(Id, u32)>,
    /// The number of red states that the candidates cover.
    red_count: u32,
    /// The red indices of the candidates, grouped by state as in `path`, and sorted in each group.
    candidates: Vec<u32>,
    group_starts: Vec<u32>,
}

impl Window {
    fn get_candidates(&self, position: usize) -> &[u32] {
        &self.candidates
            [self.group_starts[position] as usize..self.group_starts[position + 1] as usize]
    }
}

#[derive(Clone, Default)]
pub(super) struct ChainFilter {
    windows: Vec<Window>,
    /// By state: the index of its latest window, and its position there. Empty until first used.
    locations: Vec<(u32, u32)>,
    /// By state: its index in promotion order, if it is red. Empty until first used.
    red_indices: Vec<u32>,
    indexed_red_count: usize,
    /// The work spent on red states that no window covered. A window is built only when this
    /// exceeds its cost, which bounds the overhead if windows do not help.
    uncovered_work: u64,
}

impl ChainFilter {
    /// Calls `on_candidate`, in ascending order from `first_index`, with the index of each red state
    /// that `blue` may merge with.
    pub(super) fn filter_candidates(
        &mut self,
        hypothesis: &Hypothesis,
        shortcuts: &mut Shortcuts,
        (blue, first_index): (Id, u32),
        mut on_candidate: impl FnMut(u32),
    ) {
        let reds = hypothesis.get_red_states();
        let red_count = reds.len() as u32;
        let window_cost = MIN_WINDOW_LENGTH as u64
            + u64::from(red_count) * (WORK_PER_FORWARD_RUN + hypothesis.get_symbol_count() as u64);
        if self.uncovered_work > window_cost {
            self.uncovered_work = 0;
            self.add_window(hypothesis, shortcuts, blue);
        }
        let Some((window_index, position)) = self.find_location(blue) else {
            self.uncovered_work += u64::from(red_count - first_index) * WORK_PER_FORWARD_RUN;
            return (first_index..red_count).for_each(on_candidate);
        };
        self.index_red_states(hypothesis);
        let window = &self.windows[window_index];
        let candidates = window.get_candidates(position).iter().copied();
        let uncovered = first_index.max(window.red_count)..red_count;
        let mut work = 0;
        for index in candidates
            .filter(|&index| index >= first_index)
            .chain(uncovered)
        {
            let pair = (reds[index as usize], blue);
            let step_count = self.find_conflict(hypothesis, window, position, pair);
            work += step_count.unwrap_or(WORK_PER_FORWARD_RUN);
            if step_count.is_none() {
                on_candidate(index);
            }
        }
        self.uncovered_work += work;
    }

    fn find_location(&self, state: Id) -> Option<(usize, usize)> {
        let &(window_index, position) = self.locations.get(state as usize)?;
        let window = self.windows.get(window_index as usize)?;
        let &(stored_state, _) = window.path.get(position as usize)?;
        (stored_state == state).then_some((window_index as usize, position as usize))
    }

    fn index_red_states(&mut self, hypothesis: &Hypothesis) {
        self.red_indices.resize(hypothesis.len(), 0);
        let reds = hypothesis.get_red_states();
        for index in self.indexed_red_count..reds.len() {
            self.red_indices[reds[index] as usize] = index as u32;
        }
        self.indexed_red_count = reds.len();
    }

    /// Returns the number of steps after which the path from `blue`, at `position`, leads `red` to a
    /// state that `window` covers and excludes.
    fn find_conflict(
        &self,
        hypothesis: &Hypothesis,
        window: &Window,
        position: usize,
        (red, blue): (Id, Id),
    ) -> Option<u64> {
        let mut state = red;
        for (step_count, position) in (1..WORK_PER_FORWARD_RUN).zip((0..=position).rev()) {
            let red_index = self.red_indices[state as usize];
            if red_index < window.red_count
                && window
                    .get_candidates(position)
                    .binary_search(&red_index)
                    .is_err()
            {
                return Some(step_count);
            }
            state = match hypothesis.find_edge(state, window.path[position].1)? {
                edge if edge == blue => red,
                edge => {
                    Some(hypothesis.get_target(edge)).filter(|&next| hypothesis.is_red(next))?
                }
            };
        }
        None
    }

    /// Builds a window that starts at `blue`. It replaces the window that contains `blue`.
    fn add_window(&mut self, hypothesis: &Hypothesis, shortcuts: &mut Shortcuts, blue: Id) {
        let Some(window) = build_window(hypothesis, shortcuts, blue) else {
            return;
        };
        let window_index = self
            .find_location(blue)
            .map_or(self.windows.len(), |(index, _)| index);
        self.locations.resize(hypothesis.len(), (0, 0));
        for (position, &(state, _)) in (0..).zip(&window.path) {
            self.locations[state as usize] = (window_index as u32, position);
        }
        match self.windows.get_mut(window_index) {
            Some(previous_window) => *previous_window = window,
            None => self.windows.push(window),
        }
    }
}

/// Returns `None` if there are too many candidates.
fn build_window(hypothesis: &Hypothesis, shortcuts: &mut Shortcuts, blue: Id) -> Option<Window> {
    let reds = hypothesis.get_red_states();
    let core = RedCore::new(hypothesis);
    let tables = TransitionTables::new(&core, hypothesis.get_symbol_count())?;
    let (mut path, mut state) = (Vec::new(), blue);
    for _ in 0..MIN_WINDOW_LENGTH + core.transitions.len() {
        let mut next = None;
        hypothesis.for_each_edge(state, |symbol, edge| next = Some((symbol, edge)));
        let Some((symbol, child)) = next else { break };
        path.push((state, symbol));
        state = child;
    }
    path.reverse();
    let mut is_candidate = |red| {
        let ((kept, folded), _) = shortcuts.follow_chain(hypothesis, blue, (red, state));
        let labels = [kept, folded].map(|state| hypothesis.get_label(state));
        labels[0] == labels[1] || labels.contains(&UNLABELLED)
    };
    // Only the states that the last few edges can lead to need a forward run. The candidates along
    // those edges are then incomplete, so the window excludes them.
    let tail_length = CONVERGENCE_LENGTH.min(path.len() / 2);
    let mut group: Vec<u32> = (0..reds.len() as u32).collect();
    for &(_, symbol) in path[..tail_length].iter().rev() {
        group.retain_mut(|state| {
            *state = tables.targets[tables.get_index(*state, symbol)];
            *state != NO_STATE
        });
        group.sort_unstable();
        group.dedup();
    }
    group.retain(|&index| is_candidate(reds[index as usize]));
    let (mut candidates, mut group_starts) = (Vec::new(), vec![0]);
    for &(_, symbol) in &path {
        let start = candidates.len();
        candidates.extend(&tables.open_states[symbol as usize]);
        for &target in &group {
            tables.append_sources(target, symbol, &mut candidates);
        }
        if candidates.len() > MAX_MEAN_CANDIDATES * path.len() {
            return None;
        }
        candidates[start..].sort_unstable();
        group.clear();
        group.extend(&candidates[start..]);
        group_starts.push(candidates.len() as u32);
    }
    path.drain(..tail_length);
    group_starts.drain(..tail_length);
    Some(Window {
        path,
        red_count: reds.len() as u32,
        candidates,
        group_starts,
    })
}

/// A nearly complete red core, with its reversed transitions. States are red indices, and each table
/// has an entry for every state and symbol.
struct TransitionTables {
    symbol_count: usize,
    targets: Vec<u32>,
    /// The head of the list of the states that the symbol leads to this state.
    first_sources: Vec<u32>,
    /// The next state in the list that this state is in, for the symbol.
    next_sources: Vec<u32>,
    /// By symbol: the states in which it does not lead to a red state.
    open_states: Vec<Vec<u32>>,
}

impl TransitionTables {
    /// Returns `None` if a symbol has more than `MAX_MEAN_CANDIDATES` open states on average.
    fn new(core: &RedCore, symbol_count: usize) -> Option<Self> {
        let entry_count = core.get_state_count() * symbol_count;
        if entry_count - core.transitions.len() > MAX_MEAN_CANDIDATES * symbol_count {
            return None;
        }
        let mut tables = Self {
            symbol_count,
            targets: vec![NO_STATE; entry_count],
            first_sources: vec![NO_STATE; entry_count],
            next_sources: vec![NO_STATE; entry_count],
            open_states: vec![Vec::new(); symbol_count],
        };
        for transition in &core.transitions {
            let source_index = tables.get_index(transition.source, transition.symbol);
            let target_index = tables.get_index(transition.target, transition.symbol);
            tables.targets[source_index] = transition.target;
            tables.next_sources[source_index] =
                std::mem::replace(&mut tables.first_sources[target_index], transition.source);
        }
        for index in (0..entry_count).filter(|&index| tables.targets[index] == NO_STATE) {
            tables.open_states[index % symbol_count].push((index / symbol_count) as u32);
        }
        Some(tables)
    }

    #[inline(always)]
    fn get_index(&self, state: u32, symbol: u32) -> usize {
        state as usize * self.symbol_count + symbol as usize
    }

    /// Appends the states that `symbol` leads to `target`.
    #[inline]
    fn append_sources(&self, target: u32, symbol: u32, sources: &mut Vec<u32>) {
        let mut source = self.first_sources[self.get_index(target, symbol)];
        while source != NO_STATE {
            sources.push(source);
            source = self.next_sources[self.get_index(source, symbol)];
        }
    }
}
