//! The main loop: complete a hypothesis, run an equivalence query, refine the hypothesis.

use automata_core::steps::TableStep;
use automata_core::{Kind, Machine, Observer, text};

use crate::equivalence::properties::PropertyChecker;
use crate::equivalence::{EquivalenceChecker, EquivalenceOracle, EquivalenceResult};
use crate::error::{Interrupt, QueryResult};
use crate::hypothesis::Hypothesis;
use crate::learners::{self, Learner};
use crate::membership::{MembershipOracle, ViolationTracker};
use crate::structures::automaton::Automaton;
use crate::structures::observation_tree::{Input, Node, UNKNOWN_OUTPUT};
use crate::{Config, Error, Learned, Method, StopReason, Target, Verdict, classes};

/// Learns the minimal machine that is equivalent to `target`.
///
/// A run that is cancelled or exhausts its budget returns its latest hypothesis with
/// [`Verdict::Unfinished`]. Each hypothesis of a live system is also passed to
/// [`Observer::on_checkpoint`], so that it can be saved before an error or a kill.
pub fn learn(
    target: Target<'_>,
    config: &Config,
    observer: &mut dyn Observer,
) -> Result<Learned, Error> {
    learn_and_save(target, config, observer, |_| Ok(()))
}

/// Like [`learn`], but the journal is marked finished only after `save` has stored the result.
///
/// After a full disk or a kill during `save`, the next run therefore still resumes from the
/// journal.
pub fn learn_and_save<E: From<Error>>(
    target: Target<'_>,
    config: &Config,
    observer: &mut dyn Observer,
    save: impl FnOnce(&Learned) -> Result<(), E>,
) -> Result<Learned, E> {
    run_session(target, config, None, observer, save)
}

/// Like [`learn`], but `oracle` replaces the built-in search for counterexamples.
///
/// The verdict is never [`Verdict::Proved`], even if `target` is a model. [`Config::tries`] and the
/// cached outputs are still checked first, and a result that rests on a journal is still tested
/// against the live system.
pub fn learn_with_oracle(
    target: Target<'_>,
    config: &Config,
    oracle: &mut dyn EquivalenceOracle,
    observer: &mut dyn Observer,
) -> Result<Learned, Error> {
    run_session(target, config, Some(oracle), observer, |_| Ok(()))
}

fn run_session<E: From<Error>>(
    target: Target<'_>,
    config: &Config,
    custom_oracle: Option<&mut dyn EquivalenceOracle>,
    observer: &mut dyn Observer,
    save: impl FnOnce(&Learned) -> Result<(), E>,
) -> Result<Learned, E> {
    let mut target = target.open_target()?;
    if custom_oracle.is_some() {
        target.exact_model = None;
    }
    let mut oracle = MembershipOracle::new(target, observer);
    oracle.violations = ViolationTracker::new(&config.properties, &oracle.names)?;
    let (mut method, handover_length) =
        classes::resolve_method(&oracle, config, custom_oracle.is_some())?;
    let config = &Config {
        method,
        ..config.clone()
    };
    oracle.set_limits(
        config,
        oracle.is_acceptor() || method == Method::InputClasses,
    );
    let reference = config
        .reference
        .as_ref()
        .map(|model| oracle.names.convert_to_automaton(model))
        .transpose()?;
    let equivalence_checker = EquivalenceChecker::new(&oracle, config, reference.as_ref())?;
    let latest_hypothesis = Automaton::new(oracle.get_input_count());
    let mut session = Session {
        oracle,
        equivalence_checker,
        property_checker: PropertyChecker::new(config),
        custom_oracle,
        latest_hypothesis,
        rounds: 0,
    };
    session.oracle.set_handover_length(handover_length);
    let mut verdict = match method {
        Method::InputClasses => session.learn_input_classes(config),
        _ => session.run_until_verdict(config, reference.as_ref()),
    };
    if handover_length.is_some()
        && matches!(
            verdict,
            Ok(Verdict::Unfinished(StopReason::MaxAccessLength(_)))
        )
    {
        session.oracle.set_handover_length(None);
        (method, verdict) = (Method::InputClasses, session.learn_input_classes(config));
    }
    let verdict = verdict.and_then(|verdict| session.oracle.finish_monitoring().map(|()| verdict));
    let verdict = session.oracle.verify_result(verdict);
    // The next run must not resume from invalid answers, so their journal counts as finished.
    let is_invalid = matches!(verdict, Err(Error::InvalidAnswers(_)));
    let journal = session.oracle.take_journal();
    let learned = session
        .into_result(verdict, method)
        .map_err(E::from)
        .and_then(|learned| save(&learned).map(|()| learned));
    let is_finished = learned
        .as_ref()
        .is_ok_and(|learned| !matches!(learned.verdict, Verdict::Unfinished(_)));
    let close_result = journal.map_or(Ok(()), |journal| journal.close(is_finished || is_invalid));
    let learned = learned?;
    close_result?;
    Ok(learned)
}

