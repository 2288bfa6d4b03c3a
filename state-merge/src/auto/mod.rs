//! The default method, which selects its scorers and hyperparameters from the sample.

mod labelled;
mod positive;

use automata_core::{Kind, Label, Observer, Sample};

use crate::{Config, Error, Learned};

/// Dispatches on whether `sample` has negative traces or outputs.
pub(crate) fn learn_auto_model(
    sample: &Sample,
    config: &Config,
    observer: &mut dyn Observer,
) -> Result<Learned, Error> {
    if sample.infer_kind() == Kind::Dfa && sample.count_with_label(Label::Negative) == 0 {
        positive::learn_from_positive_traces(sample, config, observer)
    } else {
        labelled::learn_by_search(sample, config, observer)
    }
}
