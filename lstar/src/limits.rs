//! The limits that are enforced elsewhere and quoted in error messages.

/// The maximum number of transitions in a model or a hypothesis, at 8 bytes each.
pub(crate) const MAX_TRANSITIONS: usize = 100_000_000;
/// The maximum number of nodes, and of table slots, in the observation tree: about 8 GB in total.
pub(crate) const MAX_TREE_SIZE: usize = 1 << 29;
/// The maximum total length of the words in a `WordOracle`, at 8 bytes for each input.
pub(crate) const MAX_CACHED_WORD_INPUTS: usize = 1 << 29;
/// The newest journal format version that is read.
pub(crate) const JOURNAL_VERSION: u64 = 2;
