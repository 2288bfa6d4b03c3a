//! Reduced ordered binary decision diagrams, with explicit stacks and a bound on their work.

use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexSet;

/// The maximum number of memoised operations, which also bounds the number of nodes.
const MAX_CACHE_SIZE: usize = 2_000_000;

/// A Boolean function. Equal functions of one [`BddTable`] have equal values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Bdd(u32);

impl Bdd {
    pub(super) const FALSE: Bdd = Bdd(0);
    pub(super) const TRUE: Bdd = Bdd(1);

    pub(super) fn from_bool(value: bool) -> Bdd {
        Bdd(value.into())
    }

    pub(super) fn is_constant(self) -> bool {
        self.0 <= 1
    }
}

/// The table exceeded [`MAX_CACHE_SIZE`].
pub(super) struct BddLimitExceeded;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Decision {
    /// The variable's index plus 1, or 0 for a constant. Higher levels are nearer the root.
    level: u32,
    low: Bdd,
    high: Bdd,
}

pub(super) struct BddTable {
    decisions: IndexSet<Decision, DefaultHashBuilder>,
    cache: HashMap<[Bdd; 3], Bdd>,
    /// The number of nodes that substitutions have visited.
    pub(super) visit_count: usize,
}

impl BddTable {
    pub(super) fn new() -> BddTable {
        let constants = [Bdd::FALSE, Bdd::TRUE].map(|value| Decision {
            level: 0,
            low: value,
            high: value,
        });
        BddTable {
            decisions: constants.into_iter().collect(),
            cache: HashMap::new(),
            visit_count: 0,
        }
    }

    pub(super) fn intern_variable(&mut self, index: usize) -> Bdd {
        self.intern_decision(index as u32 + 1, Bdd::FALSE, Bdd::TRUE)
    }

    /// Returns the value of `function` when every variable is false.
    pub(super) fn evaluate_at_false(&self, mut function: Bdd) -> bool {
        while !function.is_constant() {
            function = self.get_decision(function).low;
        }
        function == Bdd::TRUE
    }

    /// Returns "if `condition` then `high` else `low`".
    pub(super) fn apply_ite(
        &mut self,
        condition: Bdd,
        high: Bdd,
        low: Bdd,
    ) -> Result<Bdd, BddLimitExceeded> {
        let (mut operands, mut stack) = ([condition, high, low], Vec::new());
        loop {
            if let Some(result) = self.find_ite(operands) {
                match stack.pop() {
                    Some(parent) => operands = parent,
                    None => return Ok(result),
                }
                continue;
            }
            if self.cache.len() > MAX_CACHE_SIZE {
                return Err(BddLimitExceeded);
            }
            let [first, second, third] = operands.map(|it| self.get_decision(it).level);
            let level = first.max(second).max(third);
            let [lows, highs] = [false, true].map(|value| {
                operands.map(|operand| match self.get_decision(operand) {
                    decision if decision.level != level => operand,
                    decision if value => decision.high,
                    decision => decision.low,
                })
            });
            match (self.find_ite(lows), self.find_ite(highs)) {
                (Some(low), Some(high)) => {
                    let result = self.intern_decision(level, low, high);
                    self.cache.insert(operands, result);
                }
                (None, _) => stack.push(std::mem::replace(&mut operands, lows)),
                (_, None) => stack.push(std::mem::replace(&mut operands, highs)),
            }
        }
    }

    /// Replaces each variable of `function` by its entry in `replacements`. `results` memoises
    /// calls with the same replacements.
    pub(super) fn substitute_variables(
        &mut self,
        function: Bdd,
        replacements: &[Bdd],
        results: &mut HashMap<Bdd, Bdd>,
    ) -> Result<Bdd, BddLimitExceeded> {
        let (mut current, mut stack) = (function, Vec::new());
        loop {
            let find_result = |function: Bdd| match function.is_constant() {
                true => Some(function),
                false => results.get(&function).copied(),
            };
            if let Some(result) = find_result(current) {
                match stack.pop() {
                    Some(parent) => current = parent,
                    None => return Ok(result),
                }
                continue;
            }
            self.visit_count += 1;
            let Decision { level, low, high } = self.get_decision(current);
            match (find_result(low), find_result(high)) {
                (Some(low), Some(high)) => {
                    let result = self.apply_ite(replacements[level as usize - 1], high, low)?;
                    results.insert(current, result);
                }
                (None, _) => stack.push(std::mem::replace(&mut current, low)),
                (_, None) => stack.push(std::mem::replace(&mut current, high)),
            }
        }
    }

    /// Returns the result of a trivial or memoised if-then-else.
    fn find_ite(&self, operands: [Bdd; 3]) -> Option<Bdd> {
        match operands {
            [Bdd::TRUE, result, _] | [Bdd::FALSE, _, result] | [result, Bdd::TRUE, Bdd::FALSE] => {
                Some(result)
            }
            [_, high, low] if high == low => Some(high),
            _ => self.cache.get(&operands).copied(),
        }
    }

    fn get_decision(&self, function: Bdd) -> Decision {
        self.decisions[function.0 as usize]
    }

    fn intern_decision(&mut self, level: u32, low: Bdd, high: Bdd) -> Bdd {
        if low == high {
            return low;
        }
        Bdd(self.decisions.insert_full(Decision { level, low, high }).0 as u32)
    }
}
