//! `Auto` on positive traces: the machine, the rules and the estimated false-alarm rate.

#[path = "positive/noise.rs"]
mod noise;

use automata_core::check::Checker;
use automata_core::{Label, Model, Rule, Sample};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use state_merge::{Config, Learned, learn};

type Word = Vec<&'static str>;

fn build_sample(words: &[Word]) -> Sample {
    let mut sample = Sample::new();
    words
        .iter()
        .for_each(|word| sample.add_word(word, Label::Positive));
    sample
}

fn learn_auto(words: &[Word]) -> Learned {
    learn(&build_sample(words), &Config::default(), &mut ()).unwrap()
}

fn count_failures(model: &Model, words: &[Word]) -> u64 {
    let (sample, mut checker) = (build_sample(words), Checker::new(model));
    let failing = sample
        .traces()
        .filter(|trace| checker.check(&sample.names, trace).is_some());
    failing.map(|trace| trace.count).sum()
}

fn generate_traces(count: usize, seed: u64, generate_word: fn(&mut Pcg64) -> Word) -> Vec<Word> {
    let mut rng = Pcg64::seed_from_u64(seed);
    (0..count).map(|_| generate_word(&mut rng)).collect()
}

/// `stat` is allowed whether or not the file is open, so the last event does not determine the
/// state.
fn generate_file_api_trace(rng: &mut Pcg64) -> Word {
    let (mut word, mut open) = (vec!["new"], false);
    while open || rng.random_bool(0.7) {
        let allowed: &[&str] = if open {
            &["read", "read", "write", "stat", "close"]
        } else {
            &["open", "stat"]
        };
        let call = allowed[rng.random_range(0..allowed.len())];
        open = (open || call == "open") && call != "close";
        word.push(call);
    }
    word.push("drop");
    word
}

/// Requests and replies interleave freely, and a job's first event determines its last.
fn generate_job_trace(rng: &mut Pcg64) -> Word {
    let (first, last) = if rng.random_bool(0.5) {
        ("lock", "unlock")
    } else {
        ("peek", "leave")
    };
    let (mut word, mut unsent, mut waiting) = (vec![first], rng.random_range(1..30), 0);
    while unsent + waiting > 0 {
        if unsent > 0 && (waiting == 0 || rng.random_bool(0.6)) {
            (unsent, waiting) = (unsent - 1, waiting + 1);
            word.push("send");
        } else {
            waiting -= 1;
            word.push("reply");
        }
    }
    word.push(last);
    word
}

/// Inserts a rare event into 3% of the traces.
fn generate_trace_with_rare_events(rng: &mut Pcg64) -> Word {
    let rare = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];
    let mut word = generate_file_api_trace(rng);
    if rng.random_bool(0.03) {
        word.insert(
            rng.random_range(0..word.len()),
            rare[rng.random_range(0..rare.len())],
        );
    }
    word
}

