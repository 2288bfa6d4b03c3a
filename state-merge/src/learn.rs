//! The entry point, which dispatches on the configured method.

use automata_core::timing::Timing;
use automata_core::{Frequencies, Kind, Label, Observer, Sample};

use crate::auto::learn_auto_model;
use crate::config::validate_input;
use crate::exact::learn_minimal_dfa;
use crate::greedy::learn_greedy_model;
use crate::training_set::TrainingSet;
use crate::{Config, Error, Learned, Method};

/// The fraction of [`Config::max_false_alarms`] that timing checks may add to the false alarms.
const TIMING_ALARM_SHARE: f64 = 1.0 / 3.0;

/// Learns a model of `sample`: a DFA, or a Mealy or Moore machine if its traces have outputs.
///
/// Unless [`Config::noise`] is set, the model is consistent with every trace. It does not depend on
/// the order of the traces or on the number of threads in rayon's pool. Pass `&mut ()` for no
/// observer.
pub fn learn(
    sample: &Sample,
    config: &Config,
    observer: &mut dyn Observer,
) -> Result<Learned, Error> {
    validate_input(sample, config)?;
    let mut learned = match config.method {
        Method::Auto => learn_auto_model(sample, config, observer),
        Method::Exact => learn_minimal_dfa(sample, &TrainingSet::new(sample)?, config, observer),
        _ => learn_greedy_model(sample, config, observer),
    }?;
    add_trace_statistics(&mut learned, sample, config);
    Ok(learned)
}

/// Stores the durations and event frequencies of the traces that the model does not overrule.
fn add_trace_statistics(learned: &mut Learned, sample: &Sample, config: &Config) {
    let noise = learned.noise.as_ref();
    let overruled = noise.map_or(&[][..], |noise| &noise.mislabelled_indices);
    let model = &mut learned.model;
    model.timing = Timing::estimate_from_sample(
        &model.machine,
        sample,
        overruled,
        TIMING_ALARM_SHARE * config.max_false_alarms,
    );
    // Traces with outputs or negative labels are usually tests, whose frequencies are arbitrary.
    let is_log =
        model.machine.get_kind() == Kind::Dfa && sample.count_with_label(Label::Negative) == 0;
    model.frequencies = is_log.then(|| Frequencies::from_sample(sample, overruled));
}
