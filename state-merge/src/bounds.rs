//! The size bounds that the exact method proves.

use std::fmt;

/// Bounds on the number of states of a minimal complete DFA consistent with a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// No complete DFA with fewer states is consistent with the sample.
    pub lower: usize,
    /// A complete DFA with this many states is consistent with the sample.
    pub upper: usize,
}

impl Bounds {
    /// Whether `lower` equals `upper`, which proves the machine minimal.
    pub fn is_tight(self) -> bool {
        self.lower == self.upper
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Bounds { lower, upper } = self;
        if self.is_tight() {
            return f
                .write_str("Proved minimal: no complete DFA with fewer states fits the traces.");
        }
        write!(
            f,
            "Not proved minimal: the search stopped early. The smallest complete DFA that fits \
             the traces has between {lower} and {upper} states. A longer --time-limit may narrow \
             that, but the auto method suits large problems better."
        )
    }
}
