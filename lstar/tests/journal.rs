//! Tests that a journal preserves every query result and that stale results are discarded.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use automata_core::{Kind, Machine, Sample, StateId};
use common::{
    KINDS, METHODS, MockSystem, QueryLog, TestObserver, build_config, build_random_machine,
    build_seeded_config,
};
use lstar::{Config, Error, Journal, JournalError, Learned, Target, learn, read_journal};
use proptest::prelude::*;

/// The maximum cost of a spot-check, in symbols and resets.
const MAX_SPOT_CHECK_COST: u64 = 110;

struct JournalFixture {
    directory: tempfile::TempDir,
    log: QueryLog,
    config: Config,
}

impl JournalFixture {
    fn new(config: Config) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let journal = Some(Journal::Resume(directory.path().join("journal")));
        Self {
            directory,
            log: QueryLog::default(),
            config: Config { journal, ..config },
        }
    }

    fn get_path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    fn try_run(&self, machine: &Machine, observer: &mut TestObserver) -> Result<Learned, Error> {
        learn(
            MockSystem::new(machine, &self.log).into_target(),
            &self.config,
            observer,
        )
    }

    fn run_until_cost(&self, machine: &Machine, cost: u64) {
        self.try_run(machine, &mut TestObserver::with_cancel_at_cost(cost))
            .unwrap();
    }

    /// Asserts that `machine` is learned, and returns the observer's messages.
    fn run_to_completion(&self, machine: &Machine) -> String {
        let mut observer = TestObserver::default();
        assert_eq!(
            self.try_run(machine, &mut observer).unwrap().machine,
            machine.minimized()
        );
        observer.messages
    }

    fn read_journal_bytes(&self) -> Vec<u8> {
        fs::read(self.get_path("journal")).unwrap()
    }
}

fn parse_journal(bytes: &[u8]) -> Result<(Sample, usize), Error> {
    let mut sample = Sample::new();
    read_journal(bytes, Path::new("journal"), &mut sample)
        .map(|corrupt_count| (sample, corrupt_count))
}

#[test]
fn resumed_run_repeats_only_spot_checks_and_final_tests() {
    for (seed, method) in (0..).zip(METHODS) {
        let machine = build_random_machine(KINDS[seed as usize % 3], 10, 3, seed);
        let expected = MockSystem::new(&machine, &QueryLog::default())
            .run_learner(&build_config(method))
            .statistics;
        let fixture = JournalFixture::new(build_config(method));
        fixture.run_until_cost(&machine, 150);
        fixture.run_until_cost(&machine, expected.cost_at_last_change);
        let learned = fixture
            .try_run(&machine, &mut TestObserver::default())
            .unwrap();
        assert_eq!(learned.machine, machine.minimized());
        assert!(
            learned.statistics.journalled_cost + MAX_SPOT_CHECK_COST
                >= expected.cost_at_last_change
        );
        let max_cost =
            expected.cost.get_total() + 2 * MAX_SPOT_CHECK_COST + expected.cost_at_last_change;
        assert!(
            fixture.log.get_total_cost() <= max_cost,
            "{} > {max_cost}",
            fixture.log.get_total_cost()
        );
    }
}

#[test]
fn other_settings_and_more_jobs_reuse_journalled_answers() {
    let machine = build_random_machine(Kind::Mealy, 10, 3, 1);
    let fixture = JournalFixture::new(build_config(METHODS[0]));
    fixture.run_until_cost(&machine, 2000);
    let instances = (0..2).map(|_| MockSystem::new(&machine, &fixture.log));
    let target = Target::from_systems(Kind::Mealy, ["c", "b", "a"], instances);
    let config = Config {
        seed: 9,
        journal: fixture.config.journal.clone(),
        ..Config::default()
    };
    let learned = learn(target, &config, &mut ()).unwrap();
    assert_eq!(learned.machine, machine.minimized());
    assert!(learned.statistics.journalled_cost >= 2000);
    // Only the spot-check and the final suites repeat journalled words.
    assert!((fixture.log.compute_repeated_cost() as u64) < learned.statistics.journalled_cost);
}

