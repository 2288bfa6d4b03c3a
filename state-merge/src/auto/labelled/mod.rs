//! The `auto` method for traces with labels or outputs.
//!
//! Up to three likelihood models are compared: the labels alone, and the labels together with the
//! positive traces as random walks with uniform or non-uniform choices at each state. Under each, a
//! greedy machine is improved by beam searches of increasing width and by simulated annealing. The
//! machine with the minimum description length is selected.
//!
//! Merging has no evidence for its first decisions if all traces are long. For labels, `direct` then
//! searches the space of small machines. For outputs, `homing` identifies states by their contexts.

mod annealing;
mod beam;
mod budget;
mod candidate;
mod direct;
mod edsm_start;
mod estimate;
mod homing;
mod metropolis;
mod model_search;
mod null_model;
mod parameters;
mod portfolio;
mod prior;
mod problem;
mod replay;

use automata_core::check::Checker;
use automata_core::text::format_count;
use automata_core::{Kind, Label, Model, Observer, Sample};

use self::budget::SearchBudget;
use self::candidate::FoundMachine;
use self::direct::{lacks_short_traces, search_class_machines};
use self::estimate::{
    build_estimate, estimate_accuracy, estimate_from_model_size, is_consistent_with_trace,
};
use self::homing::learn_from_homing_contexts;
use self::parameters::{
    INITIAL_NOISE_RATE, MAX_NOISE_RATE_REVISIONS, NOISE_RATE_BOUNDS,
    SKIP_SEARCH_OUTPUTS_PER_TRANSITION, SKIP_VALIDATION_ACCURACY, SOLVED_EDSM_ACCURACY,
};
use self::portfolio::Portfolio;
use self::problem::SearchProblem;
use crate::engine::RedCore;
use crate::explain::StepEmitter;
use crate::scores::LabelModel;
use crate::training_set::TrainingSet;
use crate::{Config, Error, Estimate, Learned, Method, Noise};

const WALK_MODEL_NOTE: &str =
    "The positive traces were modelled as random walks, so unobserved transitions are rejected.";

/// The search that found the selected machine.
enum Winner {
    Portfolio(Portfolio, Estimate),
    Machine(FoundMachine),
}

pub(crate) fn learn_by_search(
    sample: &Sample,
    config: &Config,
    observer: &mut dyn Observer,
) -> Result<Learned, Error> {
    let training_set = TrainingSet::with_noise(sample, config.noise)?;
    let winner = run_searches(&training_set, config, observer)?;

    let interrupted = observer.is_cancelled();
    let emitter = &mut StepEmitter::new(&training_set, observer);
    if emitter.are_steps_enabled() {
        emitter.emit_prefix_tree();
        match &winner {
            Winner::Portfolio(portfolio, _) => portfolio.get_best_search().emit_steps(emitter),
            Winner::Machine(found) => {
                SearchProblem::new(&training_set, LabelModel::new(&training_set.tree))
                    .emit_steps(&RedCore::from_machine(&found.machine), emitter)
            }
        }
    }
    let (machine, estimate, note) = match winner {
        Winner::Portfolio(portfolio, estimate) => {
            let note = portfolio
                .get_best_search()
                .uses_walk_model()
                .then(|| WALK_MODEL_NOTE.to_owned());
            (portfolio.build_best_machine(&training_set)?, estimate, note)
        }
        Winner::Machine(found) => (
            found.machine,
            build_estimate(found.accuracy),
            Some(found.note),
        ),
    };
    let mut learned = Learned::new(&machine, config.minimize, Method::Auto, sample);
    learned.estimate = Some(estimate);
    learned.noise = config
        .noise
        .then(|| measure_noise(&training_set, &learned.model));
    learned.model.notes = build_notes(&learned, estimate, note, interrupted);
    Ok(learned)
}