struct Session<'a, 'r, 'o> {
    oracle: MembershipOracle<'a>,
    equivalence_checker: EquivalenceChecker<'r>,
    property_checker: PropertyChecker,
    custom_oracle: Option<&'o mut dyn EquivalenceOracle>,
    /// The hypothesis of the last learner that stopped.
    latest_hypothesis: Automaton,
    rounds: usize,
}

impl<'r> Session<'_, 'r, '_> {
    fn run_until_verdict(
        &mut self,
        config: &Config,
        reference: Option<&'r Automaton>,
    ) -> Result<Verdict, Error> {
        let mut open_result = config
            .journal
            .as_ref()
            .map_or(Ok(()), |journal| self.oracle.open_journal(journal));
        self.oracle.budget = config.budget;
        loop {
            let mut learner = learners::create_learner(config.method, &mut self.oracle, reference);
            let outcome = std::mem::replace(&mut open_result, Ok(()))
                .and_then(|()| self.run_learning_loop(learner.as_mut()));
            if learner.get_hypothesis().automaton.get_state_count() > 0 {
                self.latest_hypothesis
                    .clone_from(&learner.get_hypothesis().automaton);
            }
            match outcome {
                Ok(verdict) => return Ok(verdict),
                Err(Interrupt::CacheCorrected) => {}
                Err(Interrupt::JournalOutdated) => {
                    self.oracle.net_cost = 0;
                    self.property_checker = PropertyChecker::new(config);
                    self.equivalence_checker =
                        EquivalenceChecker::new(&self.oracle, config, reference)?;
                }
                Err(Interrupt::Stopped(stop)) => return Ok(Verdict::Unfinished(stop)),
                Err(Interrupt::Failed(error)) => return Err(*error),
            }
        }
    }

    fn learn_input_classes(&mut self, config: &Config) -> Result<Verdict, Error> {
        let hypothesis = &mut self.latest_hypothesis;
        let verdict =
            classes::learn_classes(&mut self.oracle, config, hypothesis, &mut self.rounds)?;
        if matches!(verdict, Verdict::Tested { .. }) {
            warn_if_constant(&mut self.oracle, hypothesis);
        }
        Ok(verdict)
    }

