//! The result type that the exact searches share.

use automata_core::Machine;

/// The result of one search round for one state count.
pub(super) enum SearchOutcome {
    Satisfiable(Box<Machine>),
    Unsatisfiable,
    Undecided,
}
