//! Pictures and pages, as the commands write them.

mod common;

use common::{TestDirectory, get_repository_root};

const MANUAL_IMAGES: [(&str, &str, i32); 3] = [
    (
        "uploads.svg",
        r"learn fixtures/uploads.log --trace-id 'uploadd\[(\d+)\]'",
        0,
    ),
    ("mail-server.svg", "show fixtures/mail-server.dot", 0),
    (
        "changes.svg",
        "diff fixtures/mail-server.dot fixtures/mail-server-faulty.dot",
        1,
    ),
];

#[test]
fn manual_images_are_up_to_date() {
    let directory = TestDirectory::new();
    for (name, command, expected_code) in MANUAL_IMAGES {
        directory
            .run_command(&format!("{command} -o {name}"))
            .assert_exit_code(expected_code);
        let path = get_repository_root().join("docs/images").join(name);
        if std::env::var_os("UPDATE_IMAGES").is_some() {
            std::fs::write(&path, directory.read_file(name)).unwrap();
        }
        let is_up_to_date = std::fs::read_to_string(path).unwrap() == directory.read_file(name);
        assert!(
            is_up_to_date,
            "{name} has changed; UPDATE_IMAGES=1 redraws it"
        );
    }
}

/// The sentence of each step of a replay, without its markup.
fn extract_step_sentences(page: &str) -> String {
    let sentence = |frame: &str| {
        let markup = frame.split("</p>").next().unwrap_or_default();
        markup.replace("<code>", "").replace("</code>", "") + "\n"
    };
    page.split("<p class=sentence>")
        .skip(1)
        .map(sentence)
        .collect()
}

#[test]
fn edsm_replay_includes_every_step() {
    let directory = TestDirectory::new();
    directory.write_file(
        "labelled.txt",
        "5 2\n1 0\n1 2 a b\n1 4 a b a b\n0 1 a\n0 1 b\n",
    );
    directory
        .run_command("learn labelled.txt --method edsm --explain steps.html")
        .assert_exit_code(0);
    insta::assert_snapshot!(extract_step_sentences(&directory.read_file("steps.html")));
}

#[test]
fn truncated_replay_ends_with_unchanged_model() {
    let directory = TestDirectory::new();
    let step = |n: usize| format!("s{n} -> s{} [label=\"a/{}\"];", (n + 1) % 150, n == 149);
    directory.write_file(
        "ring.dot",
        format!(
            "digraph {{ __start0 -> s0; {} }}",
            (0..150).map(step).collect::<String>()
        ),
    );
    let probe = "probe --model ring.dot --method lstar-rs";
    directory
        .run_command(&format!("{probe} -o plain.dot"))
        .assert_exit_code(0);
    directory
        .run_command(&format!("{probe} -o replayed.dot --explain steps.html"))
        .assert_exit_code(0);
    assert_eq!(
        directory.read_file("plain.dot"),
        directory.read_file("replayed.dot")
    );
    let page = directory.read_file("steps.html");
    assert!(page.contains("too long to replay"));
    assert!(
        extract_step_sentences(&page)
            .lines()
            .last()
            .unwrap()
            .contains("The finished model has 150 states")
    );
}

#[test]
fn explain_rejects_path_used_by_output() {
    let output = TestDirectory::new()
        .run_command("learn fixtures/orders.csv -o x.html --explain x.html")
        .assert_exit_code(2);
    assert!(
        output.stderr.contains("name the same file"),
        "{}",
        output.stderr
    );
}
