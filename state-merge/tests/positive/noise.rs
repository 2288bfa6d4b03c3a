//! `Config::noise` on positive traces.

use super::*;

fn learn_with_noise(words: &[Word]) -> Learned {
    let mut config = Config::default();
    config.noise = true;
    learn(&build_sample(words), &config, &mut ()).unwrap()
}

#[test]
fn noise_option_leaves_out_faulty_traces() {
    let faults = [
        vec!["receive", "call", "reply"],
        vec!["receive", "verify", "call", "502"],
        build_request_trace(40),
    ];
    let mut words = generate_traces(1000, 7, generate_request_trace);
    words.extend(faults.iter().chain(&faults).cloned());
    let notes = learn_auto(&words).model.notes;
    assert!(notes.iter().any(|note| note.starts_with("Possibly faulty")));

    let learned = learn_with_noise(&words);
    assert_eq!(count_failures(&learned.model, &faults), 3);
    assert!((0.005..0.016).contains(&learned.noise.unwrap().rate));
    assert!(
        count_failures(
            &learned.model,
            &generate_traces(1000, 8, generate_request_trace)
        ) <= 20
    );
}

#[test]
fn noise_option_leaves_out_faults_before_long_correct_loops() {
    let fault = vec!["receive", "verify", "call", "502"];
    for seed in 0..4 {
        let mut words = generate_traces(1000, seed, generate_request_trace);
        words.retain(|word| word.len() <= 10);
        // They exceed the repeat bound of some subsets, but not that of the other traces.
        words.extend([4, 5, 6].map(build_request_trace));
        words.extend(vec![build_request_trace(7); 7]);
        words.extend(vec![fault.clone(); 5]);
        let model = learn_with_noise(&words).model;
        assert_eq!(
            count_failures(&model, std::slice::from_ref(&fault)),
            1,
            "seed {seed}"
        );
    }
}

#[test]
fn noise_option_leaves_out_storms_when_no_other_trace_repeats() {
    let mut words: Vec<Word> = (0..1000)
        .map(|index| build_request_trace(index % 2))
        .collect();
    words.extend(vec![build_request_trace(40); 5]);
    let model = learn_with_noise(&words).model;
    assert_eq!(count_failures(&model, &words), 5);
}

/// The two uncommon events, `refresh` and `404`, are independent.
fn generate_trace_with_uncommon_events(rng: &mut Pcg64) -> Word {
    let mut word = vec!["receive"];
    word.extend(rng.random_bool(0.05).then_some("refresh"));
    word.extend([
        "verify",
        "call",
        if rng.random_bool(0.03) { "404" } else { "200" },
    ]);
    word
}

#[test]
fn noise_option_keeps_chance_combination_of_uncommon_events() {
    let learned = learn_with_noise(&generate_traces(
        4000,
        1,
        generate_trace_with_uncommon_events,
    ));
    assert_eq!(learned.noise.unwrap().rate, 0.0);
    assert!(!is_rejected(
        &learned.model,
        "receive refresh verify call 404"
    ));
}
