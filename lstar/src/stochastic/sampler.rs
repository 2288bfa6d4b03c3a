//! Executes runs on the instances of a system, and accounts for their cost.

use automata_core::Observer;

use crate::journal::JournalWriter;
use crate::membership::{InstancePool, QueryTask, WorkerContext};
use crate::structures::observation_tree::ObservationTree;
use crate::structures::query::{Query, QueryRun};
use crate::structures::symbol_table::SymbolTable;
use crate::{Cost, Error};

/// Unlike the membership oracle, it has no cache: every run is a new sample.
pub(super) struct Sampler<'a> {
    pub(super) pool: InstancePool<'a>,
    pub(super) names: SymbolTable,
    pub(super) journal: Option<JournalWriter>,
    /// The cost of this session's runs, including those that failed.
    pub(super) cost: Cost,
}

impl Sampler<'_> {
    /// The cost of a run of `length` inputs.
    pub(super) fn compute_run_cost(&self, length: usize) -> u64 {
        (self.pool.compute_query_cost(&QueryRun::default(), length)).get_total()
    }

    /// Executes `queries`, and repeats each that a fault interrupts. After a cancellation, only the
    /// completed runs are returned.
    pub(super) fn sample_runs<Q: Query>(
        &mut self,
        mut queries: Vec<Q>,
        observer: &dyn Observer,
    ) -> Result<Vec<QueryRun>, Error> {
        let context = WorkerContext {
            tree: &ObservationTree::new(),
            names: &self.names,
            journal: self.journal.as_ref(),
            observer,
            max_length: usize::MAX,
        };
        let mut runs = Vec::with_capacity(queries.len());
        while !queries.is_empty() && !observer.is_cancelled() {
            let create_task = |query: &Q| QueryTask::new(query.clone(), QueryRun::default());
            let mut tasks: Vec<_> = queries.iter().map(create_task).collect();
            self.pool.execute_tasks(&mut tasks, &context)?;
            let mut completions = tasks.iter().map(|task| task.is_done);
            queries.retain(|_| completions.next() == Some(false));
            for task in tasks {
                self.cost += task.run.cost;
                runs.extend(task.is_done.then_some(task.run));
            }
        }
        Ok(runs)
    }
}
