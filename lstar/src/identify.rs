//! Identification of a system among known models.

use std::collections::VecDeque;

use automata_core::text::{escape_control_chars, format_count, format_word, quote_name};
use automata_core::{Machine, Observer};
use hashbrown::HashMap;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::Serialize;

use crate::equivalence::EquivalenceChecker;
use crate::error::{Interrupt, QueryResult};
use crate::membership::MembershipOracle;
use crate::structures::automaton::{Automaton, State};
use crate::structures::observation_tree::{Input, Node, Output, UNKNOWN_OUTPUT};
use crate::structures::separating_word::SeparatingWordFinder;
use crate::{Config, Error, QueryStatistics, StopReason, Target, Testing, describe_cost};

/// The default cost of the spot check, in symbols and resets per transition of the matching model.
const SPOT_CHECK_COST_PER_TRANSITION: u64 = 3;
/// The minimum default cost of the spot check.
const MIN_SPOT_CHECK_COST: u64 = 100;
/// The number of transitions that one word of the spot check targets.
const MAX_TARGETS_PER_WORD: usize = 12;

/// A model that the system contradicts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ExcludedModel {
    /// The name of the model.
    pub model: String,
    /// The shortest tested word on which the model and the system differ.
    pub word: Vec<String>,
    /// The model's last output on `word`.
    pub expected: String,
    /// The system's last output on `word`.
    pub observed: String,
}

/// The result of [`identify_system`]. It serialises as the output of `identify --json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Identification {
    /// The names of the models that passed every test. If the run finished, they are equivalent
    /// on `inputs`.
    pub matches: Vec<String>,
    /// The other models.
    pub excluded: Vec<ExcludedModel>,
    /// The inputs that were tested.
    pub inputs: Vec<String>,
    /// `false` if the run was cancelled.
    pub finished: bool,
    /// The number of inputs sent.
    pub symbols: u64,
    /// The number of resets sent.
    pub resets: u64,
    #[serde(skip)]
    statistics: QueryStatistics,
}

impl Identification {
    /// Formats the result as lines of text.
    pub fn format_text(&self) -> String {
        let names = self.matches.join(", ");
        let (names, inputs) = (
            escape_control_chars(&names),
            format_count(self.inputs.len(), "input"),
        );
        let mut text = match self.matches.len() {
            0 => "The system behaves like none of the models.\n".to_owned(),
            _ if !self.finished => format!("Unfinished: the remaining models are {names}.\n"),
            1 => format!("The system behaves like {names}, in a spot check on {inputs}.\n"),
            _ => format!(
                "The system behaves like {names}, in a spot check on {inputs}. These models are \
                 equivalent on those inputs.\n"
            ),
        };
        for excluded in &self.excluded {
            text += &format!(
                "  Not {}: after {} it expects {}, but the system answers {}\n",
                escape_control_chars(&excluded.model),
                format_word(&excluded.word),
                quote_name(&excluded.expected),
                quote_name(&excluded.observed)
            );
        }
        text + &describe_cost(&self.statistics) + "\n"
    }
}

/// Finds which of the named `models` behave like `target` on the inputs of `target`.
///
/// Each query is chosen to separate the models that the earlier queries left. The last model is
/// then spot-checked, for [`Config::budget`] symbols and resets if that is set. A
/// [`Config::testing`] other than the default replaces the spot check.
pub fn identify_system(
    models: &[(&str, &Machine)],
    target: Target<'_>,
    config: &Config,
    observer: &mut dyn Observer,
) -> Result<Identification, Error> {
    let mut oracle = MembershipOracle::new(target.open_target()?, observer);
    let automata = models
        .iter()
        .map(|(_, machine)| oracle.names.convert_to_automaton(machine));
    let automata = automata.collect::<Result<Vec<_>, _>>()?;
    let finished = loop {
        oracle.budget = None;
        match run_tests(&mut oracle, &automata, config) {
            Ok(()) | Err(Interrupt::Stopped(StopReason::BudgetExhausted)) => break Ok(true),
            Err(Interrupt::CacheCorrected | Interrupt::JournalOutdated) => {}
            Err(Interrupt::Stopped(_)) => break Ok(false),
            Err(Interrupt::Failed(error)) => break Err(*error),
        }
    };
    let finished = oracle.verify_result(finished)?;
    let has_observations = oracle.tree.get_output(Node::ROOT) != UNKNOWN_OUTPUT;
    let (mut matches, mut excluded) = (Vec::new(), Vec::new());
    for (&(name, _), automaton) in models.iter().zip(&automata) {
        let contradiction = automaton.find_contradiction(&oracle.tree);
        let Some(word) = contradiction.filter(|_| has_observations) else {
            matches.push(name.to_owned());
            continue;
        };
        let get_name = |output: Option<Output>| output.map(|id| oracle.names.get_output_name(id));
        let observed = oracle.tree.iter_outputs(Node::ROOT, &word).last();
        excluded.push(ExcludedModel {
            model: name.to_owned(),
            word: oracle.names.resolve_word(&word),
            expected: get_name(automaton.iter_outputs(0, &word).last()).unwrap_or_default(),
            observed: get_name(observed).unwrap_or_default(),
        });
    }
    Ok(Identification {
        matches,
        excluded,
        inputs: oracle
            .names
            .inputs
            .iter_names()
            .map(str::to_owned)
            .collect(),
        finished,
        symbols: oracle.cost.symbols,
        resets: oracle.cost.resets,
        statistics: oracle.get_statistics(),
    })
}

