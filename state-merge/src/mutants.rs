//! Random edits of the training traces, which stand in for the negative traces that are missing.

use automata_core::Symbol;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::cross_validation::{Corpus, WeightedTrace};
use crate::event_sets::EventSetCounts;

/// The number of mutants is limited by each of these. More mutants find rules on rarer events.
const MAX_MUTANT_COUNT: u64 = 20_000;
const MAX_MUTANTS_PER_TRACE: u64 = 16;
const MAX_MUTANT_EVENTS: usize = 300_000;
/// The number of mutants that is generated even if it exceeds `MAX_MUTANT_EVENTS`, which is then
/// replaced by the size of the corpus.
const MIN_MUTANT_COUNT: usize = 1_000;
const MAX_DONORS_PER_EVENT: usize = 64;
/// The number of crossovers that are drawn for one [`Mutation::Combine`].
const MAX_COMBINE_ATTEMPTS: usize = 4;
/// An event is rare if at most this many distinct traces have it.
const MAX_RARE_EVENT_TRACES: usize = 2;
/// A set of events is unusual if at most this many traces have it.
const MAX_UNUSUAL_SET_COUNT: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mutation {
    Delete,
    /// Swaps an event with the next.
    Swap,
    /// Inserts an event that is drawn by its frequency.
    Insert,
    Repeat,
    /// Inserts an event that is drawn uniformly from the alphabet.
    InsertUniform,
    /// Moves an event to a random position.
    Move,
    /// Continues with the suffix of another trace after the same event. No single edit violates
    /// only a long-distance dependency, but this does.
    Crossover,
    /// A crossover with a trace that contains an event drawn uniformly from the alphabet.
    CrossoverUniform,
    /// A crossover near such an event, in either direction, whose set of events is unusual. It
    /// combines a rare path with a common one that the path excludes.
    Combine,
    /// Moves an event that only one or two traces have.
    MoveRare,
    /// Repeats an event that only one or two traces have.
    RepeatRare,
    Truncate,
}

impl Mutation {
    /// Whether it edits rare behaviour only.
    pub(crate) fn is_targeted(self) -> bool {
        matches!(
            self,
            Mutation::Combine | Mutation::MoveRare | Mutation::RepeatRare
        )
    }

