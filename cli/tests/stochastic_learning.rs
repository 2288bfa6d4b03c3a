//! `learn`, `probe`, `show` and `serve` with the stochastic kind.

mod common;

use common::{BINARY_PATH, TestDirectory};

#[test]
fn serve_samples_by_seed() {
    let directory = TestDirectory::new();
    let requests = "connect\nsend\n".repeat(100);
    let [first, repeated, other] = [1, 1, 2].map(|seed| {
        let command = format!("serve fixtures/lossy-link.dot --seed {seed}");
        directory
            .run_with_stdin(&requests, &command)
            .assert_exit_code(0)
            .stdout
    });
    assert!(first == repeated && first != other && first.contains("lost"));
}

#[cfg(unix)]
#[test]
fn probe_suggests_the_kind_and_then_learns_an_adapter() {
    let directory = TestDirectory::new();
    let command = format!(
        "probe --exec '{BINARY_PATH} serve fixtures/lossy-link.dot' --inputs connect,send -o link.json"
    );
    let error = directory.run_command(&command).assert_exit_code(2).stderr;
    assert!(error.contains("--kind stochastic"), "{error}");

    let output = directory.run_command(&format!("{command} --kind stochastic --jobs 3 --json"));
    let summary = output.assert_exit_code(0).parse_json();
    assert_eq!(
        (&summary["states"], &summary["transitions"]),
        (&2.into(), &6.into())
    );
    assert_eq!(
        (&summary["precise"], &summary["journalled_cost"]),
        (&true.into(), &0.into())
    );

    let error = directory
        .run_command("learn link.json.journal")
        .assert_exit_code(2)
        .stderr;
    assert!(error.contains("--kind stochastic"), "{error}");
    let output = directory.run_command("learn link.json.journal --kind stochastic --json");
    assert_eq!(output.assert_exit_code(0).parse_json()["transitions"], 6);
}

#[cfg(unix)]
#[test]
fn probe_accepts_a_recogniser() {
    let command = "probe --accepts 'grep -q a' --inputs a,b --kind stochastic --budget 600 --json";
    let summary = TestDirectory::new()
        .run_command(command)
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(
        (&summary["states"], &summary["transitions"]),
        (&2.into(), &4.into())
    );
}

#[test]
#[ignore = "needs Python"]
fn probe_learns_a_server_behind_a_lossy_proxy() {
    let adapter = common::get_repository_root().join("lstar/examples/lossy_http.py");
    let command = format!(
        "probe --exec 'python3 {}' --inputs PUT,GET,DELETE --kind stochastic --json",
        adapter.display()
    );
    let summary = TestDirectory::new()
        .run_command(&command)
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(
        (&summary["states"], &summary["transitions"]),
        (&2.into(), &12.into())
    );
}