fn run_tests(
    oracle: &mut MembershipOracle<'_>,
    automata: &[Automaton],
    config: &Config,
) -> QueryResult<()> {
    let mut candidates: Vec<&Automaton> = automata.iter().collect();
    for word in &config.tries {
        let word = oracle.names.parse_word(word)?;
        exclude_candidates(oracle, &mut candidates, &word)?;
    }
    while let Some(word) = choose_separating_word(&candidates) {
        exclude_candidates(oracle, &mut candidates, &word)?;
    }
    let Some(&model) = candidates.first() else {
        return Ok(());
    };
    oracle.state_count = model.get_state_count();
    let counterexample = if config.testing == Testing::default() {
        run_spot_check(oracle, model, config)?
    } else {
        oracle.budget = config
            .budget
            .map(|budget| budget.saturating_add(oracle.cost.get_total()));
        EquivalenceChecker::new(oracle, config, None)?.find_counterexample_by_testing(
            oracle,
            model,
            &|_| None,
            None,
        )?
    };
    oracle.budget = None;
    counterexample.map_or(Ok(()), |word| oracle.recheck_word(&word))
}

/// Queries `word`, twice in case of noise, and removes the candidates that predict other outputs.
fn exclude_candidates(
    oracle: &mut MembershipOracle<'_>,
    candidates: &mut Vec<&Automaton>,
    word: &[Input],
) -> QueryResult<()> {
    let observed = oracle.query_word(word)?.outputs;
    oracle.recheck_word(word)?;
    candidates.retain(|candidate| candidate.iter_outputs(0, word).eq(observed.iter().copied()));
    Ok(())
}

/// Among the shortest words that separate the first candidate from another, returns the one that
/// is expected to exclude the most candidates per symbol.
fn choose_separating_word(candidates: &[&Automaton]) -> Option<Vec<Input>> {
    let (&first, others) = candidates.split_first()?;
    let words = others
        .iter()
        .filter_map(|&other| SeparatingWordFinder::default().find_shortest((first, 0), (other, 0)));
    words.max_by_key(|word| {
        let mut group_sizes: HashMap<Vec<Output>, usize> = HashMap::new();
        for candidate in candidates {
            *group_sizes
                .entry(candidate.iter_outputs(0, word).collect())
                .or_default() += 1;
        }
        let separated_pairs = group_sizes
            .values()
            .map(|size| size * (candidates.len() - size));
        (separated_pairs.sum::<usize>() << 16) / (word.len() + 1)
    })
}

/// Tests `model` with walks that each take the nearest untested transitions. Once all are tested,
/// the walks start again in another random order.
fn run_spot_check(
    oracle: &mut MembershipOracle<'_>,
    model: &Automaton,
    config: &Config,
) -> QueryResult<Option<Vec<Input>>> {
    let mut random = Pcg64Mcg::seed_from_u64(config.seed);
    let mut is_tested = vec![false; model.get_edge_count()];
    let mut cost = 0;
    let edge_count = count_reachable_states(model) * model.get_input_count();
    let default_budget =
        MIN_SPOT_CHECK_COST.max(SPOT_CHECK_COST_PER_TRANSITION * edge_count as u64);
    while cost < config.budget.unwrap_or(default_budget) {
        let mut word = Vec::new();
        let mut state = 0;
        for _ in 0..MAX_TARGETS_PER_WORD {
            let Some(path) = find_untested_path(model, state, &is_tested, &mut random) else {
                break;
            };
            for input in path {
                is_tested[model.get_edge(state, input)] = true;
                state = model.get_transition(state, input).0;
                word.push(input);
            }
        }
        if word.is_empty() {
            is_tested.fill(false);
            continue;
        }
        // One more input observes the target of the last transition.
        word.push(random.random_range(0..model.get_input_count()));
        if let Some(counterexample) = oracle.test_words(&[&word], model)? {
            return Ok(Some(counterexample));
        }
        cost += word.len() as u64 + 1;
    }
    Ok(None)
}

fn count_reachable_states(model: &Automaton) -> usize {
    let mut is_reached = vec![false; model.get_state_count()];
    let mut stack = vec![0];
    while let Some(state) = stack.pop() {
        if !std::mem::replace(&mut is_reached[state], true) {
            stack.extend(
                (0..model.get_input_count()).map(|input| model.get_transition(state, input).0),
            );
        }
    }
    is_reached
        .into_iter()
        .filter(|&is_reached| is_reached)
        .count()
}

/// A shortest word from `start` that ends in an untested transition, chosen at random.
fn find_untested_path(
    model: &Automaton,
    start: State,
    is_tested: &[bool],
    random: &mut Pcg64Mcg,
) -> Option<Vec<Input>> {
    let mut inputs: Vec<Input> = (0..model.get_input_count()).collect();
    inputs.shuffle(random);
    let mut predecessors = HashMap::new();
    let mut queue = VecDeque::from([start]);
    while let Some(state) = queue.pop_front() {
        for &input in &inputs {
            if !is_tested[model.get_edge(state, input)] {
                let steps = std::iter::successors(Some((state, input)), |(state, _)| {
                    predecessors.get(state).copied()
                });
                let mut path: Vec<Input> = steps.map(|(_, input)| input).collect();
                path.reverse();
                return Some(path);
            }
            let target = model.get_transition(state, input).0;
            if target != start && predecessors.try_insert(target, (state, input)).is_ok() {
                queue.push_back(target);
            }
        }
    }
    None
}
