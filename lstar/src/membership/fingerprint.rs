//! The outputs of a query, hashed to one integer for fast comparison.

use crate::structures::observation_tree::Output;

/// Which outputs of a query are included in its fingerprint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OutputSelection {
    /// The last output.
    Last,
    /// All outputs of the suffix.
    Suffix,
}

/// A fingerprint of a sequence of outputs.
///
/// Unequal fingerprints prove unequal outputs. Two different sequences collide with probability
/// 2⁻⁶⁴, and even then no incorrect machine passes the equivalence oracle, which compares the
/// outputs themselves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct OutputFingerprint(pub(super) u64);

impl OutputFingerprint {
    /// The fingerprint of this sequence followed by `next`.
    #[inline]
    pub(crate) fn combine_with(self, next: OutputFingerprint) -> Self {
        let product = u128::from(self.0 ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        Self((product as u64 ^ (product >> 64) as u64).wrapping_add(next.0))
    }

    /// Adds a table cell to the fingerprint of a row. The result is independent of insertion order.
    pub(crate) fn add_cell(&mut self, column: usize, entry: OutputFingerprint) {
        let mixed = Self(column as u64)
            .combine_with(entry)
            .combine_with(Self(0));
        self.0 = self.0.wrapping_add(mixed.0);
    }

    /// The fingerprint of `outputs`, whose first element is the last output of the prefix.
    pub(super) fn from_outputs(
        outputs: impl Iterator<Item = Output>,
        selection: OutputSelection,
    ) -> Self {
        let outputs = outputs.skip(usize::from(selection == OutputSelection::Suffix));
        outputs.fold(Self(0), |fingerprint, output| {
            fingerprint.append_output(output, selection)
        })
    }

    /// The fingerprint after appending `output`.
    #[inline]
    pub(super) fn append_output(self, output: Output, selection: OutputSelection) -> Self {
        match selection {
            OutputSelection::Last => output.into(),
            OutputSelection::Suffix => self.combine_with(output.into()),
        }
    }
}

impl From<Output> for OutputFingerprint {
    fn from(output: Output) -> Self {
        Self(output.into())
    }
}
