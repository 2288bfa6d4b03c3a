//! The learning methods and their names.

use std::fmt;

/// A passive learning algorithm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Selects the scorers and the search budget from the traces.
    #[default]
    Auto,
    /// Evidence-driven state merging over the whole blue fringe.
    Edsm,
    /// Merges states whose next [`k`](crate::Config::k) events are the same.
    KTails,
    /// Merges each blue state into the first compatible red state.
    Rpni,
    /// Merges nothing: the prefix tree acceptor.
    Pta,
    /// Merges two states if the Bayes factor favours one shared event distribution over two.
    Bayes,
    /// Merges states whose event frequencies do not differ significantly.
    Alergia,
    /// Finds a minimal complete DFA consistent with the sample and proves minimality, or else
    /// returns bounds on its size.
    Exact,
}

impl Method {
    /// Every method.
    pub const ALL: &[Method] = &[
        Self::Auto,
        Self::Edsm,
        Self::KTails,
        Self::Rpni,
        Self::Pta,
        Self::Bayes,
        Self::Alergia,
        Self::Exact,
    ];

    /// The name used on the command line and in model files.
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Edsm => "edsm",
            Self::KTails => "k-tails",
            Self::Rpni => "rpni",
            Self::Pta => "pta",
            Self::Bayes => "bayes",
            Self::Alergia => "alergia",
            Self::Exact => "exact",
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.get_name())
    }
}
