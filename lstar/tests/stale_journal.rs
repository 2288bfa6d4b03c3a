//! A journal of a system that has since changed never yields the old model.

mod common;

use std::fs;
use std::path::Path;

use automata_core::{Kind, Machine, StateId, Symbol};
use common::{
    MockSystem, QueryLog, TestObserver, build_machine, build_random_machine, parse_word,
    redirect_transition,
};
use lstar::{Config, Journal, Learned, Target, Testing, Verdict, learn};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

const TRIAL_COUNT: usize = 60;

/// Returns the Mealy machine `machine` with another target or output on one random transition.
fn mutate_transition(machine: &Machine, seed: u64) -> Machine {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let size = (
        machine.state_count() as u32,
        machine.get_inputs().len() as u32,
    );
    let mutated = (rng.random_range(0..size.0), rng.random_range(0..size.1));
    let (target_offset, output_offset) = match rng.random() {
        true => (rng.random_range(1..size.0), 0),
        false => (0, 1),
    };
    let get_step = |state, input| {
        let step = machine.get_transition(StateId(state), Symbol(input))?;
        let output: u32 = machine.get_outputs().get_name(step.output).parse().unwrap();
        let factor = u32::from((state, input) == mutated);
        Some((
            (step.target.0 + factor * target_offset) % size.0,
            (output + factor * output_offset) % 3,
        ))
    };
    build_machine(Kind::Mealy, size, |_| 0, get_step)
}

fn create_config(directory: &Path, name: &str) -> Config {
    Config {
        journal: Some(Journal::Reuse(directory.join(name))),
        ..Config::default()
    }
}

fn learn_live(machine: &Machine, config: &Config) -> Learned {
    MockSystem::new(machine, &QueryLog::default()).run_learner(config)
}

/// Runs the trials. `get_length` maps a trial and the length of a finished journal, in bytes, to the
/// length of the prefix that the trial resumes from.
fn assert_mutations_are_learned(get_length: impl Fn(usize, usize) -> usize) {
    let directory = tempfile::tempdir().unwrap();
    let old = build_random_machine(Kind::Mealy, 20, 2, 6).minimized();
    learn_live(&old, &create_config(directory.path(), "finished"));
    let journal = fs::read(directory.path().join("finished")).unwrap();
    let config = create_config(directory.path(), "journal");
    let mut resumed_count = 0;
    for trial in 0..TRIAL_COUNT {
        let prefix = &journal[..get_length(trial, journal.len())];
        fs::write(directory.path().join("journal"), prefix).unwrap();
        let (new, mut observer) = (
            mutate_transition(&old, trial as u64),
            TestObserver::default(),
        );
        let target = MockSystem::new(&new, &QueryLog::default()).into_target();
        let learned = learn(target, &config, &mut observer).unwrap();
        assert_eq!(learned.machine, new.minimized(), "trial {trial}");
        resumed_count += usize::from(observer.messages.contains("resuming"));
    }
    assert!(resumed_count > 0, "every change failed the spot-check");
}

#[test]
fn finished_journal_yields_changed_model() {
    assert_mutations_are_learned(|_, length| length);
}

#[test]
fn unfinished_journal_yields_changed_model() {
    assert_mutations_are_learned(|trial, length| length * (trial + 1) / (TRIAL_COUNT + 1));
}

#[test]
fn journal_is_verified_with_suites_and_exhausted_budgets() {
    let directory = tempfile::tempdir().unwrap();
    let old = build_random_machine(Kind::Mealy, 20, 3, 2).minimized();
    for trial in 0..6 {
        let mut config = create_config(directory.path(), &format!("journal-{trial}"));
        match trial % 2 {
            0 => config.testing = Testing::Wp { extra_states: 2 },
            _ => config.budget = Some(4000),
        }
        learn_live(&old, &config);
        let new = mutate_transition(&old, trial);
        assert_eq!(learn_live(&new, &config).machine, new.minimized());
    }
}

