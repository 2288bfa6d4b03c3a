//! Monitors every run of the system for property violations, and confirms each by repeating it.

use automata_core::analysis::properties::{
    MonitorState, Property, PropertyError, PropertyMonitor, StepAlphabet,
};
use automata_core::analysis::{PropertyResult, VerificationReport, Witness};
use automata_core::{Alphabet, Kind, Symbol};
use hashbrown::HashMap;

use super::MembershipOracle;
use crate::Error;
use crate::error::{Interrupt, QueryResult};
use crate::structures::automaton::NO_TRANSITION;
use crate::structures::observation_tree::{Output, UNKNOWN_OUTPUT};
use crate::structures::query::QueryRun;
use crate::structures::symbol_table::SymbolTable;

/// The number of times that the system must reproduce a violating run, before and after it has
/// given conflicting outputs. One repeat would confirm the first noisy output at the noise rate.
const CONFIRMATION_COUNT: usize = 2;
const NOISY_CONFIRMATION_COUNT: usize = 5;

pub(crate) struct TrackedProperty {
    pub(crate) monitor: PropertyMonitor,
    /// An observed violation that is shorter than the confirmed one, if any.
    unconfirmed_run: Option<QueryRun>,
    /// The shortest confirmed violation, with the cost at the first confirmation.
    result: PropertyResult,
}

impl TrackedProperty {
    /// The length of the shortest observed violation. It does not depend on confirmation, which a
    /// journal's replay defers, so a resumed run makes the same decisions as the earlier one.
    pub(crate) fn get_violation_length(&self) -> Option<usize> {
        let unconfirmed = self.unconfirmed_run.as_ref().map(|run| run.inputs.len());
        unconfirmed.or(self.result.witness.as_ref().map(|it| it.inputs.len()))
    }
}

#[derive(Default)]
pub(crate) struct ViolationTracker {
    definitions: Vec<Property>,
    /// One entry for each of `definitions`.
    pub(crate) properties: Vec<TrackedProperty>,
    /// The monitors' outputs, in the order of their first use. Unlike the ids of the symbol table,
    /// that order does not depend on timing.
    pub(crate) outputs: Alphabet,
    output_symbols: HashMap<Output, Option<Symbol>>,
    /// The number of `outputs` that the monitors were built for.
    compiled_output_count: usize,
    /// The runs that have been stored but not yet monitored.
    pending_runs: Vec<QueryRun>,
}

impl ViolationTracker {
    pub(crate) fn new(definitions: &[Property], names: &SymbolTable) -> Result<Self, Error> {
        let mut tracker = Self {
            definitions: definitions.to_vec(),
            ..Self::default()
        };
        if names.kind == Kind::Dfa {
            tracker.outputs = Alphabet::new_dfa_outputs();
            tracker.compiled_output_count = tracker.outputs.len();
        }
        for definition in definitions {
            let description = definition.description.as_deref();
            tracker.properties.push(TrackedProperty {
                monitor: definition.build_monitor(tracker.get_alphabet(names))?,
                unconfirmed_run: None,
                result: PropertyResult::new(&definition.name, description, None),
            });
        }
        Ok(tracker)
    }

    /// Returns the monitors' symbol for `output`, or `None` if it marks a missing transition. The
    /// monitors accept a new symbol only after [`Self::update_monitors`].
    pub(crate) fn intern_output(&mut self, output: Output, names: &SymbolTable) -> Option<Symbol> {
        *self.output_symbols.entry(output).or_insert_with(|| {
            let name = (output != UNKNOWN_OUTPUT).then(|| names.get_output_name(output))?;
            (name != NO_TRANSITION).then(|| self.outputs.intern_name(&name))
        })
    }

    pub(crate) fn update_monitors(&mut self, names: &SymbolTable) -> Result<(), PropertyError> {
        if self.compiled_output_count < self.outputs.len() {
            for (index, definition) in self.definitions.iter().enumerate() {
                self.properties[index].monitor =
                    definition.build_monitor(self.get_alphabet(names))?;
            }
            self.compiled_output_count = self.outputs.len();
        }
        Ok(())
    }

    /// Queues `run` for [`MembershipOracle::confirm_violations`].
    pub(crate) fn enqueue_run(&mut self, run: &QueryRun) {
        if !self.properties.is_empty() {
            self.pending_runs.push(run.clone());
        }
    }

    /// Returns the confirmed violations. Every other property is reported to hold.
    pub(crate) fn build_report(&self) -> VerificationReport {
        let results = self.properties.iter().map(|it| it.result.clone());
        VerificationReport {
            results: results.collect(),
        }
    }

