//! Runs queries on the instances of a system, and journals each as soon as it completes.

use std::sync::{Arc, Mutex, PoisonError};
use std::{mem, panic, thread};

use automata_core::{Kind, Observer};

use crate::journal::JournalWriter;
use crate::structures::automaton::{Automaton, State};
use crate::structures::observation_tree::{Input, ObservationTree, Output};
use crate::structures::query::{Query, QueryRun};
use crate::structures::symbol_table::SymbolTable;
use crate::system::{Acceptor, Fault, System, truncate_for_message};
use crate::{Cost, Error};

/// The number of consecutive failures of an instance that ends the run: one attempt and three
/// restarts. More tolerate a less reliable system but delay the error.
const MAX_ATTEMPTS: usize = 4;

/// A target that is ready for queries.
pub(crate) struct OpenTarget<'a> {
    pub(crate) names: SymbolTable,
    pub(crate) instances: Vec<SystemInstance<'a>>,
    /// The model, if the equivalence oracle has white-box access to it.
    pub(crate) exact_model: Option<Arc<Automaton>>,
}

/// One instance of the system under learning.
pub(crate) enum SystemInstance<'a> {
    Model(Arc<Automaton>, State),
    System(Box<dyn System + 'a>),
    Acceptor(Box<dyn Acceptor + 'a>),
}

impl SystemInstance<'_> {
    /// The last output on `word`. Unless this is an acceptor, `word` must be empty, or extend the
    /// previous call's word by one input.
    #[inline]
    fn observe_output(&mut self, word: &[Input], names: &SymbolTable) -> Result<Output, Fault> {
        match (self, word.last()) {
            (SystemInstance::Model(model, state), last_input) => {
                let output;
                (*state, output) = last_input
                    .map_or((0, model.get_state_output(0)), |&last_input| {
                        model.get_transition(*state, last_input)
                    });
                Ok(output)
            }
            (SystemInstance::System(system), None) if names.kind == Kind::Mealy => {
                system.reset().map(|_| 0)
            }
            (SystemInstance::System(system), None) => parse_reply(&system.reset()?, names),
            (SystemInstance::System(system), Some(&last_input)) => {
                parse_reply(&system.step(names.get_input_name(last_input))?, names)
            }
            (SystemInstance::Acceptor(acceptor), _) => {
                let word: Vec<_> = word
                    .iter()
                    .map(|&input| names.get_input_name(input))
                    .collect();
                acceptor.accepts(&word).map(Output::from)
            }
        }
    }

    /// The cost of calling `observe_output` on a word of `length` inputs.
    fn compute_query_cost(&self, length: usize) -> Cost {
        match self {
            SystemInstance::Acceptor(_) => Cost {
                symbols: length as u64,
                resets: 1,
            },
            _ => Cost {
                symbols: u64::from(length > 0),
                resets: u64::from(length == 0),
            },
        }
    }

    /// The length of the first word to observe when continuing `run`. An acceptor has no state to
    /// restore, so it skips the cached part, and repeats only the end of a complete run.
    fn get_first_query_length(&self, run: &QueryRun) -> usize {
        match self {
            SystemInstance::Acceptor(_) => run.outputs.len().min(run.inputs.len()),
            _ => 0,
        }
    }
}

fn parse_reply(reply: &str, names: &SymbolTable) -> Result<Output, Fault> {
    if names.kind != Kind::Dfa {
        return Ok(names.lock_outputs().intern_name(reply).0);
    }
    match reply.trim().to_ascii_lowercase().as_str() {
        "0" | "false" => Ok(0),
        "1" | "true" => Ok(1),
        _ => Err(format!(
            "a DFA must reply `1` or `0`, but it replied `{}`",
            truncate_for_message(reply)
        )
        .into()),
    }
}

/// A query scheduled for execution on an instance.
pub(crate) struct QueryTask<Q> {
    pub(crate) query: Q,
    /// Initially the cached part. It is truncated at an output that differs from the cache.
    pub(crate) run: QueryRun,
    /// Remains `false` if the instance failed or the run was cancelled.
    pub(crate) is_done: bool,
}

impl<Q> QueryTask<Q> {
    pub(crate) fn new(query: Q, run: QueryRun) -> Self {
        Self {
            query,
            run,
            is_done: false,
        }
    }
}

/// The data shared by all workers.
pub(crate) struct WorkerContext<'a> {
    pub(crate) tree: &'a ObservationTree,
    pub(crate) names: &'a SymbolTable,
    pub(crate) journal: Option<&'a JournalWriter>,
    pub(crate) observer: &'a dyn Observer,
    /// A task is left incomplete instead of sending a longer word.
    pub(crate) max_length: usize,
}

struct Worker<'a> {
    instance: SystemInstance<'a>,
    consecutive_failures: usize,
    /// Whether this is an acceptor, and one of its runs has an accepted prefix.
    has_accepted: bool,
}