    /// Whether it is one of the edits over which the detection rate is defined.
    pub(crate) fn is_single_edit(self) -> bool {
        matches!(
            self,
            Mutation::Delete | Mutation::Swap | Mutation::Insert | Mutation::Repeat
        )
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Mutant<'a> {
    pub(crate) events: &'a [Symbol],
    pub(crate) origin: MutantOrigin,
}

#[derive(Clone, Copy)]
pub(crate) struct MutantOrigin {
    pub(crate) mutation: Mutation,
    /// The index of the edited trace in [`Corpus::sorted_traces`].
    pub(crate) parent_index: usize,
    /// The groups of that trace and of the trace that supplied its suffix.
    pub(crate) groups: [usize; 2],
}

pub(crate) struct Mutants {
    symbols: Vec<Symbol>,
    /// The range of each mutant in `symbols`, and its origin.
    entries: Vec<(std::ops::Range<usize>, MutantOrigin)>,
}

/// Draws traces in proportion to their counts.
pub(crate) struct TraceSampler {
    cumulative_counts: Vec<f64>,
    rng: Pcg64,
}

impl TraceSampler {
    pub(crate) fn new(traces: &[WeightedTrace<'_>], seed: u64) -> TraceSampler {
        let cumulative_counts = traces.iter().scan(0.0, |sum, trace| {
            *sum += trace.count as f64;
            Some(*sum)
        });
        TraceSampler {
            cumulative_counts: cumulative_counts.collect(),
            rng: Pcg64::seed_from_u64(seed),
        }
    }

    /// Returns the index of a random trace. There must be at least one.
    pub(crate) fn draw_index(&mut self) -> usize {
        let last_index = self.cumulative_counts.len() - 1;
        let offset = self.rng.random::<f64>() * self.cumulative_counts[last_index];
        self.cumulative_counts[..last_index].partition_point(|&sum| sum <= offset)
    }

    fn draw_position(&mut self, length: usize) -> Option<usize> {
        (length > 0).then(|| self.rng.random_range(0..length as u64) as usize)
    }

    /// Returns a position below `length`, with a log-uniform distance from `center`.
    fn draw_nearby_position(&mut self, center: usize, length: usize) -> Option<usize> {
        let min_distance = 1 << self.draw_position(length.checked_ilog2()?.max(1) as usize)?;
        let distance = min_distance + self.draw_position(min_distance)?;
        match self.rng.random() {
            true => center.checked_sub(distance),
            false => Some(center + distance - 1).filter(|&position| position < length),
        }
    }

    /// Returns the position of a random occurrence of `event` in `trace`.
    fn draw_occurrence(&mut self, trace: &[Symbol], event: Symbol) -> Option<usize> {
        let mut positions = (0..trace.len()).filter(|&index| trace[index] == event);
        positions.nth(self.draw_position(positions.clone().count())?)
    }

    /// Writes a `mutation` of one of the `traces` to `events`. Returns `None` if the drawn edit does
    /// not apply. `alphabet` is the result of [`list_traces_by_event`].
    fn draw_mutant(
        &mut self,
        traces: &[WeightedTrace<'_>],
        alphabet: &[(Symbol, Vec<usize>)],
        mutation: Mutation,
        events: &mut Vec<Symbol>,
    ) -> Option<MutantOrigin> {
        use Mutation::*;
        events.clear();
        let (event, event_traces) = &alphabet[self.draw_position(alphabet.len())?];
        let mut parent_index = match mutation {
            MoveRare | RepeatRare if event_traces.len() > MAX_RARE_EVENT_TRACES => return None,
            Combine | MoveRare | RepeatRare => {
                event_traces[self.draw_position(event_traces.len())?]
            }
            _ => self.draw_index(),
        };
        let mut donor_index = match mutation {
            CrossoverUniform => event_traces[self.draw_position(event_traces.len())?],
            Crossover | Combine | Insert => self.draw_index(),
            _ => parent_index,
        };
        let (parent, donor) = (traces[parent_index].events, traces[donor_index].events);
        let position = match mutation {
            Combine | MoveRare | RepeatRare => self.draw_occurrence(parent, *event)?,
            _ => self.draw_position(parent.len())?,
        };
        events.extend_from_slice(parent);
        match mutation {
            Delete => drop(events.remove(position)),
            Swap => events.get_mut(position..position + 2)?.reverse(),
            Insert => {
                events.insert(position, donor[self.draw_position(donor.len())?]);
                donor_index = parent_index;
            }
            Repeat | RepeatRare => events.insert(position, parent[position]),
            InsertUniform => events.insert(self.draw_position(parent.len() + 1)?, *event),
            Move | MoveRare => {
                let event = events.remove(position);
                events.insert(self.draw_position(parent.len())?, event);
            }
            Crossover | CrossoverUniform => {
                let donor_cut = self.draw_occurrence(donor, parent[position])?;
                events.splice(position.., donor[donor_cut..].iter().copied());
            }
            Combine => {
                let cut = self.draw_nearby_position(position, parent.len())?;
                let donor_cut = self.draw_occurrence(donor, parent[cut])?;
                if cut < position {
                    events.splice(..cut, donor[..donor_cut].iter().copied());
                    std::mem::swap(&mut parent_index, &mut donor_index);
                } else {
                    events.splice(cut.., donor[donor_cut..].iter().copied());
                }
            }
            Truncate => events.truncate(position),
        }
        Some(MutantOrigin {
            mutation,
            parent_index,
            groups: [parent_index, donor_index].map(|index| traces[index].get_group()),
        })
    }
}

/// Returns each event that occurs, in byte order, with the indices of the first traces that have it.
fn list_traces_by_event(corpus: &Corpus<'_>) -> Vec<(Symbol, Vec<usize>)> {
    let mut entries = vec![(Symbol::default(), Vec::new()); corpus.ranks.len()];
    for (trace_index, trace) in corpus.sorted_traces.iter().enumerate() {
        for &event in trace.events {
            let (symbol, indices) = &mut entries[corpus.ranks[event.as_index()].as_index()];
            if indices.len() < MAX_DONORS_PER_EVENT && indices.last() != Some(&trace_index) {
                *symbol = event;
                indices.push(trace_index);
            }
        }
    }
    entries.retain(|(_, indices)| !indices.is_empty());
    entries
}

impl Mutants {
    /// Applies the `mutations` in turn to random traces. A result that is in `corpus` is discarded.
    pub(crate) fn generate_mutants(
        corpus: &Corpus<'_>,
        event_sets: &mut EventSetCounts,
        mutations: &[Mutation],
        seed: u64,
    ) -> Mutants {
        let traces = &corpus.sorted_traces;
        let alphabet = list_traces_by_event(corpus);
        let max_count = (corpus.trace_count.saturating_mul(MAX_MUTANTS_PER_TRACE))
            .clamp(MIN_MUTANT_COUNT as u64, MAX_MUTANT_COUNT) as usize;
        let corpus_size: usize = traces.iter().map(|trace| trace.events.len()).sum();
        let mut sampler = TraceSampler::new(traces, seed);
        let mut mutants = Mutants {
            symbols: Vec::new(),
            entries: Vec::new(),
        };
        let mut events = Vec::new();
        let mut generated_count = 0;
        for &mutation in
            mutations
                .iter()
                .cycle()
                .take(if alphabet.is_empty() { 0 } else { max_count })
        {
            if generated_count > MAX_MUTANT_EVENTS
                && (mutants.get_count() >= MIN_MUTANT_COUNT || generated_count > corpus_size)
            {
                break;
            }
            let attempt_count = match mutation {
                Mutation::Combine => MAX_COMBINE_ATTEMPTS,
                _ => 1,
            };
            let origin = (0..attempt_count).find_map(|_| {
                let origin = sampler.draw_mutant(traces, &alphabet, mutation, &mut events);
                origin.filter(|_| {
                    (mutation != Mutation::Combine
                        || event_sets.count_traces(&events) <= MAX_UNUSUAL_SET_COUNT)
                        && !corpus.contains_trace(&events)
                })
            });
            generated_count += events.len();
            let Some(origin) = origin else {
                continue;
            };
            let start = mutants.symbols.len();
            mutants.symbols.extend_from_slice(&events);
            mutants.entries.push((start..mutants.symbols.len(), origin));
        }
        mutants
    }

    pub(crate) fn get_count(&self) -> usize {
        self.entries.len()
    }

    /// Returns the number of mutants by which a gain in detection is divided. The targeted ones add to
    /// the gain, but do not dilute it.
    pub(crate) fn count_untargeted(&self) -> usize {
        let entries = self.entries.iter();
        entries
            .filter(|(_, origin)| !origin.mutation.is_targeted())
            .count()
            .max(1)
    }

    pub(crate) fn iter_mutants(&self) -> impl Iterator<Item = Mutant<'_>> + Clone {
        self.entries.iter().map(|(range, origin)| Mutant {
            events: &self.symbols[range.clone()],
            origin: *origin,
        })
    }
}
