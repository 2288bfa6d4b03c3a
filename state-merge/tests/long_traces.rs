//! `Auto` on samples without short traces.

use automata_core::{Alphabet, Kind, Machine, MachineBuilder, Sample, StateId, Step, Symbol};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use state_merge::{Config, learn};

const EVENTS: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];

fn generate_word(rng: &mut Pcg64, event_count: usize, length: usize) -> Vec<&'static str> {
    (0..length)
        .map(|_| EVENTS[rng.random_range(0..event_count)])
        .collect()
}

fn has_even_count(word: &[&str]) -> bool {
    word.iter()
        .filter(|event| ["a", "b"].contains(event))
        .count()
        % 2
        == 0
}

fn build_parity_sample() -> Sample {
    let rng = &mut Pcg64::seed_from_u64(1);
    let mut sample = Sample::new();
    for index in 0..400 {
        let word = generate_word(rng, 8, 20 + index % 10);
        sample.add_word(&word, has_even_count(&word).into());
    }
    sample
}

#[test]
fn auto_learns_small_dfa_from_long_strings() {
    let learned = learn(&build_parity_sample(), &Config::default(), &mut ()).unwrap();
    assert!(learned.estimate.unwrap().is_reliable);
    insta::assert_snapshot!(learned.model.to_dot());
}

#[test]
fn auto_fits_exception_unless_noise_is_allowed() {
    let mut sample = build_parity_sample();
    let exception = generate_word(&mut Pcg64::seed_from_u64(2), 8, 24);
    sample.add_word(&exception, (!has_even_count(&exception)).into());
    let mut steps: Vec<Step> = Vec::new();
    let learned = learn(&sample, &Config::default(), &mut steps).unwrap();
    for length in 0..=exception.len() {
        let (prefix, is_exception) = (&exception[..length], length == exception.len());
        let expected = has_even_count(prefix) != is_exception;
        assert_eq!(
            learned.model.machine.accepts(prefix),
            expected,
            "{prefix:?}"
        );
    }
    assert!(!steps.is_empty());

    let mut config = Config::default();
    config.noise = true;
    let learned = learn(&sample, &config, &mut ()).unwrap();
    assert_eq!(learned.model.machine.state_count(), 2);
    assert_eq!(learned.noise.unwrap().mislabelled_indices, [400]);
}

/// A random machine with 4 inputs and 3 outputs, in which `a` cycles through all states.
fn generate_machine(kind: Kind, rng: &mut Pcg64) -> Machine {
    const STATE_COUNT: u32 = 12;
    let inputs: Alphabet = EVENTS[..4].iter().copied().collect();
    let mut builder = MachineBuilder::new(kind, inputs, Alphabet::from_iter(["x", "y", "z"]));
    for state in 0..STATE_COUNT {
        let source = builder.add_state(Symbol(rng.random_range(0..3)));
        for input in 0..4 {
            let target = if input == 0 {
                state + 1
            } else {
                rng.random_range(0..STATE_COUNT)
            };
            builder.add_transition(
                source,
                Symbol(input),
                StateId(target % STATE_COUNT),
                Symbol(rng.random_range(0..3)),
            );
        }
    }
    builder.build().unwrap()
}

#[test]
fn auto_learns_transducer_from_one_long_trace() {
    for (seed, kind) in (0..4).zip([Kind::Mealy, Kind::Moore].into_iter().cycle()) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let target = generate_machine(kind, rng);
        // The cycle at the start identifies the initial state.
        let word = [vec!["a"; 12], generate_word(rng, 4, 20_000)].concat();
        let initial_output = target
            .get_state_output(StateId::START)
            .map(|output| target.get_outputs().get_name(output));
        let mut sample = Sample::new();
        sample.add_io_trace(
            word.iter().copied(),
            initial_output.into_iter().chain(target.respond(&word)),
        );
        let learned = learn(&sample, &Config::default(), &mut ()).unwrap();
        assert_eq!(
            learned.model.machine.difference(&target).unwrap(),
            None,
            "seed {seed}"
        );
        assert!(learned.model.notes[1].contains("homing contexts"));
    }
}

#[test]
fn long_sessions_keep_their_structure_if_one_event_explains_the_labels() {
    let rng = &mut Pcg64::seed_from_u64(3);
    let mut sample = Sample::new();
    for index in 0..600 {
        let mut session: Vec<_> = "dial hello key key key key key key auth"
            .split(' ')
            .collect();
        while session.len() == 9 || rng.random_bool(0.85) {
            session.extend([["get", "value"], ["put", "ok"]][rng.random_range(0..2)]);
        }
        session.push("close");
        let is_positive = index % 10 > 0;
        if !is_positive {
            session.insert(rng.random_range(0..session.len()), "error");
        }
        sample.add_word(&session, is_positive.into());
    }
    let machine = learn(&sample, &Config::default(), &mut ())
        .unwrap()
        .model
        .machine;
    let accepts = |rest: &str| {
        machine.accepts(format!("dial hello key key key key key key {rest}").split(' '))
    };
    assert!(accepts("auth put ok get value close"));
    assert!(!accepts("put ok get value close"));
    assert!(!accepts("auth put value close"));
}

#[test]
fn lengths_that_are_independent_of_the_target_add_no_states() {
    // Positive words have at most one `a b`, and repeat events often, so that they resemble walks.
    let rng = &mut Pcg64::seed_from_u64(4);
    let is_positive =
        |word: &[&str]| word.windows(2).filter(|pair| pair == &["a", "b"]).count() < 2;
    let mut sample = Sample::new();
    for index in 0..3000 {
        let mut word = generate_word(rng, 3, 20 + index % 10);
        for position in 1..word.len() {
            if rng.random_bool(0.5) {
                word[position] = word[position - 1];
            }
        }
        sample.add_word(&word, is_positive(&word).into());
    }
    let machine = learn(&sample, &Config::default(), &mut ())
        .unwrap()
        .model
        .machine;
    assert!(machine.state_count() <= 5, "{}", machine.state_count());
    for length in 0..200 {
        let word = generate_word(rng, 3, length / 4);
        assert_eq!(machine.accepts(&word), is_positive(&word), "{word:?}");
    }
}