fn format_model(model: &Model) -> String {
    let machine = &model.machine;
    let steps = machine.iter_transitions().map(|(from, step)| {
        let end = if machine.is_accepting(step.target) {
            " (accepts)"
        } else {
            ""
        };
        format!(
            "{from} {} {}{end}",
            machine.get_inputs().get_name(step.input),
            step.target
        )
    });
    let rules = model.rules.iter().map(Rule::to_string);
    steps
        .chain(rules)
        .chain(model.notes.clone())
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn auto_learns_hidden_api_state() {
    insta::assert_snapshot!(format_model(
        &learn_auto(&generate_traces(500, 1, generate_file_api_trace)).model
    ));
}

#[test]
fn rules_capture_constraints_missing_from_machine() {
    let model = learn_auto(&generate_traces(400, 2, generate_job_trace)).model;
    insta::assert_snapshot!(format_model(&model));
    assert_eq!(
        count_failures(&model, &generate_traces(400, 3, generate_job_trace)),
        0
    );
    for invalid_trace in [
        "lock send send reply unlock",
        "lock send reply leave",
        "peek reply send leave",
    ] {
        assert_eq!(
            count_failures(&model, &[invalid_trace.split(' ').collect()]),
            1,
            "{invalid_trace}"
        );
    }
}

#[test]
fn estimated_false_alarm_rate_matches_measured_rate() {
    let learned = learn_auto(&generate_traces(1500, 4, generate_trace_with_rare_events));
    let estimated_rate = learned.false_alarms.unwrap().compute_rate();
    let measured_rate = count_failures(
        &learned.model,
        &generate_traces(10_000, 5, generate_trace_with_rare_events),
    ) as f64
        / 10_000.0;
    assert!(
        measured_rate < 2.0 * estimated_rate + 0.005
            && estimated_rate < 2.0 * measured_rate + 0.005,
        "{estimated_rate} {measured_rate}"
    );
}

#[test]
fn small_sample_reports_unsupported_false_alarm_rate() {
    let learned = learn_auto(&[
        vec!["a", "c"],
        vec!["a", "b", "c"],
        vec!["a", "b", "b", "c"],
    ]);
    assert!(!learned.false_alarms.unwrap().is_within_limit);
    assert!(learned.model.notes[0].starts_with("The data cannot support"));
    assert!(learned.model.machine.accepts(["a", "b", "b", "b", "c"]));
    assert!(!learned.model.machine.accepts(["a", "b"]));
}

#[test]
fn model_accepts_traces_beyond_subsample_limit() {
    let long: Word = (0..6000)
        .map(|n| {
            if n == 5900 {
                "late"
            } else {
                ["a", "b", "c"][n % 3]
            }
        })
        .collect();
    let words = [long, vec!["a", "b"]];
    assert_eq!(count_failures(&learn_auto(&words).model, &words), 0);
}

fn generate_word_lists() -> impl Strategy<Value = Vec<Word>> {
    let event = prop::sample::select(vec!["a", "b", "c"]);
    prop::collection::vec(prop::collection::vec(event, 0..6), 1..7)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn model_is_consistent_nontrivial_and_order_independent(words in generate_word_lists(), repeats in 1..40usize) {
        let mut words: Vec<Word> = words.iter().cycle().take(words.len() * repeats).cloned().collect();
        let model = learn_auto(&words).model;
        prop_assert_eq!(count_failures(&model, &words), 0);
        let machine = &model.machine;
        let all_accept = machine.iter_states().all(|state| machine.is_accepting(state));
        prop_assert!(machine.get_inputs().is_empty() || !(all_accept && machine.is_complete()));
        words.reverse();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        prop_assert_eq!(pool.install(|| learn_auto(&words).model), model);
    }
}

#[test]
fn auto_returns_error_when_cancelled_at_any_poll() {
    use std::sync::atomic::{AtomicUsize, Ordering};

    struct CancelAfter(usize, AtomicUsize);
    impl automata_core::Observer for CancelAfter {
        fn is_cancelled(&self) -> bool {
            self.1.fetch_add(1, Ordering::Relaxed) >= self.0
        }
    }
    let mut sample = Sample::new();
    for count in 0..20 {
        sample.add_word(
            [vec!["open"], vec!["read"; count], vec!["close"]].concat(),
            Label::Positive,
        );
    }
    let mut counter = CancelAfter(usize::MAX, AtomicUsize::new(0));
    state_merge::learn(&sample, &Default::default(), &mut counter).unwrap();
    for poll_index in 0..counter.1.into_inner() {
        let mut observer = CancelAfter(poll_index, AtomicUsize::new(0));
        let result = state_merge::learn(&sample, &Default::default(), &mut observer);
        assert!(
            matches!(result, Err(state_merge::Error::Cancelled)),
            "poll {poll_index}"
        );
    }
}

fn build_request_trace(retry_count: usize) -> Word {
    [
        vec!["receive", "verify", "call"],
        ["timeout", "retry"].repeat(retry_count),
        vec!["reply"],
    ]
    .concat()
}

fn generate_request_trace(rng: &mut Pcg64) -> Word {
    build_request_trace((0..).take_while(|_| rng.random_bool(0.3)).count())
}

#[test]
fn repeat_bound_rejects_retry_storm_but_not_unseen_count() {
    let words = generate_traces(1000, 6, generate_request_trace);
    let max_retry_count = (words.iter().map(Vec::len).max().unwrap() - 4) / 2;
    let model = learn_auto(&words).model;
    assert_eq!(
        count_failures(&model, &[build_request_trace(max_retry_count + 3)]),
        0
    );
    assert_eq!(count_failures(&model, &[build_request_trace(40)]), 1);
}

#[test]
fn loop_taken_at_most_once_in_training_is_bounded() {
    let words: Vec<Word> = (0..200)
        .map(|index| build_request_trace(index % 2))
        .collect();
    let model = learn_auto(&words).model;
    assert_eq!(count_failures(&model, &[build_request_trace(40)]), 1);
}

/// A block has three replicas, and is usually deleted. A transfer adds a replica, and a transferred
/// block is never deleted.
fn generate_block_trace(rng: &mut Pcg64) -> Word {
    let mut word = [["store"; 3], ["ack"; 3]].concat();
    word.shuffle(rng);
    word.insert(0, "allocate");
    let is_transferred = rng.random_bool(0.005);
    if is_transferred {
        word.extend(["transfer", "store", "ack"]);
    }
    for event in ["scan", "read"] {
        word.extend(rng.random_bool(0.3).then_some(event));
    }
    word.extend((!is_transferred && rng.random_bool(0.8)).then_some("delete"));
    word
}

fn is_rejected(model: &Model, trace: &'static str) -> bool {
    count_failures(model, &[trace.split(' ').collect()]) == 1
}

#[test]
fn rare_path_does_not_lift_usual_count() {
    let model = learn_auto(&generate_traces(4000, 9, generate_block_trace)).model;
    assert_eq!(
        count_failures(&model, &generate_traces(4000, 10, generate_block_trace)),
        0
    );
    assert!(is_rejected(
        &model,
        "allocate store ack store ack store ack store ack delete"
    ));
    assert!(is_rejected(
        &model,
        "allocate store ack store ack store ack transfer store ack delete"
    ));
}

#[test]
fn combination_seen_once_is_restricted_to_its_context() {
    let mut words = generate_traces(4000, 11, generate_block_trace);
    let exception = "allocate store ack store ack store ack transfer store ack scan read delete";
    words.push(exception.split(' ').collect());
    let model = learn_auto(&words).model;
    assert!(!is_rejected(&model, exception));
    for trace in [
        "allocate store ack store ack store ack transfer store ack delete",
        "allocate store ack store ack store ack transfer store ack scan delete",
        "allocate store ack store ack store ack transfer store ack read delete",
    ] {
        assert!(is_rejected(&model, trace), "{trace}");
    }
}

/// The events occur in any order, and `infuse` only in a trace with `prescribe`.
fn generate_treatment_trace(rng: &mut Pcg64) -> Word {
    let mut word = vec!["register", "triage", "test", "measure", "admit", "scan"];
    word.extend(&["prescribe", "infuse"][..rng.random_range(0..=2)]);
    word.shuffle(rng);
    word
}

#[test]
fn rules_capture_implication_in_any_order() {
    let model = learn_auto(&generate_traces(1000, 12, generate_treatment_trace)).model;
    let expected = "`infuse` occurs at most as often as `prescribe`";
    assert!(model.rules.iter().any(|rule| rule.to_string() == expected));
    assert_eq!(
        count_failures(&model, &generate_traces(1000, 13, generate_treatment_trace)),
        0
    );
}

#[test]
fn higher_false_alarm_limit_gives_higher_detection_rate() {
    let sample = build_sample(&generate_traces(1500, 4, generate_trace_with_rare_events));
    let [permissive, strict] = [0.001, 0.1].map(|max_false_alarms| {
        let mut config = Config::default();
        config.max_false_alarms = max_false_alarms;
        learn(&sample, &config, &mut ()).unwrap()
    });
    assert!(strict.detection_rate > permissive.detection_rate);
    assert!(
        strict.false_alarms.unwrap().alarm_count > permissive.false_alarms.unwrap().alarm_count
    );
}
