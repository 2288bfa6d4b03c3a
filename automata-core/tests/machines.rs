//! Minimisation, equivalence and numbering against brute force.

mod common;

use std::collections::BTreeSet;

use automata_core::{
    Alphabet, BuildError, Kind, KindMismatch, Machine, MachineBuilder, Model, StateId, Symbol,
};
use common::{
    build_seeded_config, compute_last_output, enumerate_words, generate_kind,
    generate_small_machine,
};
use proptest::prelude::*;

fn compute_behaviour(machine: &Machine, state: StateId) -> Vec<Option<&str>> {
    enumerate_words(7)
        .iter()
        .map(|word| compute_last_output(machine, state, word))
        .collect()
}

proptest! {
    #![proptest_config(build_seeded_config(400))]

    #[test]
    fn minimized_has_one_state_per_equivalence_class(machine in generate_kind().prop_flat_map(|k| generate_small_machine(k, 7))) {
        let (reachable, minimal) = (machine.to_canonical(), machine.minimized());
        prop_assert_eq!(compute_behaviour(&minimal, StateId::START), compute_behaviour(&machine, StateId::START));
        let mut distinct: BTreeSet<_> = reachable.iter_states().map(|s| compute_behaviour(&reachable, s)).collect();
        if machine.get_kind() == Kind::Dfa && !machine.is_complete() {
            distinct.retain(|outputs| outputs.contains(&Some("1")));
        }
        prop_assert_eq!(minimal.state_count(), distinct.len().max(1));
        prop_assert_eq!(&minimal.to_canonical(), &minimal);
        prop_assert_eq!(minimal.difference(&machine), Ok(None));
    }

    #[test]
    fn difference_returns_first_separating_word((a, b) in generate_kind().prop_flat_map(|k| (generate_small_machine(k, 4), generate_small_machine(k, 4)))) {
        let last_output = |machine, word: &[&str]| compute_last_output(machine, StateId::START, word).map(str::to_owned);
        let expected = enumerate_words(8).into_iter().find(|word| last_output(&a, word) != last_output(&b, word));
        let actual = a.difference(&b).unwrap();
        prop_assert_eq!(actual.is_some(), expected.is_some());
        if let Some((actual, word)) = actual.zip(expected) {
            prop_assert_eq!((actual.left, actual.right), (last_output(&a, &word), last_output(&b, &word)));
            prop_assert_eq!(actual.word, word);
        }
    }
}

fn parse_dot_statements(statements: &str) -> Machine {
    Model::from_dot(&format!("digraph {{ {statements} }}"), None)
        .unwrap()
        .machine
}

#[test]
fn difference_matches_inputs_by_name() {
    let narrow = parse_dot_statements("s0 [shape=doublecircle]; s0 -> s0 [label=b]");
    let wide =
        parse_dot_statements("s0 [shape=doublecircle]; s0 -> s0 [label=b]; s0 -> s0 [label=a]");
    assert_eq!(narrow.difference(&wide).unwrap().unwrap().word, ["a"]);
    let with_sink =
        parse_dot_statements("s0 [shape=doublecircle]; s0 -> s0 [label=b]; s0 -> s1 [label=a]");
    assert_eq!(narrow.difference(&with_sink), Ok(None));
    let mealy = parse_dot_statements(r#"s0 -> s0 [label="b/x"]"#);
    assert_eq!(
        narrow.difference(&mealy),
        Err(KindMismatch(Kind::Dfa, Kind::Mealy))
    );
}

#[test]
fn minimized_reduces_long_cycle_to_its_period() {
    let mut builder = MachineBuilder::new_dfa(Alphabet::from_iter(["a"]));
    for position in 0..30_000 {
        let state = builder.add_state(Symbol(u32::from(position % 10_000 == 0)));
        builder.add_transition(
            state,
            Symbol(0),
            StateId((position + 1) % 30_000),
            Symbol(0),
        );
    }
    assert_eq!(builder.build().unwrap().minimized().state_count(), 10_000);
}

#[test]
fn builder_rejects_invalid_machines() {
    let mut builder = MachineBuilder::new_dfa(Alphabet::from_iter(["a"]));
    assert_eq!(builder.clone().build(), Err(BuildError::NoStates));
    let start = builder.add_state(Symbol::ACCEPT);
    builder.add_transition(start, Symbol(0), StateId(1), Symbol(0));
    assert_eq!(builder.clone().build(), Err(BuildError::Undeclared));
    builder.add_state(Symbol::REJECT);
    builder.add_transition(start, Symbol(0), StateId(1), Symbol(0));
    assert_eq!(builder.clone().build().unwrap().get_transition_count(), 1);
    builder.add_transition(start, Symbol(0), start, Symbol(0));
    assert_eq!(
        builder.build(),
        Err(BuildError::Nondeterministic {
            first: 0,
            second: 2
        })
    );
}
