//! The main loop: merge the tree into a hypothesis, sample with it, and repeat.

use std::time::Instant;

use automata_core::stochastic::{FrequencyTree, StochasticMachine};
use automata_core::{Observer, Progress, Symbol};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::planner::{Objective, Planner};
use super::precision::Precision;
use super::report::LearnedStochastic;
use super::resume::JournalMonitor;
use super::sampler::Sampler;
use crate::journal::JournalWriter;
use crate::membership::InstancePool;
use crate::structures::observation_tree::Input;
use crate::structures::query::{QueryRun, WordQuery};
use crate::{Config, Cost, Error, Journal, QueryStatistics, StopReason, Target};

/// The cost of the first round, and the least cost of any other.
const MIN_ROUND_COST: u64 = 200;
/// The cost of a round, as a share of the cost before it. Merging takes time in proportion to the
/// whole tree, so a smaller share is slower.
const ROUND_GROWTH: f64 = 0.3;
/// Without a budget, a run does not stop below this cost.
const MIN_DEFAULT_COST: u64 = 2_000;
/// Without a budget, a run stops at this cost even if its estimates are not yet precise.
const MAX_DEFAULT_COST: u64 = 20_000_000;
/// Without a budget, a run stops only when its cost is this multiple of the cost at which the
/// hypothesis first had its number of states.
const STABILITY_FACTOR: f64 = 1.5;
/// A resumed run spends at least this on the live system, even beyond its budget, to detect a
/// changed system.
const SPOT_CHECK_COST: u64 = 500;
/// Without a budget, each round repeats every input this many times beyond the deepest state, which
/// reveals counters that the short steered runs never overflow. It trades cost for their range.
const REPETITION_LENGTH: usize = 32;
/// Without a budget, a hypothesis with both this depth and this many outputs is an error.
const MAX_COUNTER_LENGTH: usize = 128;

/// Learns a stochastic machine from a system whose replies vary.
///
/// With [`Config::budget`], it spends that cost on the smallest error. Without one, it stops when
/// the estimates are [sufficient](Precision::is_sufficient) and the states no longer change. It
/// also uses [`Config::seed`], [`Config::tries`], [`Config::limits`] and [`Config::journal`]. The
/// reply to a reset is not modelled.
///
/// ```
/// use lstar::automata_core::stochastic::StochasticModel;
/// use lstar::{Config, Target};
///
/// let system = StochasticModel::from_dot(r#"digraph {
///     s0 -> s1 [label="send/ok:0.9"]; s0 -> s0 [label="send/lost:0.1"];
///     s1 -> s0 [label="send/full:1.0"] }"#)?;
/// let target = Target::from_stochastic_model(&system.machine, 1);
/// let learned = lstar::learn_stochastic(target, &Config::default(), &mut ())?;
/// assert_eq!(learned.machine.to_support(), system.machine.to_support());
/// assert!(learned.precision.max_interval_radius <= 0.05);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn learn_stochastic(
    target: Target<'_>,
    config: &Config,
    observer: &mut dyn Observer,
) -> Result<LearnedStochastic, Error> {
    learn_stochastic_and_save(target, config, observer, |_| Ok(()))
}

/// Like [`learn_stochastic`], but the journal is marked finished only after `save` has stored the
/// result.
pub fn learn_stochastic_and_save<E: From<Error>>(
    target: Target<'_>,
    config: &Config,
    observer: &mut dyn Observer,
    save: impl FnOnce(&LearnedStochastic) -> Result<(), E>,
) -> Result<LearnedStochastic, E> {
    let mut target = target.open_target()?;
    if target.names.inputs.is_empty() {
        return Err(Error::EmptyTarget.into());
    }
    target.names.is_stochastic = true;
    let mut session = Session {
        sampler: Sampler {
            pool: InstancePool::new(target.instances),
            names: target.names,
            journal: None,
            cost: Cost::default(),
        },
        config,
        observer,
        tree: FrequencyTree::new(),
        journalled_cost: Cost::default(),
        monitor: None,
        first_costs: hashbrown::HashMap::new(),
        rounds: 0,
        start_time: Instant::now(),
    };
    let learned = session.run_rounds();
    // The next run must not resume from invalid answers, so their journal counts as finished.
    let is_invalid = matches!(learned, Err(Error::InvalidAnswers(_)));
    let learned = (learned.map_err(E::from)).and_then(|learned| save(&learned).map(|()| learned));
    let is_finished = is_invalid || learned.as_ref().is_ok_and(|it| it.stop_reason.is_none());
    let close_result = (session.sampler.journal).map_or(Ok(()), |it| it.close(is_finished));
    let learned = learned?;
    close_result?;
    Ok(learned)
}

struct Session<'a, 'c> {
    sampler: Sampler<'a>,
    config: &'c Config,
    observer: &'c mut dyn Observer,
    tree: FrequencyTree,
    /// The cost of the journalled runs that are in `tree`.
    journalled_cost: Cost,
    /// Present while `tree` contains journalled runs.
    monitor: Option<JournalMonitor>,
    /// For each number of states, the cost at which a hypothesis first had it.
    first_costs: hashbrown::HashMap<usize, u64>,
    rounds: usize,
    start_time: Instant,
}

