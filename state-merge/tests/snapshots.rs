//! Snapshot tests of learned machines, each reviewed by hand.

mod common;

use automata_core::{Label, Machine, Sample, Symbol};
use state_merge::{Config, Method, Score, learn};

/// One line for each state, with a star if it accepts.
fn format_transition_table(machine: &Machine) -> String {
    let lines = machine.iter_states().map(|state| {
        let steps = machine.get_row(state).iter().map(|step| {
            let input = machine.get_inputs().get_name(step.input);
            match machine.get_state_output(state) {
                Some(_) => format!("  {input} → {}", step.target),
                None => format!(
                    "  {input}/{} → {}",
                    machine.get_outputs().get_name(step.output),
                    step.target
                ),
            }
        });
        let star = if machine.get_state_output(state) == Some(Symbol::ACCEPT) {
            '*'
        } else {
            ' '
        };
        format!("{state}{star}{}", String::from_iter(steps))
            .trim_end()
            .to_owned()
    });
    Vec::from_iter(lines).join("\n")
}

fn learn_machine(sample: &Sample, config: impl Into<Config>) -> Machine {
    learn(sample, &config.into(), &mut ())
        .unwrap()
        .model
        .machine
}

fn is_in_tomita(language: u32, word: &str) -> bool {
    let count = |letter| word.matches(letter).count();
    let runs: Vec<&[u8]> = word.as_bytes().chunk_by(|a, b| a == b).collect();
    let odd_ones_then_odd_zeros =
        |pair: &[&[u8]]| pair[0][0] == b'1' && pair.iter().all(|run| run.len() % 2 == 1);
    match language {
        1 => count('0') == 0,
        2 => word == "10".repeat(word.len() / 2),
        3 => !runs.windows(2).any(odd_ones_then_odd_zeros),
        4 => !word.contains("000"),
        5 => count('0') % 2 == 0 && count('1') % 2 == 0,
        6 => count('0') % 3 == count('1') % 3,
        _ => word
            .trim_start_matches('0')
            .trim_start_matches('1')
            .trim_start_matches('0')
            .bytes()
            .all(|b| b == b'1'),
    }
}

#[test]
fn methods_agree_on_tomita_languages() {
    let mut tables = String::new();
    for language in 1..=7 {
        let mut sample = Sample::new();
        for code in 1..512 {
            // The leading 1 only marks the word's length.
            let word = &format!("{code:b}")[1..];
            sample.add_word(
                word.matches(['0', '1']),
                is_in_tomita(language, word).into(),
            );
        }
        let learned = format_transition_table(&learn_machine(&sample, Method::Edsm));
        for method in [Method::Auto, Method::Rpni] {
            assert_eq!(
                format_transition_table(&learn_machine(&sample, method)),
                learned,
                "{method} on {language}"
            );
        }
        tables += &format!("Tomita {language}\n{learned}\n\n");
    }
    insta::assert_snapshot!(tables);
}

fn build_file_session_sample(include_negative: bool) -> Sample {
    let positive_traces = [
        "open close",
        "open read close",
        "open write close",
        "open read read close",
        "open read write close",
        "open write write read close",
        "open close open close",
        "open read close open write close",
    ];
    let negative_traces = [
        "open",
        "close",
        "read",
        "open read",
        "open open close",
        "open close close",
        "open close read close",
        "read open close",
        "write open close",
        "open write",
    ];
    let mut sample = Sample::new();
    for trace in positive_traces {
        sample.add_word(trace.split(' '), Label::Positive);
    }
    for trace in negative_traces.iter().filter(|_| include_negative) {
        sample.add_word(trace.split(' '), Label::Negative);
    }
    sample
}

#[test]
fn k_tails_learns_file_sessions() {
    let tables = [1, 2].map(|k| {
        let config = common::modify_config(Method::KTails, |config| config.k = k);
        format!(
            "k = {k}\n{}",
            format_transition_table(&learn_machine(&build_file_session_sample(false), config))
        )
    });
    insta::assert_snapshot!(tables.join("\n\n"));
}

#[test]
fn edsm_learns_file_sessions() {
    let cases = [
        ("labelled", true, None),
        ("labelled, counting states", true, Some(Score::States)),
        ("plain", false, None),
    ];
    let tables = cases.map(|(title, include_negative, score)| {
        let config = common::modify_config(Method::Edsm, |config| config.score = score);
        format!(
            "{title}\n{}",
            format_transition_table(&learn_machine(
                &build_file_session_sample(include_negative),
                config
            ))
        )
    });
    insta::assert_snapshot!(tables.join("\n\n"));
}

#[test]
fn alergia_tests_frequent_events_of_kept_state() {
    // After `open` every event is rare, so only the initial state's events separate the two states.
    let mut sample = Sample::new();
    for file in 0..1_000 {
        sample.add_word(["quit"], Label::Positive);
        sample.add_word(["open", &format!("file{}", file % 50)], Label::Positive);
    }
    let machine = learn_machine(&sample, Method::Alergia);
    assert_eq!(machine.state_count(), 3);
    assert!(!machine.accepts(["open", "quit"]));
}

#[test]
fn auto_learns_turnstile_mealy_machine() {
    let mut sample = Sample::new();
    for (inputs, outputs) in [
        ("push push coin push", "stop stop unlock turn"),
        ("coin coin push push", "unlock refund turn stop"),
        (
            "coin push coin coin coin",
            "unlock turn unlock refund refund",
        ),
    ] {
        sample.add_io_trace(inputs.split(' '), outputs.split(' '));
    }
    insta::assert_snapshot!(format_transition_table(&learn_machine(&sample, Method::Auto)), @r"
    s0   coin/unlock → s1  push/stop → s0
    s1   coin/refund → s1  push/turn → s0
    ");
}
