//! The exact method, against brute force.

mod common;

use std::collections::BTreeMap;
use std::time::Duration;

use automata_core::{Kind, Label, Observer, Sample};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use state_merge::{Bounds, Error, Learned, Method, learn};

type LabelledWords = BTreeMap<Vec<usize>, bool>;

const NAMES: [&str; 3] = ["a", "b", "c"];

fn iter_symbol_names(word: &[usize]) -> impl Iterator<Item = &'static str> {
    word.iter().map(|&symbol| NAMES[symbol])
}

fn learn_exact(
    words: &LabelledWords,
    time_limit: Option<Duration>,
    observer: &mut dyn Observer,
) -> Learned {
    let mut sample = Sample::new();
    for (word, &accepted) in words {
        sample.add_word(
            iter_symbol_names(word),
            if accepted {
                Label::Positive
            } else {
                Label::Negative
            },
        );
    }
    let config = common::modify_config(Method::Exact, |config| config.time_limit = time_limit);
    let learned = learn(&sample, &config, observer).unwrap();
    let machine = &learned.model.machine;
    assert!(
        words
            .iter()
            .all(|(word, &accepted)| machine.accepts(iter_symbol_names(word)) == accepted)
    );
    assert!(machine.is_complete());
    assert_eq!(learned.bounds.unwrap().upper, machine.state_count());
    learned
}

/// Tries every transition table of this size.
fn has_consistent_table(words: &LabelledWords, alphabet_size: usize, state_count: usize) -> bool {
    (0..state_count.pow((state_count * alphabet_size) as u32)).any(|table| {
        let step = |state, symbol| {
            table / state_count.pow((state * alphabet_size + symbol) as u32) % state_count
        };
        let mut labels = vec![None; state_count];
        words.iter().all(|(word, &accepted)| {
            *labels[word.iter().fold(0, step)].get_or_insert(accepted) == accepted
        })
    })
}

fn generate_labelled_words(alphabet_size: usize) -> impl Strategy<Value = (usize, LabelledWords)> {
    let word = prop::collection::vec(0..alphabet_size, 0..7);
    (
        Just(alphabet_size),
        prop::collection::btree_map(word, any::<bool>(), 1..14),
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn exact_result_is_minimal_by_brute_force((alphabet_size, words) in (1..=3_usize).prop_flat_map(generate_labelled_words)) {
        let bounds = learn_exact(&words, None, &mut ()).bounds.unwrap();
        prop_assert!(bounds.is_tight());
        // Larger tables are too many to try.
        let smaller = (bounds.upper - 1).min([6, 4, 3][alphabet_size - 1]);
        prop_assert!(smaller == 0 || !has_consistent_table(&words, alphabet_size, smaller));
    }
}

fn generate_random_words(
    count: usize,
    mut label: impl FnMut(&[usize], &mut Pcg64) -> bool,
) -> LabelledWords {
    let mut rng = Pcg64::seed_from_u64(1);
    let mut words = LabelledWords::new();
    while words.len() < count {
        let word: Vec<usize> = (0..rng.random_range(0..16))
            .map(|_| rng.random_range(0..2))
            .collect();
        let accepted = label(&word, &mut rng);
        words.insert(word, accepted);
    }
    words
}

#[test]
fn exact_proves_modulo_eleven_needs_eleven_states() {
    let words = generate_random_words(400, |word, _| {
        word.iter().fold(0, |number, bit| 2 * number + bit) % 11 < 5
    });
    let learned = learn_exact(&words, None, &mut ());
    assert_eq!(
        learned.bounds,
        Some(Bounds {
            lower: 11,
            upper: 11
        })
    );
    assert!(learned.model.notes[0].starts_with("Proved minimal"));
}

#[test]
fn cancelled_search_returns_consistent_machine_without_proof() {
    struct Cancelled;
    impl Observer for Cancelled {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let words = generate_random_words(400, |_, rng| rng.random());
    let timed = learn_exact(&words, Some(Duration::from_millis(200)), &mut ());
    for learned in [timed, learn_exact(&words, None, &mut Cancelled)] {
        let bounds = learned.bounds.unwrap();
        assert!(bounds.lower < bounds.upper);
        assert!(learned.model.notes[0].starts_with("Not proved minimal"));
    }
}

#[test]
fn exact_rejects_traces_with_outputs() {
    let mut sample = Sample::new();
    sample.add_io_trace(["coin"], ["beep"]);
    let result = learn(&sample, &Method::Exact.into(), &mut ());
    assert_eq!(result, Err(Error::ExactRequiresLabels(Kind::Mealy)));
}