    fn get_alphabet<'a>(&'a self, names: &'a SymbolTable) -> StepAlphabet<'a> {
        StepAlphabet {
            kind: names.kind,
            inputs: &names.inputs,
            outputs: &self.outputs,
            has_unobserved_outputs: true,
        }
    }

    fn monitor_run(&mut self, run: &QueryRun, names: &SymbolTable) -> Result<(), PropertyError> {
        let outputs = run.outputs.iter().skip(1);
        let outputs: Vec<Symbol> = outputs
            .map_while(|&it| self.intern_output(it, names))
            .collect();
        self.update_monitors(names)?;
        for property in &mut self.properties {
            let mut state = MonitorState::START;
            let length_bound = property.get_violation_length().unwrap_or(usize::MAX);
            for length in 0..length_bound.min(outputs.len() + 1) {
                if let Some(index) = length.checked_sub(1) {
                    let input = Symbol(run.inputs[index] as u32);
                    state = property.monitor.get_successor(state, input, outputs[index]);
                }
                let is_accepted =
                    names.kind != Kind::Dfa || run.outputs[length] == Symbol::ACCEPT.0;
                if is_accepted && property.monitor.is_violation(state) {
                    property
                        .unconfirmed_run
                        .insert(run.clone())
                        .truncate(length);
                    break;
                }
            }
        }
        Ok(())
    }
}

impl MembershipOracle<'_> {
    /// Monitors the queued runs, and confirms each new violation on the system. A property's first
    /// confirmed violation is sent to the observer.
    pub(crate) fn confirm_violations(&mut self) -> QueryResult<()> {
        for run in std::mem::take(&mut self.violations.pending_runs) {
            let result = self.violations.monitor_run(&run, &self.names);
            result.map_err(Error::from)?;
        }
        if self.resume_state.is_replaying() {
            return Ok(());
        }
        for index in 0..self.violations.properties.len() {
            let Some(run) = self.violations.properties[index].unconfirmed_run.clone() else {
                continue;
            };
            if self.reproduce_run(&run)? {
                self.record_violation(index, &run);
            }
            self.violations.properties[index].unconfirmed_run = None;
            self.interrupt_if_corrected(self.tree.len())?;
        }
        Ok(())
    }

    /// Confirms the violations that a stopped run left unconfirmed, regardless of the budget, and
    /// warns about properties that do not fit the observed names.
    pub(crate) fn finish_monitoring(&mut self) -> Result<(), Error> {
        if self.violations.properties.is_empty() || self.observer.is_cancelled() {
            return Ok(());
        }
        self.end_replay();
        self.budget = None;
        while let Err(interrupt) = self.confirm_violations() {
            match interrupt {
                Interrupt::Failed(error) => return Err(*error),
                Interrupt::Stopped(_) => break,
                Interrupt::CacheCorrected | Interrupt::JournalOutdated => {}
            }
        }
        let alphabet = self.violations.get_alphabet(&self.names);
        for warning in Property::list_warnings(&self.violations.definitions, alphabet) {
            self.observer.on_message(&format!("warning: {warning}"));
        }
        Ok(())
    }

    /// Whether `run` is still in the tree after it has been repeated, and any conflict resolved.
    fn reproduce_run(&mut self, run: &QueryRun) -> QueryResult<bool> {
        for count in 1.. {
            let is_reproduced = self.verify_cached_output(&run.inputs)?
                && QueryRun::from_cached_word(&run.inputs, &self.tree).outputs == run.outputs;
            if !is_reproduced {
                return Ok(false);
            }
            let is_noisy = self.has_seen_conflict();
            if count
                >= if is_noisy {
                    NOISY_CONFIRMATION_COUNT
                } else {
                    CONFIRMATION_COUNT
                }
            {
                break;
            }
        }
        Ok(true)
    }

    fn record_violation(&mut self, index: usize, run: &QueryRun) {
        let outputs = run.outputs[1..].iter();
        let outputs = outputs.map(|&output| self.names.get_output_name(output));
        let result = &mut self.violations.properties[index].result;
        result.witness = Some(Witness {
            inputs: self.names.resolve_word(&run.inputs),
            outputs: (self.names.kind != Kind::Dfa).then(|| outputs.collect()),
        });
        if std::mem::take(&mut result.holds) {
            result.cost = Some(self.cost.get_total());
            self.observer
                .on_message(result.format_text(false).trim_end());
        }
    }
}