    fn run_learning_loop(&mut self, learner: &mut dyn Learner) -> QueryResult<Verdict> {
        let oracle = &mut self.oracle;
        self.property_checker.run_initial_tests(oracle)?;
        loop {
            learner.complete_hypothesis(oracle)?;
            let hypothesis = learner.get_hypothesis();
            self.rounds += 1;
            oracle.cost_at_last_change = oracle.cost.get_total();
            emit_hypothesis(oracle, hypothesis)?;
            let check_equivalence = |oracle: &mut MembershipOracle<'_>| {
                let custom_oracle = self.custom_oracle.as_deref_mut();
                self.equivalence_checker.check_equivalence(
                    oracle,
                    hypothesis,
                    &|oracle| learner.generate_deferred_test(oracle),
                    custom_oracle,
                )
            };
            let result = self.property_checker.run_equivalence_query(
                oracle,
                &hypothesis.automaton,
                check_equivalence,
            );
            let verdict = match result? {
                EquivalenceResult::Counterexample(word) => {
                    emit_counterexample(oracle, &hypothesis.automaton, &word)?;
                    learner.refine_hypothesis(oracle, &word)?;
                    continue;
                }
                EquivalenceResult::Proved => Verdict::Proved,
                EquivalenceResult::Tested if oracle.has_truncated_tests() => {
                    oracle.observer.on_message(
                        "the length limit truncated some tests, so longer words are untested",
                    );
                    Verdict::Tested {
                        complete_up_to: None,
                    }
                }
                EquivalenceResult::Tested => Verdict::Tested {
                    complete_up_to: self.equivalence_checker.tester.get_completeness_bound(),
                },
            };
            if verdict != Verdict::Proved {
                warn_if_constant(oracle, &hypothesis.automaton);
            }
            oracle.emit_step(|_| TableStep::Finished {
                proved: verdict == Verdict::Proved,
            });
            return Ok(verdict);
        }
    }

    /// Releases the system and returns the result.
    fn into_result(
        mut self,
        verdict: Result<Verdict, Error>,
        method: Method,
    ) -> Result<Learned, Error> {
        let has_observations = self.oracle.tree.len() > 1 || method == Method::InputClasses;
        if verdict.is_err() && has_observations && self.latest_hypothesis.get_state_count() > 0 {
            self.oracle.emit_checkpoint(&self.latest_hypothesis)?;
        }
        Ok(Learned {
            verdict: verdict?,
            machine: self.build_machine()?,
            statistics: self.oracle.get_statistics(),
            method,
            rounds: self.rounds,
            verification: self.oracle.violations.build_report(),
        })
    }

    fn build_machine(&mut self) -> Result<Machine, Error> {
        if self.latest_hypothesis.get_state_count() == 0 {
            // The run stopped before the first hypothesis, so only the start state is known.
            let state_output = match self.oracle.tree.get_output(Node::ROOT) {
                UNKNOWN_OUTPUT => self.oracle.names.lock_outputs().intern_name("?").0,
                state_output => state_output,
            };
            let is_dfa = self.oracle.names.kind == Kind::Dfa;
            self.latest_hypothesis.add_state(if is_dfa {
                u32::from(state_output == 1)
            } else {
                state_output
            })?;
        }
        Ok(self
            .oracle
            .names
            .convert_to_machine(&self.latest_hypothesis)?
            .to_canonical())
    }
}

/// Warns if every word has the same output, which usually means a misconfigured adapter.
fn warn_if_constant(oracle: &mut MembershipOracle<'_>, hypothesis: &Automaton) {
    let output = hypothesis.get_output(0);
    if hypothesis.get_state_count() > 1
        || (0..hypothesis.get_edge_count()).any(|edge| hypothesis.get_output(edge) != output)
    {
        return;
    }
    let reply = match (oracle.names.kind, output) {
        (Kind::Dfa, 0) => "reject".to_owned(),
        (Kind::Dfa, _) => "accept".to_owned(),
        _ => text::quote_name(&oracle.names.get_output_name(output)).to_string(),
    };
    oracle.observer.on_message(&format!(
        "warning: every word got the same reply ({reply}), so the model has one state. Check that \
         the system recognises the input names, and that the adapter reports its real outputs. If \
         few words are accepted, give examples of them"
    ));
}

fn emit_hypothesis(
    oracle: &mut MembershipOracle<'_>,
    hypothesis: &Hypothesis,
) -> Result<(), Error> {
    if oracle.observer.is_step_reporting_enabled() {
        let machine = oracle.names.convert_to_machine(&hypothesis.automaton)?;
        let access = hypothesis
            .access_sequences
            .iter()
            .map(|&word| oracle.resolve_prefix(word))
            .collect();
        oracle.emit_step(|_| TableStep::Hypothesis { machine, access });
    }
    oracle.emit_checkpoint(&hypothesis.automaton)
}

fn emit_counterexample(
    oracle: &mut MembershipOracle<'_>,
    hypothesis: &Automaton,
    word: &[Input],
) -> QueryResult<()> {
    if oracle.observer.is_step_reporting_enabled() {
        let observed = match &oracle.exact_model {
            Some(model) => model.iter_outputs(0, word).collect(),
            None => oracle.query_word(word)?.outputs,
        };
        oracle.emit_step(|oracle| TableStep::Counterexample {
            word: oracle.names.resolve_word(word),
            predicted: oracle
                .names
                .format_outputs(&hypothesis.iter_outputs(0, word).collect::<Vec<_>>()),
            observed: oracle.names.format_outputs(&observed),
        });
    }
    Ok(())
}
