//! The SAT encoding of "a complete DFA with exactly this many states is consistent with these
//! nodes".
//!
//! This is Heule and Verwer's colouring of the prefix tree. Symmetry breaking fixes one of a
//! machine's many state numberings, so that a proof need not refute them all: the nodes of a clique
//! take the first states, and the others are numbered breadth-first from there, following
//! Ulyantsev, Zakirzyanov and Shalyto.

use automata_core::{Machine, NodeId, PrefixTree, Symbol};
use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};
use hashbrown::HashMap;

use super::clique::ApartnessChecker;
use super::dfa;
use super::outcome::SearchOutcome;

/// The maximum formula size, in clauses. It takes about 250 MB in the solver and one second to
/// generate.
const MAX_CLAUSES: usize = 4_000_000;

/// The formula would exceed [`MAX_CLAUSES`].
pub(super) struct FormulaTooLarge;

/// The solver callback that stops it at the end of its time slice.
#[derive(Default)]
struct SolverBudget {
    /// The remaining budget, in joins. A negative value is deducted from later slices.
    remaining_work: i64,
    /// A conflict takes time roughly in proportion to the size of the formula.
    conflict_cost: i64,
}

impl Callbacks for SolverBudget {
    fn on_new_clause(&mut self, _: &[Lit], _: ClauseKind) {
        self.remaining_work -= self.conflict_cost;
    }

    fn stop(&self) -> bool {
        self.remaining_work <= 0
    }
}

/// A one-hot encoding of a state: one literal per state, of which exactly one is true.
type OneHotState = Vec<Lit>;

pub(super) struct Formula<'a> {
    solver: Solver<SolverBudget>,
    tree: &'a PrefixTree,
    clique: &'a [NodeId],
    apartness: ApartnessChecker<'a>,
    state_count: usize,
    false_literal: Lit,
    /// Whether each state accepts.
    accepting: Vec<Lit>,
    /// The target of each transition, row after row.
    targets: Vec<OneHotState>,
    /// The state of each node that has been added.
    colours: HashMap<NodeId, OneHotState>,
}

impl<'a> Formula<'a> {
    /// Creates the formula for the root and the clique only. `state_count` must be at least the
    /// clique's size.
    pub(super) fn new(
        tree: &'a PrefixTree,
        clique: &'a [NodeId],
        state_count: usize,
    ) -> Result<Self, FormulaTooLarge> {
        let mut solver = Solver::new(SolverOpts::default(), SolverBudget::default());
        let false_literal = Lit::new(solver.new_var_default(), true);
        solver.add_clause_reuse(&mut vec![!false_literal]);
        let mut formula = Formula {
            solver,
            tree,
            clique,
            apartness: ApartnessChecker::new(tree),
            state_count,
            false_literal,
            accepting: Vec::new(),
            targets: Vec::new(),
            colours: HashMap::new(),
        };
        formula.accepting = (0..state_count)
            .map(|_| formula.create_variable())
            .collect();
        let transitions = state_count * tree.get_inputs().len();
        formula.check_capacity(transitions)?;
        for _ in 0..transitions {
            let target = formula.create_one_hot_state(&vec![true; state_count]);
            formula.targets.push(target);
        }
        formula.add_path(NodeId::ROOT)?;
        formula.add_symmetry_breaking();
        clique.iter().try_for_each(|&node| formula.add_path(node))?;
        Ok(formula)
    }

    /// Adds the constraints of node `end` and all its ancestors.
    pub(super) fn add_path(&mut self, end: NodeId) -> Result<(), FormulaTooLarge> {
        let get_parent =
            |&node: &NodeId| (node != NodeId::ROOT).then(|| self.tree.get_parent(node));
        let missing: Vec<NodeId> = std::iter::successors(Some(end), get_parent)
            .take_while(|node| !self.colours.contains_key(node))
            .collect();
        self.check_capacity(missing.len())?;
        for &node in missing.iter().rev() {
            self.add_node(node);
        }
        Ok(())
    }

    /// Extends the solver's budget by about the running time of `work` joins.
    pub(super) fn add_budget(&mut self, work: u64) {
        self.solver.cb_mut().remaining_work += work as i64;
    }

    /// Searches for a machine consistent with the nodes added so far.
    pub(super) fn solve_formula(&mut self) -> SearchOutcome {
        if self.solver.cb().stop() {
            return SearchOutcome::Undecided;
        }
        let clause_count = self.solver.num_clauses() as i64;
        self.solver.cb_mut().conflict_cost = 1 + clause_count / 20;
        let outcome = self.solver.solve_limited(&[]);
        // Also charge for assigning every variable once, and for checking the solution against the
        // tree.
        self.solver.cb_mut().remaining_work -= clause_count / 4 + self.tree.get_node_count() as i64;
        if outcome == lbool::TRUE {
            SearchOutcome::Satisfiable(self.decode_machine().into())
        } else if outcome == lbool::FALSE {
            SearchOutcome::Unsatisfiable
        } else {
            SearchOutcome::Undecided
        }
    }

