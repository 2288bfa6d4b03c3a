//! Learning recognisers over the printable characters, and the limits of a run.

use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use lstar::{Config, Journal, Learned, Limits, Method, StopReason, Target, Verdict};

const IPV4_EXAMPLES: &[&str] = &["192.168.0.1", "10.0.0.255", "8.8.8.8"];

fn build_config(examples: &[&str]) -> Config {
    let tries = examples
        .iter()
        .map(|text| text.chars().map(String::from).collect());
    Config {
        tries: tries.collect(),
        ..Config::default()
    }
}

fn learn_ascii(config: &Config, mut accepts: impl FnMut(&str) -> bool + Send) -> Learned {
    let target = Target::language(lstar::list_printable_ascii(), |word| {
        accepts(&word.concat())
    });
    lstar::learn(target, config, &mut ()).unwrap()
}

fn is_ipv4(text: &str) -> bool {
    text.parse::<Ipv4Addr>().is_ok()
}

fn is_balanced(text: &str) -> bool {
    let depth = text
        .chars()
        .try_fold(0usize, |depth, character| match character {
            '(' => Some(depth + 1),
            ')' => depth.checked_sub(1),
            _ => None,
        });
    depth == Some(0)
}

fn format_regex(learned: &Learned) -> String {
    learned.to_model().to_regex("").unwrap()
}

#[test]
fn ipv4_is_learned_exactly_from_three_examples() {
    let learned = learn_ascii(&build_config(IPV4_EXAMPLES), is_ipv4);
    assert_eq!(learned.method, Method::InputClasses);
    assert!(matches!(learned.verdict, Verdict::Tested { .. }));
    assert!(learned.statistics.cost.resets < 15_000);
    insta::assert_snapshot!(format_regex(&learned), @r"(?:(?:(?:1[0-9]|2[0-4]|[3-9])[0-9]?|[01]|2(?:[5-9]|5[0-5])?)\.){3}(?:(?:1[0-9]|2[0-4]|[3-9])[0-9]?|[01]|2(?:5[0-5]?|[6-9])?)");
}

#[test]
fn characters_that_no_example_contains_are_found() {
    let learned = learn_ascii(&build_config(&["1.5"]), |text| text.parse::<f64>().is_ok());
    insta::assert_snapshot!(format_regex(&learned), @r"[+\-]?(?:(?:[0-9]+\.|\.[0-9])[0-9]*|[0-9]+)(?:[Ee][+\-]?[0-9]+)?");
}

#[test]
fn exception_at_the_largest_value_is_found() {
    let is_code = |text: &str| text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit());
    let learned = learn_ascii(&build_config(&["12345678"]), |text| {
        is_code(text) && text != "99999999"
    });
    let accepts = |text: &str| learned.machine.accepts(text.split_inclusive(|_| true));
    assert!(accepts("99999998") && accepts("89999999") && !accepts("99999999"));
}

#[test]
fn short_words_need_no_examples() {
    let learned = learn_ascii(&Config::default(), |text| text.parse::<u8>().is_ok());
    insta::assert_snapshot!(format_regex(&learned), @r"\+?(?:0*(?:(?:1[0-9]|[3-9])[0-9]?|2(?:[0-4][0-9]?|5[0-5]?|[6-9])?)|0+1?|1)");
}

#[test]
fn noise_does_not_change_the_language() {
    let mut run_count = 0;
    let noisy = learn_ascii(&build_config(IPV4_EXAMPLES), |text| {
        run_count += 1;
        is_ipv4(text) != (run_count % 301 == 0)
    });
    assert!(noisy.statistics.conflict_count > 0);
    assert_eq!(
        noisy.machine,
        learn_ascii(&build_config(IPV4_EXAMPLES), is_ipv4).machine
    );
}

