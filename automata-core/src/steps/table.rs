//! The steps of learning by queries.

use super::word::Word;
use crate::Machine;

/// A membership query that was sent to the system.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Query {
    /// Its inputs.
    pub word: Word,
    /// A Mealy machine's outputs along it, or else the output of the state that it reaches.
    pub output: String,
}

/// A row of an observation table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableRow {
    /// The prefix that labels the row.
    pub word: Word,
    /// One entry for each experiment.
    pub cells: Vec<String>,
}

/// An observation table. A large one is truncated, and records the omitted counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// E, in insertion order.
    pub experiments: Vec<Word>,
    /// The rows of S, in insertion order.
    pub access_rows: Vec<TableRow>,
    /// The rows of S·Σ that are not in S.
    pub successor_rows: Vec<TableRow>,
    /// The number of omitted rows.
    pub omitted_rows: usize,
    /// The number of omitted experiments.
    pub omitted_experiments: usize,
}

/// The reason why a table does not yet define a hypothesis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Defect {
    /// A row of S·Σ equals no row of S, so its word moves into S.
    NotClosed {
        /// The prefix of that row.
        word: Word,
    },
    /// Two equal rows of S differ after an input, so `input` followed by `experiment` is added to
    /// E.
    NotConsistent {
        /// The earlier row's word.
        first: Word,
        /// The later row's word.
        second: Word,
        /// The input that leads to unequal rows.
        input: String,
        /// The experiment in which those differ.
        experiment: Word,
    },
}

/// One step of learning by queries.
#[derive(Clone, Debug, PartialEq)]
pub enum TableStep {
    /// The learner made membership queries whose outputs were not cached.
    Queries {
        /// The first of them, in order.
        queries: Vec<Query>,
        /// The number of omitted queries.
        omitted: usize,
    },
    /// L* has filled its table and checked it for closedness and consistency.
    Table {
        /// The table.
        table: Table,
        /// Its first defect; `None` if it is closed and consistent.
        defect: Option<Defect>,
    },
    /// A learner without a table (Kearns–Vazirani or L#) found a state.
    NewState {
        /// Its access sequence.
        access: Word,
    },
    /// The learner proposes a machine.
    Hypothesis {
        /// The hypothesis.
        machine: Machine,
        /// The access sequence of each of its states.
        access: Vec<Word>,
    },
    /// The system and the hypothesis disagree on a word.
    Counterexample {
        /// The word.
        word: Word,
        /// The hypothesis's output, in the form of [`Query::output`].
        predicted: String,
        /// The system's output.
        observed: String,
    },
    /// Angluin's L* adds the prefixes of a counterexample to S.
    PrefixesAdded {
        /// The prefixes that were not yet in S.
        words: Vec<Word>,
    },
    /// Binary search found the suffix of a counterexample that splits a state.
    Split {
        /// The access sequence of that state.
        state: Word,
        /// The word that the hypothesis incorrectly mapped to that state.
        word: Word,
        /// The suffix that separates the two. The Rivest–Schapire variant adds it to E.
        suffix: Word,
    },
    /// No counterexample was found.
    Finished {
        /// Whether equivalence was proved, rather than only tested.
        proved: bool,
    },
}