impl Session<'_, '_> {
    fn get_total_cost(&self) -> u64 {
        self.journalled_cost.get_total() + self.sampler.cost.get_total()
    }

    /// The total cost at which the session ends.
    fn get_cost_limit(&self) -> u64 {
        let limit = self.config.budget.unwrap_or(MAX_DEFAULT_COST);
        match self.monitor {
            Some(_) => limit.max(self.journalled_cost.get_total() + SPOT_CHECK_COST),
            None => limit,
        }
    }

    fn clamp_run_length(&self, length: usize) -> usize {
        length.min(self.config.limits.max_length.unwrap_or(usize::MAX))
    }

    /// Why the session must stop whatever its budget and precision, if it must.
    fn find_stop_reason(&self, machine: &StochasticMachine) -> Option<StopReason> {
        let limits = &self.config.limits;
        if self.observer.is_cancelled() {
            Some(StopReason::Cancelled)
        } else if limits
            .time_limit
            .is_some_and(|limit| self.start_time.elapsed() >= limit)
        {
            Some(StopReason::TimeLimit)
        } else {
            let exceeded_limit = limits
                .max_states
                .filter(|&limit| machine.state_count() > limit);
            exceeded_limit.map(StopReason::MaxStates)
        }
    }

    fn run_rounds(&mut self) -> Result<LearnedStochastic, Error> {
        if let Some(journal) = &self.config.journal {
            self.open_journal(journal)?;
        }
        let words = (self.config.tries.iter()).map(|word| self.sampler.names.parse_word(word));
        let words: Vec<_> = words.collect::<Result<_, _>>()?;
        self.sample_words(&words)?;
        // A resumed run must not repeat the random choices of the earlier ones.
        let mut rng = Pcg64Mcg::seed_from_u64(self.config.seed ^ (self.get_total_cost() << 32));
        loop {
            self.discard_journal_if_outdated()?;
            let mut planner = self.build_planner()?;
            self.rounds += 1;
            let cost = self.get_total_cost();
            let first_cost = *self
                .first_costs
                .entry(planner.machine.state_count())
                .or_insert(cost);
            let mut min_cost = MIN_DEFAULT_COST.max((first_cost as f64 * STABILITY_FACTOR) as u64);
            if self.monitor.is_some() {
                min_cost = min_cost.max(self.journalled_cost.get_total() + SPOT_CHECK_COST);
            }
            let max_length = self.clamp_run_length(usize::MAX);
            // The deepest state's inputs cannot be sampled.
            let length_reason = (planner.get_max_depth() >= max_length)
                .then_some(StopReason::MaxLength(max_length));
            let stop_reason = self.find_stop_reason(&planner.machine).or(length_reason);
            if stop_reason.is_some()
                || cost + self.sampler.compute_run_cost(1) > self.get_cost_limit()
                || (cost >= min_cost && planner.has_required_counts())
            {
                return self.build_result(planner.machine, first_cost, stop_reason);
            }
            self.require_bounded_outputs(&planner)?;
            if self.config.budget.is_none() {
                let length = planner.get_max_depth() + REPETITION_LENGTH;
                let inputs = 0..self.sampler.names.inputs.len();
                self.sample_words(&Vec::from_iter(inputs.map(|input| vec![input; length])))?;
            }
            let round_end = cost + MIN_ROUND_COST.max((cost as f64 * ROUND_GROWTH) as u64);
            while self.get_total_cost() < round_end && self.sample_batch(&mut planner, &mut rng)? {
                let cost = self.get_total_cost();
                self.observer.on_progress(Progress::Querying {
                    state_count: planner.machine.state_count(),
                    cost,
                    cost_since_change: cost - first_cost,
                    time_left: None,
                });
                if cost >= min_cost && planner.has_required_counts() {
                    break;
                }
            }
        }
    }

    fn sample_words(&mut self, words: &[Vec<Input>]) -> Result<(), Error> {
        let queries = words
            .iter()
            .map(|word| WordQuery(&word[..self.clamp_run_length(word.len())]))
            .collect();
        for run in self.sampler.sample_runs(queries, self.observer)? {
            self.record_run(run);
        }
        Ok(())
    }

    /// Samples some runs under one policy. Returns `false` if no further run is allowed.
    fn sample_batch(&mut self, planner: &mut Planner, rng: &mut Pcg64Mcg) -> Result<bool, Error> {
        planner.update_policy();
        let remaining_cost = self.get_cost_limit().saturating_sub(self.get_total_cost());
        let mut lengths = (1..=self.clamp_run_length(planner.get_max_run_length())).rev();
        let Some(length) = lengths.find(|&it| self.sampler.compute_run_cost(it) <= remaining_cost)
        else {
            return Ok(false);
        };
        let run_cost = self.sampler.compute_run_cost(length);
        // A batch is large enough to amortise planning and to occupy every instance, and otherwise
        // small, since its runs all pursue the same pairs.
        let pair_count = planner.machine.state_count() * planner.machine.get_inputs().len();
        let batch_cost = (pair_count as u64 / 8).max(
            self.config
                .budget
                .map_or(0, |_| self.get_total_cost() / 2_000),
        );
        let min_run_count = 4 * self.sampler.pool.get_instance_count() as u64;
        let run_count = (batch_cost / run_cost)
            .max(min_run_count)
            .min(remaining_cost / run_cost);
        let queries = (0..run_count).map(|_| planner.create_query(rng.next_u64(), length));
        for run in self.sampler.sample_runs(queries.collect(), self.observer)? {
            planner.count_run(&run);
            self.record_run(run);
        }
        Ok(self.find_stop_reason(&planner.machine).is_none())
    }

