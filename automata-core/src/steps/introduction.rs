//! The description of a method that precedes its steps.

/// What a reader needs to know to follow a learner's steps.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Introduction {
    /// The method and its parameters, such as `k-tails with k = 2`.
    pub method: String,
    /// Two sentences on how the method works.
    pub idea: String,
    /// One sentence on what a merge's score counts, if the method has scores.
    pub score: Option<String>,
}