    fn decode_machine(&self) -> Machine {
        let is_true = |&literal: &Lit| self.solver.value_lit(literal) == lbool::TRUE;
        let decode_state = |choice: &OneHotState| choice.iter().position(is_true).unwrap_or(0);
        // The initial state must be state 0, so swap that index with the index of the root's state.
        let start = decode_state(&self.colours[&NodeId::ROOT]);
        let swap_with_start = |state| match state {
            0 => start,
            _ if state == start => 0,
            _ => state,
        };
        dfa::build_complete_dfa(
            self.tree.get_inputs(),
            (0..self.state_count).map(|state| is_true(&self.accepting[swap_with_start(state)])),
            |state, input| {
                swap_with_start(decode_state(
                    &self.targets[self.get_transition_index(swap_with_start(state), input)],
                ))
            },
        )
    }

    fn add_node(&mut self, node: NodeId) {
        let possible = self.compute_possible_states(node);
        let colour = self.create_one_hot_state(&possible);
        if let Some(label) = self.tree.get_output(node) {
            for (state, &node_has_state) in colour.iter().enumerate() {
                let accepts = self.accepting[state].apply_sign(label == Symbol::ACCEPT);
                self.add_clause(&[!node_has_state, accepts]);
            }
        }
        if node != NodeId::ROOT {
            let sources = self.colours[&self.tree.get_parent(node)].clone();
            for (source, &parent_has_state) in sources.iter().enumerate() {
                let transition_index = self.get_transition_index(source, self.tree.get_input(node));
                for (target, &node_has_state) in colour.iter().enumerate() {
                    let has_transition = self.targets[transition_index][target];
                    self.add_clause(&[!parent_has_state, !has_transition, node_has_state]);
                    self.add_clause(&[!parent_has_state, !node_has_state, has_transition]);
                }
            }
        }
        self.colours.insert(node, colour);
    }

    /// Returns which states `node` can have. The apartness check uses the whole tree, so this
    /// includes constraints from nodes not yet added.
    fn compute_possible_states(&mut self, node: NodeId) -> Vec<bool> {
        let clique_index = self.clique.iter().position(|&member| member == node);
        let is_possible = |state| match (clique_index, self.clique.get(state)) {
            (Some(clique_index), _) => state == clique_index,
            (None, Some(&member)) => !self.apartness.are_apart(node, member),
            (None, None) => true,
        };
        (0..self.state_count).map(is_possible).collect()
    }

    /// Enforces breadth-first numbering. In the sequence of the root's state followed by the
    /// targets in row order, each state outside the clique must first appear after the preceding
    /// state and before its own row.
    fn add_symmetry_breaking(&mut self) {
        let mut choices = vec![self.colours[&NodeId::ROOT].clone()];
        choices.extend_from_slice(&self.targets);
        let mut seen = vec![self.false_literal; self.state_count];
        seen[..self.clique.len()].fill(!self.false_literal);
        for (position, choice) in choices.iter().enumerate() {
            // In descending order, so that `seen[state - 1]` still covers only the earlier choices.
            for state in (self.clique.len()..self.state_count).rev() {
                let seen_now = self.create_variable();
                self.add_clause(&[!choice[state], seen[state - 1]]);
                self.add_clause(&[!seen_now, seen[state], choice[state]]);
                self.add_clause(&[seen_now, !seen[state]]);
                self.add_clause(&[seen_now, !choice[state]]);
                seen[state] = seen_now;
                if position == self.get_transition_index(state, Symbol(0)) {
                    self.add_clause(&[seen_now]);
                }
            }
        }
    }

    fn create_one_hot_state(&mut self, possible: &[bool]) -> OneHotState {
        let mut choice = vec![self.false_literal; self.state_count];
        for state in (0..self.state_count).filter(|&state| possible[state]) {
            choice[state] = self.create_variable();
            for earlier in 0..state {
                self.add_clause(&[!choice[earlier], !choice[state]]);
            }
        }
        self.add_clause(&choice);
        choice
    }

    /// Fails if `one_hot_count` more one-hot states, with their linking clauses, could exceed
    /// [`MAX_CLAUSES`].
    fn check_capacity(&self, one_hot_count: usize) -> Result<(), FormulaTooLarge> {
        let added_clause_count =
            one_hot_count.saturating_mul(3 * self.state_count * self.state_count);
        if added_clause_count > MAX_CLAUSES.saturating_sub(self.solver.num_clauses() as usize) {
            return Err(FormulaTooLarge);
        }
        Ok(())
    }

    fn get_transition_index(&self, state: usize, input: Symbol) -> usize {
        state * self.tree.get_inputs().len() + input.as_index()
    }

    fn create_variable(&mut self) -> Lit {
        Lit::new(self.solver.new_var_default(), true)
    }

    fn add_clause(&mut self, clause: &[Lit]) {
        if !clause.contains(&!self.false_literal) {
            self.solver.add_clause_reuse(&mut clause.to_vec());
        }
    }
}