#[test]
fn journal_is_verified_for_acceptors_and_exact_models() {
    let directory = tempfile::tempdir().unwrap();
    let old = build_random_machine(Kind::Dfa, 12, 2, 3).minimized();
    for state in (0..old.state_count() as u32).rev().take(3) {
        let new = redirect_transition(&old, state, 0, 0);
        let acceptor_config = create_config(directory.path(), &format!("acceptor-{state}"));
        let exact_config = create_config(directory.path(), &format!("exact-{state}"));
        for machine in [&old, &new] {
            let acceptor = Target::language(["a", "b"], |word| machine.accepts(word));
            for (target, config) in [
                (acceptor, &acceptor_config),
                (Target::from_model(machine), &exact_config),
            ] {
                let learned = learn(target, config, &mut ()).unwrap();
                assert_eq!(learned.machine, machine.minimized());
            }
        }
    }
}

#[test]
fn reused_journal_repeats_final_tests_and_words_to_try() {
    let directory = tempfile::tempdir().unwrap();
    let machine = build_random_machine(Kind::Mealy, 10, 3, 1);
    let config = Config {
        tries: vec![parse_word(&"a b c c ".repeat(10))],
        ..create_config(directory.path(), "journal")
    };
    let (first, log) = (learn_live(&machine, &config), QueryLog::default());
    let second = MockSystem::new(&machine, &log).run_learner(&config);
    assert!(log.get_total_cost() >= first.statistics.get_cost_since_last_change() * 9 / 10);
    assert!(log.get_words().contains(&config.tries[0]));
    assert!(matches!(
        second.verdict,
        Verdict::Tested {
            complete_up_to: Some(_)
        }
    ));
}

#[cfg(unix)]
#[test]
fn journal_is_accessible_only_to_its_owner() {
    use std::os::unix::fs::PermissionsExt;

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("journal");
    let config = create_config(directory.path(), "journal");
    for _ in ["created", "reopened"] {
        learn_live(&build_random_machine(Kind::Mealy, 3, 2, 1), &config);
        let mode = fs::metadata(&path).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o666)).unwrap();
    }
}

/// Learns `machine` over `inputs`, and returns the cost of the queries that reached the system.
fn measure_live_cost(machine: &Machine, inputs: &[&str], config: &Config) -> (Machine, u64) {
    let log = QueryLog::default();
    let target = Target::system(Kind::Mealy, inputs, MockSystem::new(machine, &log));
    let learned = learn(target, config, &mut ()).unwrap();
    (learned.machine, log.get_total_cost())
}

#[test]
fn added_input_costs_no_more_than_a_run_without_journal() {
    let directory = tempfile::tempdir().unwrap();
    let inputs = ["a", "b", "c", "d", "e", "f"];
    for seed in 0..3 {
        let machine = build_random_machine(Kind::Mealy, 20, 6, seed);
        let config = create_config(directory.path(), &format!("journal-{seed}"));
        measure_live_cost(&machine, &inputs[..5], &config);
        let (learned, cost) = measure_live_cost(&machine, &inputs, &config);
        let (_, max_cost) = measure_live_cost(&machine, &inputs, &Config::default());
        assert_eq!(learned, machine.minimized());
        assert!(cost <= max_cost, "{cost} > {max_cost}");
    }
}

#[test]
fn journal_with_fewer_inputs_yields_changed_model() {
    let directory = tempfile::tempdir().unwrap();
    let old = build_random_machine(Kind::Mealy, 12, 3, 6).minimized();
    measure_live_cost(
        &old,
        &["a", "b"],
        &create_config(directory.path(), "finished"),
    );
    let config = create_config(directory.path(), "journal");
    for trial in 0..20 {
        fs::copy(
            directory.path().join("finished"),
            directory.path().join("journal"),
        )
        .unwrap();
        let new = mutate_transition(&old, trial);
        assert_eq!(
            learn_live(&new, &config).machine,
            new.minimized(),
            "trial {trial}"
        );
    }
}
