//! Compiles a formula to a monitor by progression.
//!
//! Each `X a` has a Boolean variable for "there is a next step, and `a` holds at it", and each
//! `a U b` one for the same statement about itself. After some steps, the value of any subformula is
//! a function of these variables. A state is that function for the whole formula at the first step,
//! together with the function that each past operator remembers from the last step. Past and future
//! operators can therefore be nested freely. At the end of a trace every variable is false.

use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexSet;

use super::bdd::{Bdd, BddLimitExceeded, BddTable};
use super::error::PropertyError;
use super::formula::{Field, Formula, Node};
use super::monitor::{MonitorState, PropertyMonitor, StepAlphabet, validate_size};
use crate::Kind;

/// The maximum number of subformula evaluations and substitution steps, which bounds compilation to
/// about a second.
const MAX_WORK: usize = 50_000_000;

impl From<BddLimitExceeded> for PropertyError {
    fn from(_: BddLimitExceeded) -> PropertyError {
        PropertyError::new(
            "its automaton is too large: building it exceeds the work limit; split it into several \
             properties",
        )
    }
}

struct Progression<'a> {
    formula: &'a Formula,
    table: BddTable,
    /// For each node, its variable, which only a future operator uses.
    variables: Vec<Bdd>,
    /// For each node, its value at the current step.
    values: Vec<Bdd>,
    /// For each variable of the previous step, its value in the variables of the current step. The
    /// last variable is the whole formula before the first step.
    replacements: Vec<Bdd>,
    substitution_results: HashMap<Bdd, Bdd>,
}

/// Builds the monitor of `formula`. If `has_unobserved_inputs`, a continuation may also use inputs
/// that are not in `alphabet`.
pub(super) fn compile_formula(
    formula: &Formula,
    alphabet: StepAlphabet<'_>,
    has_unobserved_inputs: bool,
) -> Result<PropertyMonitor, PropertyError> {
    let has_unobserved_outputs = alphabet.has_unobserved_outputs;
    let inputs = formula.classify_names(Field::Input, alphabet.inputs, has_unobserved_inputs)?;
    let outputs =
        formula.classify_names(Field::Output, alphabet.outputs, has_unobserved_outputs)?;
    let node_count = formula.nodes.len();
    let mut table = BddTable::new();
    let variables = (0..=node_count).map(|index| table.intern_variable(index));
    let mut progression = Progression {
        formula,
        variables: variables.collect(),
        table,
        values: vec![Bdd::FALSE; node_count],
        replacements: vec![Bdd::FALSE; node_count + 1],
        substitution_results: HashMap::new(),
    };
    let is_past = |node: &&Node| matches!(node, Node::Yesterday(_) | Node::Since(..));
    let mut start = vec![Bdd::FALSE; formula.nodes.iter().filter(is_past).count()];
    start.push(progression.variables[node_count]);

    let mut states: IndexSet<Vec<Bdd>, DefaultHashBuilder> = IndexSet::from_iter([start]);
    let (mut successors, mut is_violation) = (Vec::new(), Vec::new());
    let mut is_atom_true = vec![false; formula.atoms.len()];
    while let Some(state) = states.get_index(is_violation.len()).cloned() {
        validate_size(states.len(), inputs.effects.len() * outputs.effects.len())?;
        is_violation.push(match is_violation.len() {
            0 => !evaluate_on_empty_trace(formula),
            _ => !progression.table.evaluate_at_false(state[state.len() - 1]),
        });
        for input in &inputs.effects {
            for output in &outputs.effects {
                if successors.len() * node_count + progression.table.visit_count > MAX_WORK {
                    return Err(BddLimitExceeded.into());
                }
                is_atom_true.fill(false);
                for &atom in input.iter().chain(output) {
                    is_atom_true[atom] = true;
                }
                let successor = progression.compute_successor(&state, &is_atom_true)?;
                successors.push(MonitorState(states.insert_full(successor).0 as u32));
            }
        }
    }
    let mut monitor = PropertyMonitor::new(inputs, outputs, successors, &is_violation);
    if alphabet.kind != Kind::Dfa {
        monitor.restrict_to_bad_prefixes();
    }
    Ok(monitor)
}

/// Atoms and the primitive temporal operators need a step, so they are false on the empty trace.
fn evaluate_on_empty_trace(formula: &Formula) -> bool {
    let mut values: Vec<bool> = Vec::new();
    for &node in &formula.nodes {
        values.push(match node {
            Node::True => true,
            Node::Not(operand) => !values[operand],
            Node::And(left, right) => values[left] && values[right],
            _ => false,
        });
    }
    values[formula.root]
}

impl Progression<'_> {
    /// A state has one function for each past operator, and then that of the whole formula.
    fn compute_successor(
        &mut self,
        state: &[Bdd],
        is_atom_true: &[bool],
    ) -> Result<Vec<Bdd>, BddLimitExceeded> {
        self.substitution_results.clear();
        let mut successor = Vec::with_capacity(state.len());
        for (index, &node) in self.formula.nodes.iter().enumerate() {
            self.values[index] = match node {
                Node::True => Bdd::TRUE,
                Node::Atom(atom) => Bdd::from_bool(is_atom_true[atom]),
                Node::Not(operand) => {
                    let value = self.values[operand];
                    self.table.apply_ite(value, Bdd::FALSE, Bdd::TRUE)?
                }
                Node::And(left, right) => {
                    let (left, right) = (self.values[left], self.values[right]);
                    self.table.apply_ite(left, right, Bdd::FALSE)?
                }
                Node::Next(operand) => {
                    self.replacements[index] = self.values[operand];
                    self.variables[index]
                }
                Node::Until(left, right) => {
                    let value = self.expand_once(left, right, self.variables[index])?;
                    self.replacements[index] = value;
                    value
                }
                Node::Yesterday(operand) => {
                    let previous = self.advance_function(state[successor.len()])?;
                    successor.push(self.values[operand]);
                    previous
                }
                Node::Since(left, right) => {
                    let previous = self.advance_function(state[successor.len()])?;
                    let value = self.expand_once(left, right, previous)?;
                    successor.push(value);
                    value
                }
            };
        }
        self.replacements[self.values.len()] = self.values[self.formula.root];
        let verdict = self.advance_function(state[successor.len()])?;
        if verdict.is_constant() {
            // The past no longer matters, so all such states are merged.
            successor.fill(Bdd::FALSE);
        }
        successor.push(verdict);
        Ok(successor)
    }

    /// Rewrites a function of the previous step in the variables of the current step. It may depend
    /// only on nodes that have been evaluated.
    fn advance_function(&mut self, function: Bdd) -> Result<Bdd, BddLimitExceeded> {
        let results = &mut self.substitution_results;
        self.table
            .substitute_variables(function, &self.replacements, results)
    }

    /// Returns `right | (left & adjacent)`, the expansion of both `U` and `S`.
    fn expand_once(
        &mut self,
        left: usize,
        right: usize,
        adjacent: Bdd,
    ) -> Result<Bdd, BddLimitExceeded> {
        let (left, right) = (self.values[left], self.values[right]);
        let continued = self.table.apply_ite(left, adjacent, Bdd::FALSE)?;
        self.table.apply_ite(right, Bdd::TRUE, continued)
    }
}