impl Worker<'_> {
    /// Executes `tasks` until there are no more, or one fails.
    fn run_tasks<'t, Q: Query + 't>(
        &mut self,
        tasks: impl Iterator<Item = &'t mut QueryTask<Q>>,
        context: &WorkerContext<'_>,
    ) -> Result<(), Error> {
        for task in tasks {
            if let Err(fault) = self.execute_task(task, context) {
                self.consecutive_failures += 1;
                if self.consecutive_failures < MAX_ATTEMPTS {
                    return Ok(());
                }
                let word = context
                    .names
                    .resolve_word(&task.run.inputs[..task.run.outputs.len()]);
                return Err(Error::System {
                    attempts: MAX_ATTEMPTS,
                    word,
                    fault,
                });
            }
            if task.is_done {
                self.consecutive_failures = 0;
                self.has_accepted |= matches!(self.instance, SystemInstance::Acceptor(_))
                    && task.run.outputs.contains(&1);
                context.journal.map_or(Ok(()), |journal| {
                    journal.append_run(&task.run, context.names)
                })?;
            }
        }
        Ok(())
    }

    fn execute_task(
        &mut self,
        task: &mut QueryTask<impl Query>,
        context: &WorkerContext<'_>,
    ) -> Result<(), Fault> {
        let QueryTask {
            query,
            run,
            is_done,
        } = task;
        let first_length = self.instance.get_first_query_length(run);
        let cached = mem::replace(&mut run.outputs, Vec::with_capacity(32));
        run.outputs.extend_from_slice(&cached[..first_length]);
        while !*is_done
            && run.outputs.len() <= context.max_length
            && !context.observer.is_cancelled()
        {
            let length = run.outputs.len();
            run.cost += self.instance.compute_query_cost(length);
            let output = self
                .instance
                .observe_output(&run.inputs[..length], context.names)?;
            run.outputs.push(output);
            if cached
                .get(length)
                .is_some_and(|&cached_output| cached_output != output)
            {
                run.truncate(length);
            } else if run.is_complete() {
                run.inputs
                    .extend(query.choose_next_input(context.tree, output));
            }
            *is_done = run.is_complete();
        }
        Ok(())
    }
}

/// The instances of a system.
pub(crate) struct InstancePool<'a> {
    workers: Vec<Worker<'a>>,
}

impl<'a> InstancePool<'a> {
    pub(crate) fn new(instances: Vec<SystemInstance<'a>>) -> Self {
        Self {
            workers: instances
                .into_iter()
                .map(|instance| Worker {
                    instance,
                    consecutive_failures: 0,
                    has_accepted: false,
                })
                .collect(),
        }
    }

    pub(crate) fn get_instance_count(&self) -> usize {
        self.workers.len()
    }

    pub(crate) fn is_live(&self) -> bool {
        !matches!(self.workers[0].instance, SystemInstance::Model(..))
    }

    /// Whether a query observes the outputs of its cached prefix again. An acceptor skips them.
    pub(crate) fn observes_cached_prefix(&self) -> bool {
        !matches!(self.workers[0].instance, SystemInstance::Acceptor(_))
    }

    /// The cost of extending the `cached` run to a word of `length` inputs.
    pub(crate) fn compute_query_cost(&self, cached: &QueryRun, length: usize) -> Cost {
        let instance = &self.workers[0].instance;
        let mut cost = Cost::default();
        (instance.get_first_query_length(cached)..=length)
            .for_each(|length| cost += instance.compute_query_cost(length));
        cost
    }

    /// Runs each instance's end-of-run check of the answers that it gave.
    pub(crate) fn verify_answers(&mut self) -> Result<(), Fault> {
        let has_accepted = self.workers.iter().any(|instance| instance.has_accepted);
        self.workers
            .iter_mut()
            .try_for_each(|instance| match &mut instance.instance {
                SystemInstance::System(system) => system.verify_replies(),
                SystemInstance::Acceptor(acceptor) if !has_accepted => acceptor.verify_rejections(),
                SystemInstance::Acceptor(_) | SystemInstance::Model(..) => Ok(()),
            })
    }

    /// Distributes `tasks` over the instances. Some may remain incomplete, and must be retried.
    pub(crate) fn execute_tasks<Q: Query>(
        &mut self,
        tasks: &mut [QueryTask<Q>],
        context: &WorkerContext<'_>,
    ) -> Result<(), Error> {
        let worker_count = self.get_instance_count().min(tasks.len());
        if worker_count == 1 {
            return self.workers[0].run_tasks(tasks.iter_mut(), context);
        }
        let queue = Mutex::new(tasks.iter_mut());
        let take_task = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        // The instances are I/O-bound, so each has its own thread regardless of the number of
        // cores.
        thread::scope(|scope| {
            let workers: Vec<_> = self.workers[..worker_count]
                .iter_mut()
                .map(|instance| {
                    scope.spawn(|| instance.run_tasks(std::iter::from_fn(take_task), context))
                })
                .collect();
            workers.into_iter().try_for_each(|worker| {
                worker
                    .join()
                    .unwrap_or_else(|payload| panic::resume_unwind(payload))
            })
        })
    }
}
