//! The membership oracle, through which all queries pass: it caches, journals, counts, retries and
//! resolves conflicts.

mod fingerprint;
mod growth;
mod pool;
mod prefix;
mod resume;
mod run_limits;
mod simulate;
mod time_estimate;
mod violations;
mod vote;
mod words;

use std::sync::Arc;
use std::time::Instant;

use automata_core::steps::{self, TableStep};
use automata_core::{Observer, Progress, Step};

pub(crate) use self::fingerprint::{OutputFingerprint, OutputSelection};
use self::growth::GrowthMonitor;
pub(crate) use self::pool::{InstancePool, OpenTarget, QueryTask, SystemInstance, WorkerContext};
pub(crate) use self::prefix::Prefix;
use self::prefix::PrefixTable;
use self::resume::ResumeState;
use self::run_limits::LimitState;
use self::time_estimate::ThroughputMeter;
pub(crate) use self::violations::ViolationTracker;
use self::vote::ConflictTracker;
pub(crate) use self::words::WordOracle;
use crate::error::{Interrupt, QueryResult};
use crate::journal::JournalWriter;
use crate::structures::automaton::Automaton;
use crate::structures::observation_tree::{Input, Node, ObservationTree};
use crate::structures::query::{Query, QueryRun, TestQuery, WordQuery};
use crate::structures::symbol_table::SymbolTable;
use crate::{Cost, Error, QueryStatistics, StopReason};

/// The maximum number of queries listed in one step event.
const MAX_REPORTED_QUERIES: usize = 200;
/// The maximum number of queries per instance in a batch, and the net cost per instance, in symbols
/// and resets, after which that number grows by one. Larger batches keep instances busy but waste
/// more queries.
const MAX_BATCH_QUERIES_PER_INSTANCE: u64 = 12;
const COST_PER_BATCH_INCREMENT: u64 = 24;

pub(crate) struct MembershipOracle<'a> {
    pub(crate) tree: ObservationTree,
    pub(crate) names: SymbolTable,
    pub(crate) observer: &'a mut dyn Observer,
    /// The model, if equivalence with it may be decided exactly.
    pub(crate) exact_model: Option<Arc<Automaton>>,
    /// The total cost sent to the system, in this run and in those that it resumes.
    pub(crate) cost: Cost,
    pub(crate) cost_at_last_change: u64,
    /// The sum, over the runs that extended the tree, of their length plus one. This is the cost
    /// without repeats and spot-checks, so decisions based on it are identical when a journal is
    /// replayed.
    pub(crate) net_cost: u64,
    /// The learner's number of states, for progress reports.
    pub(crate) state_count: usize,
    pub(crate) budget: Option<u64>,
    pub(crate) violations: ViolationTracker,
    /// The `net_cost` at which the run ends if no more tests fail, for progress reports.
    pub(crate) expected_net_cost: u64,
    throughput: ThroughputMeter,
    pool: InstancePool<'a>,
    prefixes: PrefixTable,
    journal: Option<JournalWriter>,
    resume_state: ResumeState,
    conflicts: ConflictTracker,
    growth: GrowthMonitor,
    limit_state: LimitState,
    /// The queries since the last step event, and the number omitted.
    unreported_queries: (Vec<steps::Query>, usize),
}

impl<'a> MembershipOracle<'a> {
    pub(crate) fn new(target: OpenTarget<'a>, observer: &'a mut dyn Observer) -> Self {
        Self {
            tree: ObservationTree::new(),
            names: target.names,
            observer,
            exact_model: target.exact_model,
            cost: Cost::default(),
            cost_at_last_change: 0,
            net_cost: 0,
            state_count: 0,
            budget: None,
            violations: ViolationTracker::default(),
            expected_net_cost: 0,
            throughput: ThroughputMeter::default(),
            pool: InstancePool::new(target.instances),
            prefixes: PrefixTable::new(),
            journal: None,
            resume_state: ResumeState::default(),
            conflicts: ConflictTracker::default(),
            limit_state: LimitState::default(),
            growth: GrowthMonitor::default(),
            unreported_queries: (Vec::new(), 0),
        }
    }

    pub(crate) fn get_input_count(&self) -> usize {
        self.names.inputs.len()
    }

    /// Returns the `result` of a run, unless the answers that it rests on prove invalid. That also
    /// replaces an error, which invalid answers may have caused.
    pub(crate) fn verify_result<T>(&mut self, result: Result<T, Error>) -> Result<T, Error> {
        if !self.observer.is_cancelled() {
            self.pool.verify_answers().map_err(Error::InvalidAnswers)?;
        }
        result
    }

    pub(crate) fn get_statistics(&self) -> QueryStatistics {
        QueryStatistics {
            cost: self.cost,
            journalled_cost: self.get_journalled_cost(),
            cost_at_last_change: self.cost_at_last_change,
            conflict_count: self.conflicts.count,
        }
    }