/// Runs the searches, the most promising first, until one has a reliable machine.
fn run_searches(
    training_set: &TrainingSet<'_>,
    config: &Config,
    observer: &mut dyn Observer,
) -> Result<Winner, Error> {
    if let Some(found) = learn_from_homing_contexts(training_set, observer)? {
        return Ok(Winner::Machine(found));
    }
    let budget = &mut SearchBudget::new(
        observer,
        training_set.tree.get_node_count(),
        config.time_limit,
    );
    // Every machine rejects an unseen event, so a search can help only the traces that have none.
    budget.set_discount_factor(training_set.estimate_event_coverage());
    let mut noise_rate = config.noise.then_some(INITIAL_NOISE_RATE);
    let mut portfolio = Portfolio::new(training_set, noise_rate, config.seed, budget)?;
    let run_direct_search = |portfolio: &Portfolio, budget: &SearchBudget<'_>| {
        // The labels alone would discard the structure that the positive traces show.
        if portfolio.explains_positive_traces(training_set) {
            return Ok(None);
        }
        let max_cost = portfolio.compute_label_cost(training_set);
        search_class_machines(training_set, config, max_cost, &|| budget.should_stop())
    };
    let starts_direct = lacks_short_traces(training_set)
        && (portfolio.get_best_search().uses_walk_model()
            || estimate_from_model_size(training_set, &portfolio) < SKIP_VALIDATION_ACCURACY);
    if starts_direct && let Some(found) = run_direct_search(&portfolio, budget)? {
        return Ok(Winner::Machine(found));
    }
    if let Some(noise_rate) = &mut noise_rate {
        refine_noise_rate(
            training_set,
            noise_rate,
            &mut portfolio,
            config.seed,
            budget,
        )?;
    }
    if budget.has_time_limit() || !has_sufficient_outputs(training_set, &portfolio) {
        let is_solved = training_set.tree.get_kind() != Kind::Dfa
            && portfolio.try_edsm_start(training_set, budget)
            && estimate_from_model_size(training_set, &portfolio) >= SOLVED_EDSM_ACCURACY;
        if budget.has_time_limit() || !is_solved {
            portfolio.run_rounds(budget);
        }
    }
    let estimate = estimate_accuracy(
        training_set,
        &portfolio,
        noise_rate,
        config.seed,
        budget.observer,
    );
    if !starts_direct
        && !estimate.is_reliable
        && let Some(found) = run_direct_search(&portfolio, budget)?
    {
        return Ok(Winner::Machine(found));
    }
    Ok(Winner::Portfolio(portfolio, estimate))
}

fn has_sufficient_outputs(training_set: &TrainingSet<'_>, portfolio: &Portfolio) -> bool {
    let transition_count = portfolio
        .get_best_search()
        .get_best_candidate()
        .red_core
        .transitions
        .len();
    training_set.tree.get_kind() != Kind::Dfa
        && training_set.tree.get_node_count()
            >= SKIP_SEARCH_OUTPUTS_PER_TRANSITION * transition_count
}

/// Restarts the portfolio while the observed fraction of contradicted labels differs substantially
/// from `noise_rate`.
fn refine_noise_rate(
    training_set: &TrainingSet<'_>,
    noise_rate: &mut f64,
    portfolio: &mut Portfolio,
    seed: u64,
    budget: &mut SearchBudget<'_>,
) -> Result<(), Error> {
    for _ in 0..MAX_NOISE_RATE_REVISIONS {
        portfolio.run_local_search(budget.get_work_done(), budget);
        let observed_rate = measure_noise(
            training_set,
            &Model::new(&portfolio.build_best_machine(training_set)?),
        )
        .rate
        .clamp(NOISE_RATE_BOUNDS.0, NOISE_RATE_BOUNDS.1);
        if (observed_rate / *noise_rate).ln().abs() < 0.4 || budget.should_stop() {
            break;
        }
        let Ok(new_portfolio) = Portfolio::new(training_set, Some(observed_rate), seed, budget)
        else {
            break;
        };
        (*noise_rate, *portfolio) = (observed_rate, new_portfolio);
    }
    Ok(())
}

fn measure_noise(training_set: &TrainingSet<'_>, model: &Model) -> Noise {
    let mut checker = Checker::new(model);
    let traces = &training_set.traces;
    let mislabelled_indices: Vec<usize> = (0..traces.len())
        .filter(|&index| !is_consistent_with_trace(&mut checker, training_set, &traces[index]))
        .collect();
    let mislabelled_count: u128 = mislabelled_indices
        .iter()
        .map(|&index| u128::from(traces[index].count))
        .sum();
    let labelled = traces.iter().filter(|trace| trace.label != Label::Unknown);
    let labelled: u128 = labelled.map(|trace| u128::from(trace.count)).sum();
    Noise {
        rate: mislabelled_count as f64 / labelled as f64,
        mislabelled_indices,
    }
}

fn build_notes(
    learned: &Learned,
    estimate: Estimate,
    method_note: Option<String>,
    interrupted: bool,
) -> Vec<String> {
    // Rounded down, so that an estimate is never shown as 100%.
    let accuracy = (estimate.accuracy * 1000.0).floor() / 10.0;
    let mut notes = vec![match estimate {
        Estimate {
            is_reliable: true, ..
        } => {
            format!("Estimated accuracy on unseen traces from the same distribution: {accuracy}%.")
        }
        _ if interrupted => {
            "Do not rely on this machine: its accuracy was not established.".to_owned()
        }
        _ => format!(
            "Do not rely on this machine: the data is too sparse, and the machine overfits \
             it. Estimated accuracy on unseen traces: {accuracy:.0}%. More \
             traces would help, and so might a longer search or allowing for wrong labels."
        ),
    }];
    if interrupted {
        notes.push("The search was interrupted, and this is the best machine so far.".to_owned());
    }
    notes.extend(method_note);
    // This note comes last, so that a list of the traces can follow it.
    if let Some(Noise {
        rate: noise_rate,
        mislabelled_indices,
    }) = &learned.noise
    {
        let traces = format_count(mislabelled_indices.len(), "distinct trace");
        notes.push(format!(
            "About {:.1}% of the labels are estimated to be incorrect: the model contradicts {traces}.",
            noise_rate * 100.0
        ));
    }
    notes
}
