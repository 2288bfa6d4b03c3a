//! The selection of a [`Testing`] method from options that may be absent.

use crate::config::Testing;
use crate::error::OptionError;

/// The bound of a complete suite, in states, if none is given. Each extra state multiplies the cost
/// by about the number of inputs.
const DEFAULT_EXTRA_STATES: usize = 1;

/// A [`Testing`] method without its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TesterKind {
    /// [`Testing::Guided`]
    Guided,
    /// [`Testing::RandomWp`]
    RandomWp,
    /// [`Testing::Wp`]
    Wp,
    /// [`Testing::W`]
    W,
}

/// Selects the testing method. `tester` defaults to Wp if `extra_states` is given, and otherwise to
/// guided testing. `extra_states` defaults to 1, and is an error with a random tester.
pub fn resolve_testing(
    tester: Option<TesterKind>,
    extra_states: Option<usize>,
) -> Result<Testing, OptionError> {
    let bound = extra_states.unwrap_or(DEFAULT_EXTRA_STATES);
    match (tester, extra_states) {
        (None | Some(TesterKind::Guided), None) => Ok(Testing::Guided),
        (Some(TesterKind::RandomWp), None) => Ok(Testing::RandomWp),
        (None | Some(TesterKind::Wp), _) => Ok(Testing::Wp {
            extra_states: bound,
        }),
        (Some(TesterKind::W), _) => Ok(Testing::W {
            extra_states: bound,
        }),
        (Some(TesterKind::Guided | TesterKind::RandomWp), Some(_)) => {
            Err(OptionError::ExtraStatesWithRandomTester)
        }
    }
}