    /// Whether the system classifies whole words, so that each prefix is a query of its own.
    pub(crate) fn is_acceptor(&self) -> bool {
        !self.pool.observes_cached_prefix()
    }

    /// Passes the `hypothesis` of a live system to the observer.
    pub(crate) fn emit_checkpoint(&mut self, hypothesis: &Automaton) -> Result<(), Error> {
        if self.is_live() {
            self.observer
                .on_checkpoint(&self.names.convert_to_machine(hypothesis)?.to_canonical());
        }
        Ok(())
    }

    pub(crate) fn is_live(&self) -> bool {
        self.pool.is_live()
    }

    /// The number of queries per batch that keeps every instance busy until nearly the end of the
    /// batch.
    pub(crate) fn get_max_batch_size(&self) -> usize {
        self.compute_batch_size(u64::MAX)
    }

    /// The batch size when one result may make the rest of its batch unnecessary, and none has done
    /// so for `net_cost` symbols and resets. Batches start small, which keeps the wasted fraction
    /// low.
    pub(crate) fn compute_batch_size(&self, net_cost: u64) -> usize {
        let instance_count = self.pool.get_instance_count();
        let queries_per_instance = (net_cost / (COST_PER_BATCH_INCREMENT * instance_count as u64))
            .clamp(1, MAX_BATCH_QUERIES_PER_INSTANCE);
        if instance_count == 1 {
            1
        } else {
            instance_count * queries_per_instance as usize
        }
    }

    /// Ensures that the observation tree contains the outputs of `queries`.
    pub(crate) fn run_queries<Q: Query>(&mut self, queries: &[Q]) -> QueryResult<()> {
        let initial_node_count = self.tree.len();
        let mut pending: Vec<&Q> = queries.iter().collect();
        self.replay_queries(&mut pending)?;
        while !pending.is_empty() {
            let mut tasks = Vec::new();
            pending.retain(|&query| {
                let mut query = query.clone();
                let cache = if Q::IS_TEST {
                    self.get_test_cache()
                } else {
                    &self.tree
                };
                let run = QueryRun::replay_from_cache(&mut query, &self.tree, cache);
                let is_new = !run.is_complete();
                tasks.extend(is_new.then(|| QueryTask::new(query, run)));
                is_new
            });
            self.execute_tasks(&mut tasks)?;
            let mut retry_queries = Vec::new();
            for (query, task) in pending.into_iter().zip(tasks) {
                if task.is_done
                    && self.store_and_confirm(&task.run, task.query.get_confirmation_count())?
                {
                    self.record_live_run(&task.run, Q::IS_TEST);
                } else {
                    retry_queries.push(query);
                }
            }
            pending = retry_queries;
        }
        self.interrupt_if_corrected(initial_node_count)?;
        self.confirm_violations()
    }

    /// Queries `word` and returns all its outputs.
    pub(crate) fn query_word(&mut self, word: &[Input]) -> QueryResult<QueryRun> {
        self.run_queries(&[WordQuery(word)])?;
        Ok(QueryRun::from_cached_word(word, &self.tree))
    }

    /// Tests `hypothesis` on `words`. Returns the shortest counterexample, truncated after its
    /// first mismatching output.
    pub(crate) fn test_words<W: AsRef<[Input]>>(
        &mut self,
        words: &[W],
        hypothesis: &Automaton,
    ) -> QueryResult<Option<Vec<Input>>> {
        let mut words: Vec<&[Input]> = words.iter().map(AsRef::as_ref).collect();
        self.truncate_tests(&mut words)?;
        let words = remove_prefix_words(words);
        self.run_queries(
            &words
                .iter()
                .map(|word| TestQuery::new(word, hypothesis))
                .collect::<Vec<_>>(),
        )?;
        let failures = words.iter().filter_map(|word| {
            let mut outputs = hypothesis
                .iter_outputs(0, word)
                .zip(self.tree.iter_outputs(Node::ROOT, word));
            Some(&word[..outputs.position(|(predicted, observed)| predicted != observed)?])
        });
        Ok(failures
            .min_by_key(|word| word.len())
            .map(<[Input]>::to_vec))
    }

    /// The length of the shortest prefix of `word` that is a counterexample to `hypothesis`.
    pub(crate) fn find_failing_prefix_length(
        &mut self,
        word: &[Input],
        hypothesis: &Automaton,
    ) -> QueryResult<Option<usize>> {
        Ok(self
            .test_words(&[word], hypothesis)?
            .map(|failure| failure.len()))
    }

