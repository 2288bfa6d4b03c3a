//! Target machines.

use automata_core::{Alphabet, Kind, Machine, MachineBuilder, StateId, Symbol};
use rand::{Rng, RngExt};

const MEALY_OUTPUT_COUNT: u32 = 4;

/// Generates a complete machine with uniformly random targets and outputs, restricted to its
/// reachable states.
pub(crate) fn generate_random_machine(
    kind: Kind,
    state_count: u32,
    input_count: u32,
    rng: &mut impl Rng,
) -> Machine {
    let output_count = if kind == Kind::Dfa {
        2
    } else {
        MEALY_OUTPUT_COUNT
    };
    let mut builder = MachineBuilder::new(
        kind,
        build_numeric_alphabet(input_count),
        build_numeric_alphabet(output_count),
    );
    for _ in 0..state_count {
        let state = builder.add_state(Symbol(rng.random_range(0..output_count)));
        for input in (0..input_count).map(Symbol) {
            let target = StateId(rng.random_range(0..state_count));
            builder.add_transition(
                state,
                input,
                target,
                Symbol(rng.random_range(0..output_count)),
            );
        }
    }
    builder
        .build()
        .expect("the table is complete")
        .to_canonical()
}

/// Generates a target of the Abbadingo One competition, with about `state_count` states and a
/// prescribed depth.
pub(crate) fn generate_abbadingo_target(state_count: u32, rng: &mut impl Rng) -> Machine {
    let expected_depth = (2.0 * f64::from(state_count).log2()).round() as usize - 2;
    loop {
        let machine = generate_random_machine(Kind::Dfa, state_count * 5 / 4, 2, rng);
        if compute_depth(&machine) == expected_depth {
            return machine;
        }
    }
}

/// Builds a DFA that accepts the words that end in `length` zeros. No shorter word separates it
/// from the empty language.
pub(crate) fn build_combination_lock(length: u32) -> Machine {
    let mut builder = MachineBuilder::new_dfa(build_numeric_alphabet(2));
    for position in 0..=length {
        let state = builder.add_state(Symbol(u32::from(position == length)));
        let next = StateId(length.min(position + 1));
        builder.add_transition(state, Symbol(0), next, Symbol::default());
        builder.add_transition(state, Symbol(1), StateId::START, Symbol::default());
    }
    builder.build().expect("the table is complete")
}

/// Returns the length of the longest access sequence of a machine that is numbered breadth-first.
fn compute_depth(machine: &Machine) -> usize {
    let mut depths = vec![0];
    for (source, transition) in machine.iter_transitions() {
        if transition.target.as_index() == depths.len() {
            depths.push(depths[source.as_index()] + 1);
        }
    }
    depths[depths.len() - 1]
}

fn build_numeric_alphabet(count: u32) -> Alphabet {
    let mut alphabet = Alphabet::new();
    for number in 0..count {
        alphabet.intern_name(&number.to_string());
    }
    alphabet
}