#[test]
fn resume_accepts_journal_truncated_at_any_offset() {
    let machine = build_random_machine(Kind::Moore, 4, 2, 1);
    let fixture = JournalFixture::new(Config {
        budget: Some(600),
        ..Config::default()
    });
    fixture.run_until_cost(&machine, 300);
    let journal_bytes = fixture.read_journal_bytes();
    for length in [
        0,
        5,
        20,
        21,
        40,
        100,
        journal_bytes.len() / 2,
        journal_bytes.len() - 1,
    ] {
        fs::write(fixture.get_path("journal"), &journal_bytes[..length]).unwrap();
        assert!(
            !fixture
                .run_to_completion(&machine)
                .contains("starting a new journal")
        );
        assert_eq!(parse_journal(&fixture.read_journal_bytes()).unwrap().1, 0);
    }
}

#[test]
fn resume_skips_only_the_corrupt_record() {
    let machine = build_random_machine(Kind::Mealy, 6, 2, 1);
    let fixture = JournalFixture::new(Config::default());
    fixture.run_until_cost(&machine, 1000);
    let mut bytes = fixture.read_journal_bytes();
    let middle = bytes.len() / 2;
    let digit = middle
        + bytes[middle..]
            .windows(3)
            .position(|window| window == b"\"0\"")
            .unwrap();
    bytes[digit + 1] = b'1';
    fs::write(fixture.get_path("journal"), bytes).unwrap();
    assert!(
        fixture
            .run_to_completion(&machine)
            .contains("skipped 1 damaged record")
    );
}

#[test]
fn finished_journal_is_rotated_unless_reused() {
    let machine = build_random_machine(Kind::Dfa, 6, 2, 4);
    let mut fixture = JournalFixture::new(Config::default());
    fixture.run_to_completion(&machine);
    let first = fixture.read_journal_bytes();
    assert!(fixture.run_to_completion(&machine).contains("finished"));
    assert!(fixture.run_to_completion(&machine).contains("journal.2"));
    assert_eq!(fs::read(fixture.get_path("journal.1")).unwrap(), first);

    (fixture.config.journal, fixture.log) = (
        Some(Journal::Reuse(fixture.get_path("journal.1"))),
        QueryLog::default(),
    );
    assert!(fixture.run_to_completion(&machine).contains("resuming"));
    assert!(!fixture.get_path("journal.1.1").exists());
}

#[test]
fn journal_of_different_system_is_rotated() {
    for other in [
        build_random_machine(Kind::Mealy, 6, 2, 2),
        build_random_machine(Kind::Moore, 6, 2, 1),
        build_random_machine(Kind::Mealy, 6, 1, 1),
    ] {
        let fixture = JournalFixture::new(Config::default());
        fixture.run_until_cost(&build_random_machine(Kind::Mealy, 6, 2, 1), 1000);
        let before = fixture.read_journal_bytes();
        assert!(
            fixture
                .run_to_completion(&other)
                .contains("starting a new journal")
        );
        assert_eq!(fs::read(fixture.get_path("journal.1")).unwrap(), before);
    }
}

#[test]
fn resume_applies_journalled_corrections() {
    let machine = build_random_machine(Kind::Mealy, 8, 3, 2);
    let fixture = JournalFixture::new(Config::default());
    learn(
        MockSystem::new(&machine, &fixture.log)
            .with_noise(50, 1)
            .into_target(),
        &fixture.config,
        &mut TestObserver::with_cancel_at_cost(3000),
    )
    .unwrap();
    assert!(
        String::from_utf8(fixture.read_journal_bytes())
            .unwrap()
            .contains("correction")
    );
    assert!(
        !fixture
            .run_to_completion(&machine)
            .contains("starting a new journal")
    );
}

#[test]
fn invalid_newer_and_locked_journals_are_rejected_unmodified() {
    let (machine, fixture) = (
        build_random_machine(Kind::Dfa, 2, 2, 0),
        JournalFixture::new(Config::default()),
    );
    let journal_error = |text: &str| {
        fs::write(fixture.get_path("journal"), text).unwrap();
        let Err(Error::Journal {
            cause: journal_error,
            ..
        }) = fixture.try_run(&machine, &mut TestObserver::default())
        else {
            panic!()
        };
        assert_eq!(fixture.read_journal_bytes(), text.as_bytes());
        journal_error
    };
    assert!(matches!(
        journal_error("my notes"),
        JournalError::NotAJournal
    ));
    assert!(matches!(
        journal_error("statelearn journal 3\nanything"),
        JournalError::UnsupportedVersion(3)
    ));
    let locked_file = fs::File::open(fixture.get_path("journal")).unwrap();
    locked_file.lock().unwrap();
    assert!(matches!(
        journal_error("statelearn journal 1\n"),
        JournalError::Locked
    ));
}

