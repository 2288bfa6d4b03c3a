//! Candidate rules over vocabulary indices, and their conversion to [`Rule`]s.

use automata_core::{Constraint, Relation, Rule, Separation};
use hashbrown::HashMap;

use super::vocabulary::{EventSet, RuleVocabulary, iter_members};

/// The relative risk of a rule on a rare event. All of them together cause about as many false alarms
/// as there are traces with such an event.
const RARE_EVENT_RISK: f64 = 0.001;
/// The relative risk of a rule on two events that hardly any trace has together. A trace that violates
/// it has an unusual set of events, so all such rules share the same few false alarms.
const RARE_PAIR_RISK: f64 = 0.04;

/// The count of a [`Candidate::LoopBound`].
pub(super) const LOOP_BOUND: u32 = 6;

/// A [`Constraint`] over vocabulary indices. The order of the variants breaks ties in selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Candidate {
    /// An upper bound with a margin above the highest count in training.
    RepeatBound {
        event: usize,
        count: u32,
        reset_by: EventSet,
    },
    /// The same for an event that no training trace repeats. It is needed only if the machine has a
    /// loop that no other rule bounds.
    LoopBound {
        event: usize,
    },
    Pair(Relation, usize, usize),
    /// An upper bound that many training traces reach, with no margin.
    AtMost {
        event: usize,
        count: u32,
        reset_by: EventSet,
    },
    AtLeast {
        event: usize,
        count: u32,
    },
    Separation {
        after: EventSet,
        before: EventSet,
        requires: EventSet,
    },
}

impl Candidate {
    /// Whether it is an upper bound with a margin above the highest count in training.
    pub(super) fn is_repeat_bound(self) -> bool {
        matches!(
            self,
            Candidate::RepeatBound { .. } | Candidate::LoopBound { .. }
        )
    }

    /// Returns the relative risk that the rule holds by chance, which grows with the number of
    /// events that were chosen to make it hold.
    pub(super) fn estimate_risk(self, vocabulary: &RuleVocabulary) -> f64 {
        match self {
            _ if self.is_on_rare_event(vocabulary) => RARE_EVENT_RISK,
            Candidate::Separation { requires, .. } if self.get_rare_pair(vocabulary).is_some() => {
                RARE_PAIR_RISK * f64::from(requires.count_ones().max(1))
            }
            Candidate::Separation { requires, .. } => f64::from(requires.count_ones().max(1)),
            _ => 1.0,
        }
    }

    /// Whether the rule is too well supported to hold by chance, or is on a rare event.
    pub(super) fn is_significant(self, vocabulary: &RuleVocabulary) -> bool {
        // Had the events of a rare pair been independent, each trace with the rarer one would have
        // lacked the other with this many bits of surprise. Any other trace counts as one bit.
        let bits_per_trace = self.get_rare_pair(vocabulary).map_or(1.0, |pair| {
            let [first, second] = pair.map(|event| vocabulary.get_trace_count(event));
            let total = vocabulary.get_trace_count(vocabulary.get_boundary_index());
            -libm::log2(1.0 - first.max(second) as f64 / total as f64)
        });
        self.compute_support(vocabulary) as f64 * bits_per_trace.max(1.0) >= vocabulary.min_support
            || self.is_on_rare_event(vocabulary)
    }

    /// Returns the two events of a separation, if hardly any trace has both.
    fn get_rare_pair(self, vocabulary: &RuleVocabulary) -> Option<[usize; 2]> {
        let Candidate::Separation { after, before, .. } = self else {
            return None;
        };
        let [first, second] = [after, before].map(|events| events.trailing_zeros() as usize);
        vocabulary
            .is_rare_pair(first, second)
            .then_some([first, second])
    }

    /// Whether the rule is a separation on an event so rare that rejecting it always would cause
    /// hardly any false alarms. Such an event is often an error, and is allowed only in the
    /// context in which it was seen.
    fn is_on_rare_event(self, vocabulary: &RuleVocabulary) -> bool {
        matches!(self, Candidate::Separation { .. })
            && self.compute_support(vocabulary) <= vocabulary.compute_max_rare_count()
    }

