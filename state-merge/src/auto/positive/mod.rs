//! `Auto` for positive-only samples: a small machine and rules that reject behaviour absent from
//! the traces.
//!
//! Several initial machines (`initial_model`) are each reduced (`coarsen`) under one objective
//! (`cost_model`), to a range of levels. The machine (`machine_selection`) and then the rules
//! (`rule_calibration`) are chosen to reject the most mutants, at a price for each cross-validated
//! false alarm (`validation`). `noise` first removes faulty traces, if requested.

mod coarsen;
mod cost_model;
mod edge;
mod frequency_dfa;
mod initial_model;
mod machine_selection;
mod noise;
mod parameters;
mod report;
mod rule_calibration;
mod steps;
mod trace_runner;
mod validation;

use automata_core::check::Checker;
use automata_core::{Machine, Observer, Sample};

use self::initial_model::CancellationOnly;
use self::machine_selection::{MachineCandidate, ResidualMutants, select_machine};
use self::rule_calibration::calibrate_rules;
use self::validation::CrossValidation;
use crate::cross_validation::{Corpus, FoldSet};
use crate::event_sets::EventSetCounts;
use crate::greedy::learn_greedy_model;
use crate::mutants::{Mutants, Mutation};
use crate::rules::RuleSelector;
use crate::{Config, Error, FalseAlarms, Learned, Method, Noise};

/// The mutations whose detection is maximised, in their proportions.
const MUTATIONS: [Mutation; 19] = {
    use Mutation::*;
    [
        Delete,
        Swap,
        Insert,
        Repeat,
        Crossover,
        Delete,
        Swap,
        Insert,
        Repeat,
        Crossover,
        CrossoverUniform,
        InsertUniform,
        Move,
        Truncate,
        Combine,
        Combine,
        Combine,
        MoveRare,
        RepeatRare,
    ]
};
/// The false alarms that a rule of unit risk is assumed to cause until the rules are calibrated.
const USUAL_ALARMS_PER_RULE: f64 = 0.1;
/// The number of mutants on which the candidate machines are compared.
const MAX_RESIDUAL_MUTANTS: usize = 1_000;

pub(crate) fn learn_from_positive_traces(
    sample: &Sample,
    config: &Config,
    observer: &mut dyn Observer,
) -> Result<Learned, Error> {
    let corpus = Corpus::new(sample);
    // Leaving out faulty traces does not make a log more routine, so these counts include them.
    let mut event_sets = EventSetCounts::new(&corpus);
    if !config.noise {
        let mut suspect_count = 0;
        let mut learned = rayon::in_place_scope(|scope| {
            scope.spawn(|_| suspect_count = noise::count_suspect_traces(&corpus));
            learn_consistent_model(&corpus, &mut event_sets, config, observer)
        })?;
        learned
            .model
            .notes
            .extend(report::format_noise_hint(suspect_count, corpus.trace_count));
        return Ok(learned);
    }
    let mut faulty_indices = noise::find_faulty_traces(
        &corpus,
        &mut event_sets,
        config.max_false_alarms,
        config.seed,
    );
    let mut filtered = Sample::new();
    filtered.names = sample.names.clone();
    for (index, trace) in sample.traces().enumerate() {
        if faulty_indices.binary_search(&index).is_err() {
            filtered.add_trace(trace);
        }
    }
    let mut learned =
        learn_consistent_model(&Corpus::new(&filtered), &mut event_sets, config, observer)?;
    let mut checker = Checker::new(&learned.model);
    faulty_indices.retain(|&index| {
        checker
            .check(&sample.names, &sample.get_trace(index))
            .is_some()
    });
    let faulty_count = faulty_indices.iter().fold(0_u64, |sum, &index| {
        sum.saturating_add(sample.get_trace(index).count)
    });
    learned
        .model
        .notes
        .push(report::format_noise_note(faulty_count, corpus.trace_count));
    learned.noise = Some(Noise {
        rate: faulty_count as f64 / corpus.trace_count as f64,
        mislabelled_indices: faulty_indices,
    });
    Ok(learned)
}