#[test]
fn journal_resumes_and_is_discarded_when_the_language_changes() {
    let directory = tempfile::tempdir().unwrap();
    let journal = Some(Journal::Reuse(directory.path().join("journal")));
    let config = Config {
        journal,
        ..build_config(&["12"])
    };
    let is_byte = |text: &str| text.parse::<u8>().is_ok();
    let first = learn_ascii(&config, is_byte);
    let second = learn_ascii(&config, is_byte);
    assert_eq!(
        second.statistics.journalled_cost,
        first.statistics.cost.get_total()
    );
    assert_eq!(second.machine, first.machine);
    let is_signed_byte = |text: &str| text.parse::<i8>().is_ok();
    let changed = learn_ascii(&config, is_signed_byte);
    assert_eq!(
        changed.machine,
        learn_ascii(&build_config(&["12"]), is_signed_byte).machine
    );
    assert!(directory.path().join("journal.1").exists());
}

#[test]
fn non_regular_language_ends_at_a_default_limit() {
    let config = build_config(&["(())"]);
    let target = Target::language(["(", ")"], |word| is_balanced(&word.concat()));
    for learned in [
        learn_ascii(&config, is_balanced),
        lstar::learn(target, &config, &mut ()).unwrap(),
    ] {
        let text = lstar::describe_verdict(learned.verdict, &learned.statistics);
        assert_eq!(
            learned.verdict,
            Verdict::Unfinished(StopReason::MaxAccessLength(64))
        );
        assert!(
            text.contains("limit") && text.contains("not be regular"),
            "{text}"
        );
    }
}

#[test]
fn every_learner_obeys_each_limit() {
    for method in [
        Method::InputClasses,
        Method::LSharp,
        Method::KearnsVazirani,
        Method::LStar,
    ] {
        let max_length = AtomicUsize::new(0);
        let learn_with_limits = |limits| {
            let target = Target::language(["(", ")"], |word| {
                max_length.fetch_max(word.len(), Ordering::Relaxed);
                is_balanced(&word.concat())
            });
            lstar::learn(
                target,
                &Config {
                    method,
                    limits,
                    ..build_config(&["()"])
                },
                &mut (),
            )
            .unwrap()
        };
        let learned = learn_with_limits(Limits {
            max_length: Some(12),
            ..Limits::default()
        });
        assert_eq!(
            learned.verdict,
            Verdict::Unfinished(StopReason::MaxLength(12)),
            "{method:?}"
        );
        assert_eq!(max_length.load(Ordering::Relaxed), 12);
        let learned = learn_with_limits(Limits {
            max_states: Some(8),
            ..Limits::default()
        });
        assert_eq!(
            learned.verdict,
            Verdict::Unfinished(StopReason::MaxStates(8)),
            "{method:?}"
        );
        assert!(learned.machine.state_count() <= 8);
        let learned = learn_with_limits(Limits {
            time_limit: Some(Duration::ZERO),
            ..Limits::default()
        });
        assert_eq!(learned.verdict, Verdict::Unfinished(StopReason::TimeLimit));
    }
}

#[test]
fn counterexample_analysis_stops_at_the_length_limit() {
    for seed in 0..8 {
        let mut config = Config {
            seed,
            method: Method::LSharp,
            ..build_config(&["()"])
        };
        config.limits.max_length = Some(12);
        let target = Target::language(["(", ")"], |word| is_balanced(&word.concat()));
        let learned = lstar::learn(target, &config, &mut ()).unwrap();
        assert_eq!(
            learned.verdict,
            Verdict::Unfinished(StopReason::MaxLength(12)),
            "seed {seed}"
        );
    }
}

#[test]
fn regular_language_is_finished_within_a_length_limit() {
    let limits = Limits {
        max_length: Some(6),
        ..Limits::default()
    };
    let target = Target::language(["a", "b"], |word| word.len() % 2 == 0);
    let learned = lstar::learn(
        target,
        &Config {
            limits,
            ..Config::default()
        },
        &mut (),
    )
    .unwrap();
    assert_eq!(
        (learned.verdict, learned.machine.state_count()),
        (
            Verdict::Tested {
                complete_up_to: None
            },
            2
        )
    );
}