    /// Returns the number of traces that could have violated the rule: those with its rarer event.
    pub(super) fn compute_support(self, vocabulary: &RuleVocabulary) -> u64 {
        let count_traces = |events: EventSet| {
            let counts = iter_members(events).map(|event| vocabulary.get_trace_count(event));
            counts.max().unwrap_or(0)
        };
        let [first, second] = match self {
            Candidate::RepeatBound { event, .. }
            | Candidate::LoopBound { event }
            | Candidate::AtMost { event, .. }
            | Candidate::AtLeast { event, .. } => [1 << event; 2],
            Candidate::Pair(_, first, second) => [1 << first, 1 << second],
            Candidate::Separation { after, before, .. } => [after, before],
        };
        count_traces(first).min(count_traces(second))
    }

    pub(super) fn to_rule(self, vocabulary: &RuleVocabulary) -> Rule {
        let get_name = |event: usize| vocabulary.names[event].clone();
        let build_at_most = |event: usize, count: u32, reset_by: EventSet| Constraint::AtMost {
            event: get_name(event),
            count,
            reset_by: vocabulary.spell_events(reset_by),
        };
        let boundary: EventSet = 1 << vocabulary.get_boundary_index();
        let constraint = match self {
            Candidate::RepeatBound {
                event,
                count,
                reset_by,
            }
            | Candidate::AtMost {
                event,
                count,
                reset_by,
            } => build_at_most(event, count, reset_by),
            Candidate::LoopBound { event } => build_at_most(event, LOOP_BOUND, 0),
            Candidate::AtLeast { event, count } => Constraint::AtLeast {
                event: get_name(event),
                count,
            },
            Candidate::Pair(relation, first, second) => Constraint::Pair {
                first: get_name(first),
                relation,
                second: get_name(second),
            },
            Candidate::Separation {
                after,
                before,
                requires,
            } => Constraint::Separation(Separation {
                after_start: after & boundary != 0,
                after: vocabulary.spell_events(after),
                requires: vocabulary.spell_events(requires),
                before: vocabulary.spell_events(before),
                before_end: before & boundary != 0,
            }),
        };
        Rule {
            constraint,
            support: self.compute_support(vocabulary),
        }
    }
}

/// Merges the separations that differ only in `before`, and then those that differ only in `after`.
/// The conjunction of the rules is unchanged.
pub(super) fn merge_separations(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    for is_merging_before in [true, false] {
        let mut merged: Vec<Candidate> = Vec::new();
        let mut indices = HashMap::new();
        for candidate in candidates {
            let Candidate::Separation {
                after,
                before,
                requires,
            } = candidate
            else {
                merged.push(candidate);
                continue;
            };
            let key = (if is_merging_before { after } else { before }, requires);
            let index = *indices.entry(key).or_insert(merged.len());
            match merged.get_mut(index) {
                Some(Candidate::Separation {
                    after: all_after,
                    before: all_before,
                    ..
                }) => {
                    *all_after |= after;
                    *all_before |= before;
                }
                _ => merged.push(candidate),
            }
        }
        candidates = merged;
    }
    candidates
}

/// Rewrites a separation that is equivalent to a simpler form as that form.
pub(super) fn simplify_rule(rule: Rule) -> Rule {
    let Constraint::Separation(separation) = &rule.constraint else {
        return rule;
    };
    let Separation {
        after_start,
        after,
        requires,
        before,
        before_end,
    } = separation;
    let simplified = match (
        after_start,
        &after[..],
        &requires[..],
        &before[..],
        before_end,
    ) {
        (false, [first], [], [second], false) if first == second => {
            Rule::from(Constraint::AtMost {
                event: first.clone(),
                count: 1,
                reset_by: Vec::new(),
            })
        }
        (false, [first], [], [second], false) => {
            Rule::from_pair(first, Relation::NeverFollowedBy, second)
        }
        (false, [first], [second], [], true) => {
            Rule::from_pair(first, Relation::AlwaysFollowedBy, second)
        }
        (true, [], [second], [first], false) => {
            Rule::from_pair(first, Relation::AlwaysPrecededBy, second)
        }
        _ => return rule,
    };
    Rule {
        support: rule.support,
        ..simplified
    }
}
