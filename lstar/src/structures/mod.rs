//! The data structures that learners, oracles and the journal share. None of them queries a system.

pub(crate) mod automaton;
pub(crate) mod observation_tree;
pub(crate) mod query;
pub(crate) mod separating_word;
pub(crate) mod symbol_table;
