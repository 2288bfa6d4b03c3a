//! The default method on traces with labels or outputs.

mod common;

use std::time::Duration;

use automata_core::{Kind, Label, Observer, Progress, SampleError};
use common::{Example, RandomTarget, build_sample, compute_accuracy, learn_from_examples};
use rand::RngExt;
use state_merge::{Config, Error, Method, learn};

fn build_noise_config() -> Config {
    common::modify_config(Config::default(), |config| config.noise = true)
}

fn generate_randomly_labelled_examples(count: usize) -> Vec<Example> {
    let mut target = RandomTarget::new(Kind::Dfa, 2, 2, 1);
    let mut examples = target.generate_examples(count, 20);
    examples
        .iter_mut()
        .for_each(|example| example.accepted = target.rng.random());
    examples
}

#[test]
fn auto_learns_each_machine_kind_with_reliable_estimate() {
    for (kind, events) in [(Kind::Dfa, 2), (Kind::Mealy, 4), (Kind::Moore, 3)] {
        let mut target = RandomTarget::new(kind, 12, events, 2);
        let result = learn_from_examples(&target.generate_examples(900, 14), &Config::default());
        assert_eq!(
            (result.method, result.model.machine.get_kind()),
            (Method::Auto, kind)
        );
        assert_eq!(
            compute_accuracy(&result.model.machine, &target.generate_examples(500, 20)),
            1.0
        );
        let estimate = result.estimate.unwrap();
        assert!(estimate.is_reliable && estimate.accuracy > 0.98 && estimate.accuracy < 1.0);
    }
}

#[test]
fn auto_solves_more_sparse_instances_than_edsm() {
    let count_solved = |method: Method| {
        let is_solved = |&seed: &u64| {
            let mut target = RandomTarget::new(Kind::Dfa, 20, 2, seed);
            let mut examples = target.generate_examples(420, 16);
            examples.retain(|example| example.word.len() > 6);
            let machine = learn_from_examples(&examples, &method.into()).model.machine;
            compute_accuracy(&machine, &target.generate_examples(500, 20)) > 0.95
        };
        (0..3).filter(is_solved).count()
    };
    let (auto, edsm) = (count_solved(Method::Auto), count_solved(Method::Edsm));
    assert!(auto > edsm, "{auto} against {edsm}");
}

#[test]
fn auto_is_no_larger_than_edsm_on_large_transducer() {
    let examples = RandomTarget::new(Kind::Mealy, 200, 6, 1).generate_examples(4000, 30);
    let [auto, edsm] = [Method::Auto, Method::Edsm].map(|method| {
        learn_from_examples(&examples, &method.into())
            .model
            .machine
            .state_count()
    });
    assert!(auto <= edsm && edsm <= 210, "{auto} against {edsm}");
}

#[test]
fn auto_merges_states_of_long_traces() {
    let mut examples = RandomTarget::new(Kind::Dfa, 2, 3, 1).generate_examples(2, 2_000);
    (examples[0].accepted, examples[1].accepted) = (true, false);
    assert!(examples.iter().all(|example| example.word.len() > 100));
    let machine = learn_from_examples(&examples, &Config::default())
        .model
        .machine;
    assert!(machine.state_count() < 10, "{}", machine.state_count());
}

#[test]
fn first_note_reports_overfitting() {
    let examples = generate_randomly_labelled_examples(80);
    let result = learn_from_examples(&examples, &Config::default());
    assert_eq!(compute_accuracy(&result.model.machine, &examples), 1.0);
    let estimate = result.estimate.unwrap();
    assert!(
        !estimate.is_reliable && estimate.accuracy < 0.7,
        "{estimate:?}"
    );
    assert!(
        result.model.notes[0].starts_with("Do not rely on this machine: the data is too sparse")
    );
}

#[test]
fn noise_mode_identifies_exactly_the_flipped_labels() {
    let mut target = RandomTarget::new(Kind::Dfa, 8, 2, 3);
    let mut examples = target.generate_examples(1_500, 16);
    let flipped: Vec<usize> = (30..examples.len()).step_by(20).collect();
    flipped
        .iter()
        .for_each(|&index| examples[index].accepted ^= true);
    let result = learn_from_examples(&examples, &build_noise_config());
    assert_eq!(
        compute_accuracy(&result.model.machine, &target.generate_examples(500, 20)),
        1.0
    );
    assert!(result.estimate.unwrap().is_reliable);
    let noise = result.noise.unwrap();
    assert_eq!(noise.rate, flipped.len() as f64 / examples.len() as f64);
    assert_eq!(noise.mislabelled_indices, flipped);
}

