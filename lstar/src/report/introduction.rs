//! The description of each method that opens a replay.

use automata_core::steps::Introduction;

use crate::config::Method;

impl Method {
    /// Returns the method's full name, and how it works.
    pub fn build_introduction(self) -> Introduction {
        let (method, idea) = match self {
            Self::LStar => (
                "Angluin's L*",
                "L* records the system's answers in a table, whose distinct rows are the states \
                 of a hypothesis. Each prefix of a counterexample becomes a row, until no \
                 counterexample is found.",
            ),
            Self::RivestSchapire => (
                "L* with Rivest–Schapire counterexample analysis",
                "L* records the system's answers in a table, whose distinct rows are the states \
                 of a hypothesis. One suffix of each counterexample becomes a column, which \
                 splits a state.",
            ),
            Self::KearnsVazirani => (
                "Kearns–Vazirani",
                "A discrimination tree of suffixes assigns each word to a state. Each \
                 counterexample yields a suffix that splits one state in two.",
            ),
            Self::Auto | Self::LSharp => (
                "L#",
                "L# stores every answer in an observation tree. A node is a new state once, for \
                 each known state, some word gives different outputs from the two.",
            ),
            Self::InputClasses => (
                "A discrimination tree over input classes",
                "Inputs that behave alike form a class, which is queried through one of them. \
                 Each counterexample splits a state or a class.",
            ),
        };
        Introduction {
            method: method.to_owned(),
            idea: idea.to_owned(),
            score: None,
        }
    }
}