#[test]
fn read_journal_returns_traces_of_the_system() {
    for kind in KINDS {
        let (machine, fixture) = (
            build_random_machine(kind, 6, 2, 3),
            JournalFixture::new(Config::default()),
        );
        fixture.run_until_cost(&machine, 400);
        let (sample, _) = parse_journal(&fixture.read_journal_bytes()).unwrap();
        assert!(sample.traces().count() > 10);
        for trace in sample.traces() {
            let word = sample.names.events.spell(trace.events);
            if kind == Kind::Dfa {
                assert_eq!(
                    (trace.label, trace.count),
                    (machine.accepts(&word).into(), 1)
                );
            } else {
                let start = machine
                    .get_state_output(StateId::START)
                    .map(|symbol| machine.get_outputs().get_name(symbol));
                let outputs: Vec<_> = start.into_iter().chain(machine.respond(&word)).collect();
                assert_eq!(sample.names.outputs.spell(trace.outputs), outputs);
            }
        }
    }
}

const RECORDS: &str = r#"{"system":{"kind":"mealy","inputs":["a","b"]}}
{"run":{"inputs":["a"],"outputs":["x"],"symbols":1,"resets":1}}
{"run":{"inputs":["a","b"],"outputs":["x","y"],"symbols":2,"resets":1}}
{"run":{"inputs":["b","b","a"],"outputs":["y","z","x"],"symbols":3,"resets":1}}
"finished""#;

/// Encodes `records` as a journal, each with its correct checksum.
fn encode_journal<'a>(records: impl Iterator<Item = &'a str>) -> Vec<u8> {
    let lines = records.map(|json| format!("{:08x} {json}\n", crc32fast::hash(json.as_bytes())));
    format!("statelearn journal 1\n{}", lines.collect::<String>()).into_bytes()
}

proptest! {
    #![proptest_config(build_seeded_config(500))]

    #[test]
    fn read_journal_does_not_panic_on_any_record_order(records in proptest::collection::vec(proptest::sample::select(vec![
        r#"{"system":{"kind":"dfa","inputs":["a"]}}"#,
        r#"{"system":{"kind":"mealy","inputs":[]}}"#,
        r#"{"system":{"kind":"moore","inputs":["b"]}}"#,
        r#"{"run":{"inputs":[],"outputs":[],"symbols":0,"resets":1}}"#,
        r#"{"run":{"inputs":["a"],"outputs":["x"],"symbols":18446744073709551615,"resets":1}}"#,
        r#"{"run":{"inputs":["a"],"outputs":["1","0"],"symbols":1,"resets":1}}"#,
        r#"{"run":{"inputs":["b"],"outputs":["x","y"],"symbols":1,"resets":1}}"#,
        r#"{"correction":{"inputs":[],"output":"z"}}"#,
        r#"{"correction":{"inputs":["a"],"output":"1"}}"#,
        r#""finished""#,
        "[[[[",
    ]), 0..8)) {
        let (sample, corrupt_count) = parse_journal(&encode_journal(records.iter().copied())).unwrap();
        prop_assert!(corrupt_count <= records.len() && sample.traces().all(|trace| trace.events.len() <= 1));
    }

    #[test]
    fn read_journal_does_not_panic_on_swapped_bytes(edits in proptest::collection::vec((0..RECORDS.len(), 0..RECORDS.len()), 1..6)) {
        let mut text = RECORDS.as_bytes().to_vec();
        edits.iter().for_each(|&(first, second)| text.swap(first, second));
        let text = String::from_utf8(text).unwrap();
        let (sample, corrupt_count) = parse_journal(&encode_journal(text.lines())).unwrap();
        prop_assert!(corrupt_count + sample.traces().count() <= text.lines().count());
    }

    #[test]
    fn corrupt_byte_never_changes_a_recorded_output(index: proptest::sample::Index, byte: u8) {
        let mut journal = encode_journal(RECORDS.lines());
        *index.get_mut(&mut journal) = byte;
        if let Ok((sample, _)) = parse_journal(&journal) {
            for trace in sample.traces() {
                let written = serde_json::json!({
                    "inputs": sample.names.events.spell(trace.events),
                    "outputs": sample.names.outputs.spell(trace.outputs),
                });
                prop_assert!(RECORDS.contains(written.to_string().trim_end_matches('}')), "{written}");
            }
        }
    }
}