#[test]
fn contradictory_labels_require_noise_mode() {
    let examples = RandomTarget::new(Kind::Dfa, 4, 2, 1).generate_examples(300, 10);
    let mut sample = build_sample(&examples);
    sample.add_word(&examples[9].word, Label::from(!examples[9].accepted));
    let result = learn(&sample, &Config::default(), &mut ());
    assert!(matches!(
        result,
        Err(Error::Sample(SampleError::ContradictoryLabels { .. }))
    ));
    let noise = learn(&sample, &build_noise_config(), &mut ())
        .unwrap()
        .noise
        .unwrap();
    assert_eq!(noise.mislabelled_indices, [examples.len()]);
}

#[test]
fn converged_search_stops_before_time_limit() {
    let config = common::modify_config(Config::default(), |config| {
        config.time_limit = Some(Duration::MAX)
    });
    for count in [1, 5, 600] {
        let examples = RandomTarget::new(Kind::Dfa, 6, 2, 1).generate_examples(count, 12);
        assert_eq!(
            compute_accuracy(
                &learn_from_examples(&examples, &config).model.machine,
                &examples
            ),
            1.0
        );
    }
}

#[test]
fn cancelled_search_returns_best_candidate() {
    struct CancelOnSearch(bool);
    impl Observer for CancelOnSearch {
        fn on_progress(&mut self, progress: Progress) {
            self.0 |= matches!(progress, Progress::Searching { .. });
        }

        fn is_cancelled(&self) -> bool {
            self.0
        }
    }
    let examples = generate_randomly_labelled_examples(300);
    let interrupted = learn(
        &build_sample(&examples),
        &Config::default(),
        &mut CancelOnSearch(false),
    )
    .unwrap();
    assert!(interrupted.model.notes[1].contains("interrupted"));
    let timed = learn_from_examples(
        &examples,
        &common::modify_config(Config::default(), |config| {
            config.time_limit = Some(Duration::ZERO)
        }),
    );
    for result in [interrupted, timed] {
        assert_eq!(compute_accuracy(&result.model.machine, &examples), 1.0);
        assert!(!result.estimate.unwrap().is_reliable);
    }
}

#[test]
fn noise_mode_requires_auto_method_and_labels() {
    let labelled = build_sample(&generate_randomly_labelled_examples(5));
    let edsm = common::modify_config(build_noise_config(), |config| config.method = Method::Edsm);
    assert_eq!(
        learn(&labelled, &edsm, &mut ()),
        Err(Error::NoiseRequiresAuto(Method::Edsm))
    );
    let io_sample = build_sample(&RandomTarget::new(Kind::Mealy, 2, 2, 1).generate_examples(5, 5));
    assert_eq!(
        learn(&io_sample, &build_noise_config(), &mut ()),
        Err(Error::NoiseRequiresLabels(Kind::Mealy))
    );
}

/// Returns the outputs of a message broker with 18 states, most of which differ only after several
/// steps.
fn simulate_broker(inputs: &[u32]) -> Vec<&'static str> {
    let (mut will, mut online, mut subscribed, mut retained) = (None, false, false, false);
    let step = |&input: &u32| {
        match (input, will) {
            (0 | 1, None) => {
                will = Some(input == 1);
                return "connected";
            }
            (0..=2, Some(is_retained)) => {
                (will, retained) = (None, retained || is_retained);
                return if subscribed { "will" } else { "closed" };
            }
            (3, _) => will = None,
            (4, _) => {
                (online, subscribed) = (!online, false);
                return if online { "in" } else { "out" };
            }
            (5, _) if online => {
                subscribed = true;
                return if retained { "retained" } else { "ok" };
            }
            (6, _) => subscribed = false,
            (7, _) if online => retained = false,
            _ => {}
        }
        "nothing"
    };
    inputs.iter().map(step).collect()
}

#[test]
fn auto_separates_states_with_long_separating_words() {
    for mut rng_state in 1..=6_u32 {
        let mut sample = automata_core::Sample::new();
        for _ in 0..2000 {
            let inputs = [(); 20].map(|()| {
                rng_state = rng_state
                    .wrapping_mul(1_664_525)
                    .wrapping_add(1_013_904_223);
                rng_state >> 29
            });
            let outputs = simulate_broker(&inputs).into_iter().map(String::from);
            sample.add_io_trace(inputs.map(|input| input.to_string()), outputs);
        }
        let model = learn(&sample, &Config::default(), &mut ()).unwrap().model;
        assert!((18..=22).contains(&model.machine.state_count()));
    }
}
