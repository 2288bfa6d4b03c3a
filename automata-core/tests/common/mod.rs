//! Random machine generators and reference implementations of their semantics.
#![allow(dead_code, reason = "each test file uses a part of this")]

use automata_core::{Alphabet, Kind, Machine, MachineBuilder, StateId, Symbol};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub(crate) fn build_seeded_config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub(crate) fn generate_kind() -> impl Strategy<Value = Kind> {
    prop_oneof![Just(Kind::Dfa), Just(Kind::Moore), Just(Kind::Mealy)]
}

/// Generates a complete or partial machine with up to `max_states` states.
pub(crate) fn generate_machine(
    kind: Kind,
    inputs: Alphabet,
    outputs: Alphabet,
    max_states: u32,
) -> impl Strategy<Value = Machine> {
    let input_count = inputs.len();
    let shapes = (1..=max_states, prop_oneof![Just(0), Just(3)]);
    let tables = shapes.prop_flat_map(move |(states, missing_tenths)| {
        let cell = (
            0..states,
            0..2u32,
            (0..10).prop_map(move |n| n >= missing_tenths),
        );
        let row = (0..2u32, prop::collection::vec(cell, input_count));
        prop::collection::vec(row, states as usize)
    });
    tables.prop_map(move |table| {
        let output_count = if kind == Kind::Dfa {
            2
        } else {
            outputs.len() as u32
        };
        let mut builder = MachineBuilder::new(kind, inputs.clone(), outputs.clone());
        for (output, row) in table {
            let state = builder.add_state(Symbol(output % output_count));
            for (input, (target, output, present)) in inputs.iter_symbols().zip(row) {
                if present {
                    builder.add_transition(
                        state,
                        input,
                        StateId(target),
                        Symbol(output % output_count),
                    );
                }
            }
        }
        builder.build().unwrap()
    })
}

pub(crate) fn generate_small_machine(
    kind: Kind,
    max_states: u32,
) -> impl Strategy<Value = Machine> {
    generate_machine(
        kind,
        Alphabet::from_iter(["b", "a"]),
        Alphabet::from_iter(["y", "x"]),
        max_states,
    )
}

/// Every word over `a` and `b` up to `max_length`: the shortest first, then in byte order.
pub(crate) fn enumerate_words(max_length: usize) -> Vec<Vec<&'static str>> {
    let mut words = vec![vec![]];
    for next in 0..(1 << max_length) - 1 {
        for symbol in ["a", "b"] {
            words.push([&words[next][..], &[symbol]].concat());
        }
    }
    words
}

/// The last output on `word` from `state`.
pub(crate) fn compute_last_output<'m>(
    machine: &'m Machine,
    mut state: StateId,
    word: &[&str],
) -> Option<&'m str> {
    let mut output = machine.get_state_output(state);
    for name in word {
        match machine
            .get_inputs()
            .get_symbol(name)
            .and_then(|input| machine.get_transition(state, input))
        {
            Some(transition) => (state, output) = (transition.target, Some(transition.output)),
            None => return (machine.get_kind() == Kind::Dfa).then_some("0"),
        }
    }
    output.map(|output| machine.get_outputs().get_name(output))
}

/// Generates a rule of any form on the events `a` and `b`.
pub(crate) fn generate_rule() -> impl Strategy<Value = automata_core::Rule> {
    use automata_core::Relation::*;
    use automata_core::{Constraint, Rule, Separation};
    let names = || vec!["a".to_owned(), "b".to_owned()];
    let event = || prop::sample::select(names());
    let events = || prop::sample::subsequence(names(), 0..=2);
    let relation = prop::sample::select(vec![
        EqualCounts,
        AlwaysTogether,
        NeverTogether,
        AlwaysFollowedBy,
        AlwaysPrecededBy,
        NeverFollowedBy,
        NeverOutnumbers,
        AtMostAsOften,
    ]);
    let pair =
        (event(), relation, event()).prop_map(|(first, relation, second)| Constraint::Pair {
            first,
            relation,
            second,
        });
    let separation = (any::<bool>(), events(), events(), events(), any::<bool>()).prop_map(
        |(after_start, after, requires, before, before_end)| {
            Constraint::Separation(Separation {
                after_start,
                after,
                requires,
                before,
                before_end,
            })
        },
    );
    let at_most =
        (event(), 0..3_u32, events()).prop_map(|(event, count, reset_by)| Constraint::AtMost {
            event,
            count,
            reset_by,
        });
    let at_least =
        (event(), 0..4_u32).prop_map(|(event, count)| Constraint::AtLeast { event, count });
    prop_oneof![4 => pair, 3 => separation, 1 => at_most, 1 => at_least].prop_map(Rule::from)
}