/// Returns the mutants that no rule of a usual priority rejects. The targeted ones are left to the
/// rules, since a machine would need states for single traces to reject them.
fn find_residual_mutants<'a>(
    selector: &RuleSelector,
    mutants: &'a Mutants,
    validation: &CrossValidation<'_>,
) -> ResidualMutants<'a> {
    let selection = selector.rank_rules(FoldSet::ALL_TRACES, vec![true; mutants.get_count()]);
    let min_priority =
        USUAL_ALARMS_PER_RULE * validation.alarm_price * mutants.count_untargeted() as f64;
    let residual = mutants
        .iter_mutants()
        .zip(selection.mutant_priorities)
        .filter(|entry| entry.1 <= min_priority && !entry.0.origin.mutation.is_targeted());
    let mut traces: Vec<_> = residual.map(|(mutant, _)| mutant.events).collect();
    let share = traces.len() as f64 / mutants.count_untargeted() as f64;
    traces.truncate(MAX_RESIDUAL_MUTANTS);
    ResidualMutants { traces, share }
}

/// Learns a model that accepts every trace of `corpus`.
fn learn_consistent_model(
    corpus: &Corpus<'_>,
    event_sets: &mut EventSetCounts,
    config: &Config,
    observer: &mut dyn Observer,
) -> Result<Learned, Error> {
    let validation = CrossValidation::new(corpus, event_sets, config.max_false_alarms);
    let mutants = Mutants::generate_mutants(corpus, event_sets, &MUTATIONS, config.seed);
    let selector = RuleSelector::new(
        corpus,
        &mutants,
        FoldSet::from_fold_count(validation.fold_count),
    );
    let residual_mutants = find_residual_mutants(&selector, &mutants, &validation);
    let candidates = select_machine(&validation, &residual_mutants, observer)?;
    let best = &candidates[candidates.len() - 1];
    let (machine, description) = build_final_machine(corpus, &best.candidate, observer)?;
    if observer.is_step_reporting_enabled() {
        steps::emit_steps(corpus, &candidates, &machine, observer)?;
    }
    let calibrated = calibrate_rules(&validation, &selector, &mutants, best, &machine);
    let false_alarms = FalseAlarms {
        alarm_count: calibrated.alarm_count,
        held_out_count: validation.held_out_count,
        is_within_limit: (validation.max_alarms)
            .is_some_and(|max_alarms| calibrated.alarm_count <= max_alarms),
    };
    let mut learned = Learned::new(&machine, true, Method::Auto, corpus.get_sample());
    learned.model.rules = calibrated.rules;
    learned.model.notes = vec![
        report::format_false_alarm_note(&false_alarms, config.max_false_alarms),
        report::format_detection_note(calibrated.detection_rate),
        format!("With no negative traces, auto chose {description}."),
    ];
    learned.false_alarms = Some(false_alarms);
    learned.detection_rate = Some(calibrated.detection_rate);
    if observer.is_cancelled() {
        return Err(Error::Cancelled);
    }
    Ok(learned)
}

/// Returns the machine that the selected hyperparameters learn from all traces, and a description
/// of them.
fn build_final_machine(
    corpus: &Corpus<'_>,
    candidate: &MachineCandidate,
    observer: &dyn Observer,
) -> Result<(Machine, String), Error> {
    let mut machine = candidate.machine.clone();
    let mut description = format!(
        "{}, then merged states with a low information gain",
        candidate.initial_model.get_description()
    );
    let mut config = Config::from(Method::KTails);
    // The loop terminates: once k reaches the length of the longest trace, the machine accepts only
    // the traces.
    while is_universal_acceptor(&machine) {
        machine = learn_greedy_model(
            corpus.get_sample(),
            &config,
            &mut CancellationOnly(observer),
        )?
        .model
        .machine;
        description = format!(
            "k-tails with k = {}, since the selected machine accepted every trace",
            config.k
        );
        config.k *= 2;
    }
    Ok((machine, description))
}

fn is_universal_acceptor(machine: &Machine) -> bool {
    let all_accept = machine
        .iter_states()
        .all(|state| machine.is_accepting(state));
    all_accept && machine.is_complete() && !machine.get_inputs().is_empty()
}