    fn record_run(&mut self, run: QueryRun) {
        add_to_tree(&mut self.tree, &run);
        if let Some(monitor) = &mut self.monitor {
            monitor.add_run(run);
        }
    }

    fn build_planner(&self) -> Result<Planner, Error> {
        let names = &self.sampler.names;
        let machine = self
            .tree
            .merge_states(&names.inputs, &names.lock_outputs(), &mut ());
        let machine = machine
            .filter(|_| !self.tree.is_full())
            .ok_or(Error::TooLarge)?;
        let objective = match self.config.budget {
            Some(_) => Objective::MinimalError,
            None => Objective::RequiredCounts,
        };
        Ok(Planner::new(machine, names, objective))
    }

    /// Fails if the outputs appear to contain random values or, without a budget, a counter.
    fn require_bounded_outputs(&self, planner: &Planner) -> Result<(), Error> {
        let outputs = self.sampler.names.lock_outputs();
        let has_counter = self.config.budget.is_none()
            && planner.get_max_depth().min(outputs.len()) >= MAX_COUNTER_LENGTH;
        if has_counter || outputs.len() > FrequencyTree::MAX_OUTPUT_COUNT {
            return Err(Error::TooManyOutputs {
                output_count: outputs.len(),
                last_output: outputs.iter_names().last().unwrap_or_default().to_owned(),
            });
        }
        Ok(())
    }

    fn build_result(
        &mut self,
        mut machine: StochasticMachine,
        cost_at_last_change: u64,
        stop_reason: Option<StopReason>,
    ) -> Result<LearnedStochastic, Error> {
        let precision = Precision::new(&machine);
        machine.pool_probabilities();
        let is_finished =
            precision.is_sufficient || (self.config.budget.is_some() && machine.is_complete());
        let stop_reason = stop_reason.or((!is_finished).then_some(StopReason::BudgetExhausted));
        if stop_reason != Some(StopReason::Cancelled) {
            let verification = self.sampler.pool.verify_answers();
            verification.map_err(Error::InvalidAnswers)?;
        }
        let mut cost = self.sampler.cost;
        cost += self.journalled_cost;
        Ok(LearnedStochastic {
            machine,
            precision,
            stop_reason,
            statistics: QueryStatistics {
                cost,
                journalled_cost: self.journalled_cost.get_total(),
                cost_at_last_change,
                ..QueryStatistics::default()
            },
            rounds: self.rounds,
        })
    }

    /// Starts journalling, and adds the file's runs to the tree if they may be reused.
    fn open_journal(&mut self, journal: &Journal) -> Result<(), Error> {
        let (writer, contents) = JournalWriter::open(journal.get_path(), &self.sampler.names)?;
        self.sampler.journal = Some(writer);
        let Some(contents) = contents else {
            return Ok(());
        };
        if let Some(reason) = contents.find_reason_to_discard(journal) {
            return self.rotate_journal(reason);
        }
        contents.report_resumption(journal.get_path(), self.observer);
        for run in contents.sampled_runs.iter().flatten() {
            add_to_tree(&mut self.tree, run);
        }
        self.journalled_cost = contents.cost;
        self.monitor = Some(JournalMonitor::new(self.build_planner()?));
        Ok(())
    }

    fn rotate_journal(&mut self, reason: &str) -> Result<(), Error> {
        let names = &self.sampler.names;
        let writer = self.sampler.journal.as_mut();
        writer.map_or(Ok(()), |writer| {
            writer.rotate_and_report(names, reason, self.observer)
        })
    }

    /// Keeps only this session's runs if they contradict the journalled ones.
    fn discard_journal_if_outdated(&mut self) -> Result<(), Error> {
        let names = &self.sampler.names;
        let Some(monitor) = self.monitor.take_if(|it| it.has_system_changed(names)) else {
            return Ok(());
        };
        self.rotate_journal("the system no longer gives the recorded outputs")?;
        (self.tree, self.journalled_cost) = (FrequencyTree::new(), Cost::default());
        self.first_costs.clear();
        for run in &monitor.live_runs {
            add_to_tree(&mut self.tree, run);
            if let Some(writer) = &self.sampler.journal {
                writer.append_run(run, &self.sampler.names)?;
            }
        }
        Ok(())
    }
}

fn add_to_tree(tree: &mut FrequencyTree, run: &QueryRun) {
    let steps = run.inputs.iter().zip(&run.outputs[1..]);
    tree.add_run(
        steps.map(|(&input, &output)| (Symbol(input as u32), Symbol(output))),
        1,
    );
}