    /// Reports progress, and returns an interrupt if the run is cancelled, the budget is exhausted
    /// or the tree is full.
    pub(crate) fn report_progress_and_check_limits(&mut self) -> QueryResult<()> {
        let cost = self.cost.get_total();
        let cost_since_change = self.get_statistics().get_cost_since_last_change();
        let cost_left = match self.budget {
            Some(budget) => budget.checked_sub(cost),
            None => self.expected_net_cost.checked_sub(self.net_cost),
        };
        self.observer.on_progress(Progress::Querying {
            state_count: self.state_count,
            cost,
            cost_since_change,
            time_left: cost_left.and_then(|cost| self.throughput.estimate_duration(cost)),
        });
        if self.observer.is_cancelled() {
            Err(Interrupt::Stopped(StopReason::Cancelled))
        } else if self.budget.is_some_and(|budget| cost >= budget) {
            Err(Interrupt::Stopped(StopReason::BudgetExhausted))
        } else if self.tree.is_full() {
            Err(Error::TooLarge.into())
        } else {
            self.check_run_limits()
        }
    }

    /// If step reporting is enabled, sends the observer the preceding queries and then `step`.
    pub(crate) fn emit_step(&mut self, step: impl FnOnce(&Self) -> TableStep) {
        if !self.observer.is_step_reporting_enabled() {
            return;
        }
        let step = step(self);
        let (queries, omitted) = std::mem::take(&mut self.unreported_queries);
        // The queries before these two steps came from the equivalence oracle, not from the
        // learner.
        let are_test_queries = matches!(
            step,
            TableStep::Counterexample { .. } | TableStep::Finished { .. }
        );
        if !queries.is_empty() && !are_test_queries {
            self.observer
                .on_step(&Step::Table(TableStep::Queries { queries, omitted }));
        }
        if self.observer.is_step_reporting_enabled() {
            self.observer.on_step(&Step::Table(step));
        }
    }

    fn execute_tasks<Q: Query>(&mut self, tasks: &mut [QueryTask<Q>]) -> QueryResult<()> {
        if tasks.is_empty() {
            return Ok(());
        }
        self.report_progress_and_check_limits()?;
        let max_length = self.limit_state.get_max_length();
        let context = WorkerContext {
            max_length,
            tree: &self.tree,
            names: &self.names,
            journal: self.journal.as_ref(),
            observer: self.observer,
        };
        let outcome = self.pool.execute_tasks(tasks, &context);
        let previous_cost = self.cost.get_total();
        tasks.iter().for_each(|task| self.cost += task.run.cost);
        // A white-box model is queried too fast to read the clock, and has no tests to wait for.
        if self.exact_model.is_none() {
            self.throughput
                .record_batch(self.cost.get_total() - previous_cost, Instant::now());
        }
        outcome?;
        if tasks
            .iter()
            .any(|task| task.run.inputs.len() > max_length && !task.is_done)
        {
            return Err(Interrupt::Stopped(StopReason::MaxLength(max_length)));
        }
        Ok(())
    }

    /// Sends the inputs of a complete run again, up to the first output that differs.
    fn repeat_run(&mut self, run: &QueryRun) -> QueryResult<QueryRun> {
        self.send_uncached(
            QueryRun {
                cost: Cost::default(),
                ..run.clone()
            },
            WordQuery::default(),
        )
    }

    /// Sends the inputs of `start` and then `rest`, bypassing the cache, and stores nothing.
    fn send_uncached(&mut self, start: QueryRun, rest: WordQuery<'_>) -> QueryResult<QueryRun> {
        loop {
            let mut tasks = [QueryTask::new(rest.clone(), start.clone())];
            self.execute_tasks(&mut tasks)?;
            if let [
                QueryTask {
                    run, is_done: true, ..
                },
            ] = tasks
            {
                return Ok(run);
            }
        }
    }

    /// Stores `run`. Returns `false` if it caused a conflict, so that its query must be retried.
    fn store_and_confirm(
        &mut self,
        run: &QueryRun,
        confirmation_count: usize,
    ) -> QueryResult<bool> {
        if !self.store_run(run)? {
            return Ok(false);
        }
        self.record_run(run);
        for _ in 0..confirmation_count {
            if self.has_seen_conflict() && !self.verify_cached_output(&run.inputs)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn record_run(&mut self, run: &QueryRun) {
        self.net_cost += run.outputs.len() as u64;
        self.conflicts.stalled_count = 0;
        self.violations.enqueue_run(run);
        if !self.observer.is_step_reporting_enabled() {
            return;
        }
        let (queries, omitted) = &mut self.unreported_queries;
        if queries.len() < MAX_REPORTED_QUERIES {
            let (word, output) = (
                self.names.resolve_word(&run.inputs),
                self.names.format_outputs(&run.outputs),
            );
            queries.push(steps::Query { word, output });
        } else {
            *omitted += 1;
        }
    }
}

/// Returns the distinct words that are not a prefix of another. Their outputs include those of all
/// the others.
fn remove_prefix_words(mut words: Vec<&[Input]>) -> Vec<&[Input]> {
    words.sort_unstable_by(|a, b| b.cmp(a));
    words.dedup_by(|shorter, longer| longer.starts_with(shorter));
    // The longest words are first, so that the instances finish at about the same time.
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words
}
