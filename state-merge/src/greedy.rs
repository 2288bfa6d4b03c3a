//! The methods that make a single greedy pass of merges.

use automata_core::steps::Policy;
use automata_core::{Machine, Observer, Sample};

use crate::config::validate_input;
use crate::engine::{Counting, Hypothesis, Labelling, NullScorer, RedCore, Scorer, Worker};
use crate::explain::StepEmitter;
use crate::scores::{Alergia, BayesFactor, SharedLabels, StatesEliminated};
use crate::strategy::{
    CandidateFilter, DecisionSelector, Strategy, run_first_fit, run_full_fringe,
};
use crate::tails::TailPartition;
use crate::training_set::TrainingSet;
use crate::{Config, Error, Learned, Method, Score};

const POSITIVE_ONLY_EDSM_NOTE: &str = "There are no negative traces, so EDSM did not merge final \
    states with non-final states. Use the auto method for positive-only samples.";
const POSITIVE_ONLY_RPNI_NOTE: &str = "There are no negative traces, so RPNI rejected no merge, and \
    the machine accepts everything. Use the auto method for positive-only samples.";

/// Learns a model with the single-pass method `config.method`.
pub(crate) fn learn_greedy_model(
    sample: &Sample,
    config: &Config,
    observer: &mut dyn Observer,
) -> Result<Learned, Error> {
    let method = config.method;
    let training_set = TrainingSet::new(sample)?;
    let emitter = &mut StepEmitter::new(&training_set, observer);
    emitter.emit_prefix_tree();
    let is_positive_only = training_set.is_positive_only();
    let machine = learn_single_pass(&training_set, config, emitter)?;
    let skip_minimization = matches!(method, Method::Pta | Method::Bayes | Method::Alergia);
    let mut learned = Learned::new(
        &machine,
        config.minimize && !skip_minimization,
        method,
        sample,
    );
    match method {
        Method::Edsm if is_positive_only => {
            learned.model.notes.push(POSITIVE_ONLY_EDSM_NOTE.to_owned())
        }
        Method::Rpni if is_positive_only => {
            learned.model.notes.push(POSITIVE_ONLY_RPNI_NOTE.to_owned())
        }
        _ => {}
    }
    Ok(learned)
}

/// Learns a machine with a scorer of your own. The result is neither minimised nor renumbered.
pub fn learn_with<S: Scorer>(
    sample: &Sample,
    scorer: &S,
    strategy: Strategy,
    observer: &mut dyn Observer,
) -> Result<Machine, Error> {
    validate_input(sample, &Config::default())?;
    let training_set = TrainingSet::new(sample)?;
    let emitter = &mut StepEmitter::new(&training_set, observer);
    emitter.emit_prefix_tree();
    run_strategy(
        &training_set,
        scorer,
        strategy,
        Labelling::FromSample,
        emitter,
    )
}

/// Runs one of the methods that make a single pass of merges.
pub(crate) fn learn_single_pass(
    training_set: &TrainingSet<'_>,
    config: &Config,
    emitter: &mut StepEmitter<'_>,
) -> Result<Machine, Error> {
    use Labelling::{DistinguishNonFinal, FromSample};
    use Strategy::{BestOfAll, FirstValid, MostFrequentFirst};
    match config.method {
        Method::Pta => Ok(training_set.tree.to_machine()),
        Method::Rpni => run_strategy(training_set, &NullScorer, FirstValid, FromSample, emitter),
        Method::Alergia => run_strategy(
            training_set,
            &Alergia::new(config.alpha),
            FirstValid,
            FromSample,
            emitter,
        ),
        Method::Bayes => {
            let scorer = BayesFactor::new(training_set.tree.get_inputs().len());
            run_strategy(
                training_set,
                &scorer,
                MostFrequentFirst,
                FromSample,
                emitter,
            )
        }
        Method::KTails => {
            let tails = TailPartition::new(training_set, config.k, || emitter.check_cancelled())?;
            let mut hypothesis = Hypothesis::new(training_set, FromSample, Counting::Nothing);
            run_first_fit(&mut hypothesis, &NullScorer, Some(&tails), emitter)?;
            build_machine(training_set, hypothesis, emitter)
        }
        Method::Edsm | Method::Auto | Method::Exact => {
            let is_positive_only = training_set.is_positive_only();
            let labelling = match is_positive_only {
                true => DistinguishNonFinal,
                false => FromSample,
            };
            match config.resolve_score(is_positive_only) {
                Score::Labels => {
                    run_strategy(training_set, &SharedLabels, BestOfAll, labelling, emitter)
                }
                Score::States => run_strategy(
                    training_set,
                    &StatesEliminated,
                    BestOfAll,
                    labelling,
                    emitter,
                ),
            }
        }
    }
}

/// Runs a scorer under a strategy.
fn run_strategy<S: Scorer>(
    training_set: &TrainingSet<'_>,
    scorer: &S,
    strategy: Strategy,
    labelling: Labelling,
    emitter: &mut StepEmitter<'_>,
) -> Result<Machine, Error> {
    let counting = match (S::COUNTING, strategy) {
        (Counting::Nothing, Strategy::MostFrequentFirst) => Counting::DistinctTraces,
        (counting, _) => counting,
    };
    let mut hypothesis = Hypothesis::new(training_set, labelling, counting);
    match strategy {
        Strategy::BestOfAll => hypothesis = run_full_fringe(hypothesis, scorer, emitter)?,
        Strategy::FirstValid => run_first_fit(&mut hypothesis, scorer, None, emitter)?,
        Strategy::MostFrequentFirst => {
            hypothesis = merge_most_frequent_first(hypothesis, scorer, emitter)?
        }
    }
    build_machine(training_set, hypothesis, emitter)
}

fn merge_most_frequent_first<S: Scorer>(
    hypothesis: Hypothesis,
    scorer: &S,
    emitter: &mut StepEmitter<'_>,
) -> Result<Hypothesis, Error> {
    let mut selector = DecisionSelector::new(&hypothesis, scorer, CandidateFilter::SharedSymbol, 1);
    let mut worker = Worker::new(hypothesis);
    while let Some(decision) = selector.select_decision(&mut worker, &mut |_| 0.0) {
        emitter.emit_scored_round(&mut worker.hypothesis, scorer, Policy::MostLikely, decision);
        selector.apply_decision(&mut worker.hypothesis, decision);
        emitter.report_progress(&worker.hypothesis, selector.get_blue_count())?;
    }
    Ok(worker.hypothesis)
}

fn build_machine(
    training_set: &TrainingSet<'_>,
    hypothesis: Hypothesis,
    emitter: &mut StepEmitter<'_>,
) -> Result<Machine, Error> {
    emitter.emit_result(&hypothesis);
    let red_core = RedCore::new(&hypothesis);
    drop(hypothesis);
    Ok(red_core.to_machine(&training_set.tree)?)
}
