//! Adapters and recognisers. `.ci/redis` installs what the ignored tests need, and runs them.

mod common;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use common::{TestDirectory, get_repository_root};

#[test]
#[ignore = "needs Python and redis-server"]
fn probe_learns_redis_transactions() {
    let directory = TestDirectory::new();
    let adapter = get_repository_root().join("lstar/examples/redis_adapter.py");
    directory.write_file("adapter.py", fs::read(adapter).unwrap());
    let inputs = "MULTI,EXEC,DISCARD,WATCH,SET,MALFORMED,OTHER_SET";
    let probe = format!("probe --exec 'python3 adapter.py' --inputs {inputs} -o redis.dot");
    directory.run_command(&probe).assert_exit_code(0);
    insta::assert_snapshot!(directory.read_file("redis.dot"));
}

#[test]
#[ignore = "needs Python"]
fn probe_learns_manual_example_adapter() {
    let page = fs::read_to_string(get_repository_root().join("docs/live-systems.md")).unwrap();
    let (_, rest) = page.split_once("```python\n").unwrap();
    let directory = TestDirectory::new();
    directory.write_file("adapter.py", rest.split_once("```").unwrap().0);
    let probe = "probe --exec 'python3 adapter.py' --inputs put,get --json";
    assert_eq!(
        directory
            .run_command(probe)
            .assert_exit_code(0)
            .parse_json()["states"],
        4
    );
}

/// Writes an adapter for a switch, which runs `startup` once and `hook` before each reply.
fn write_switch(directory: &TestDirectory, startup: &str, hook: &str) {
    let script = format!(
        "{startup}
        count=0
        while read -r line; do
            count=$((count + 1))
            case $line in reset) on=0 ;; flip) on=$((1 - on)) ;; esac
            reply=$on
            {hook}
            printf \"$reply\\\\n\"
        done"
    );
    directory.write_file("switch.sh", script);
}

const PROBE_SWITCH: &str = "probe --exec 'sh switch.sh' --inputs flip,look --budget 200 -o m.dot";

#[track_caller]
fn assert_switch_learned(directory: &TestDirectory, off: &str, on: &str) {
    let expected = format!(
        r#"digraph {{ s0 -> s1 [label="flip/{on}"] s0 -> s0 [label="look/{off}"]
                      s1 -> s0 [label="flip/{off}"] s1 -> s1 [label="look/{on}"] }}"#
    );
    directory.write_file("expected.dot", expected);
    directory
        .run_command("diff m.dot expected.dot")
        .assert_exit_code(0);
}

#[test]
fn banners_are_skipped() {
    for startup in [
        "echo one; sleep 0.1",
        "echo one; echo two; sleep 0.7; echo three; sleep 0.1",
    ] {
        let directory = TestDirectory::new();
        write_switch(&directory, startup, "");
        directory.run_command(PROBE_SWITCH).assert_exit_code(0);
        assert_switch_learned(&directory, "0", "1");
    }
}

#[test]
fn tcp_banner_is_skipped() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let server = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        stream.set_nodelay(true).unwrap();
        thread::sleep(Duration::from_millis(100));
        stream.write_all(b"220-welcome\r\n220 ready\r\n").unwrap();
        let mut is_on = false;
        for line in BufReader::new(&stream).lines().map(Result::unwrap) {
            is_on = line != "reset" && is_on != (line == "flip");
            (&stream)
                .write_all(if is_on { b"1\n" } else { b"0\n" })
                .unwrap();
        }
    });
    let directory = TestDirectory::new();
    let probe = format!("probe --tcp {address} --inputs flip,look --budget 200 -o m.dot");
    directory.run_command(&probe).assert_exit_code(0);
    server.join().unwrap();
    assert_switch_learned(&directory, "0", "1");
}

#[test]
fn extra_line_stops_the_run() {
    // The delay keeps two lines from arriving in one read.
    for request_index in [3, 40, 170] {
        let directory = TestDirectory::new();
        let hook = format!(
            "[ $count = {request_index} ] && echo debug; [ $count -ge {request_index} ] && sleep 0.005"
        );
        write_switch(&directory, "", &hook);
        let stderr = directory
            .run_command(PROBE_SWITCH)
            .assert_exit_code(2)
            .stderr;
        assert!(stderr.contains("more lines than requests"), "{stderr}");
        assert!(!directory.resolve_path("m.dot").exists());
    }
}

#[test]
fn non_utf8_replies_stay_distinct() {
    let directory = TestDirectory::new();
    write_switch(&directory, "", r"reply='\20'$on");
    directory.run_command(PROBE_SWITCH).assert_exit_code(0);
    assert_switch_learned(&directory, r"\x80", r"\x81");
}

#[test]
fn recogniser_that_always_fails_is_an_error() {
    let directory = TestDirectory::new();
    let probe = "probe --accepts 'sh accept.sh' --inputs a,b --budget 100 --jobs 2 --json";
    directory.write_file("accept.sh", "echo 'missing module' >&2; exit 1");
    for command in [
        probe,
        "check fixtures/even.dot --accepts 'sh accept.sh' --budget 100",
    ] {
        let stderr = directory.run_command(command).assert_exit_code(2).stderr;
        assert!(stderr.contains("missing module"), "{stderr}");
    }
    for (script, state_count) in [
        ("exit 1", 1),
        ("cat >&2; exit 1", 1),
        ("grep -qx a && exit; echo 'syntax error' >&2; exit 1", 3),
    ] {
        directory.write_file("accept.sh", script);
        assert_eq!(
            directory
                .run_command(probe)
                .assert_exit_code(0)
                .parse_json()["states"],
            state_count
        );
    }
}

#[test]
fn answers_of_failing_recogniser_are_not_resumed() {
    let directory = TestDirectory::new();
    let probe = "probe --accepts 'sh accept.sh' --inputs a,b --budget 300 -o m.dot --json";
    directory.write_file("accept.sh", "echo 'missing module' >&2; exit 1");
    directory.run_command(probe).assert_exit_code(2);
    directory.write_file("accept.sh", "grep -qx ab");
    let summary = directory
        .run_command(probe)
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(summary["journalled_cost"], 0);
    assert_eq!(summary["states"], 4);
}

#[test]
fn space_is_an_input() {
    let directory = TestDirectory::new();
    let probe = "probe --accepts 'grep -q \"a \"' --inputs-file inputs.txt --budget 100 -o m.dot";
    directory.write_file("inputs.txt", "a \r\n \r\n\r\n");
    directory.run_command(probe).assert_exit_code(0);
    let summary = directory.run_command("show m.dot --json").parse_json();
    assert_eq!(summary["inputs"], serde_json::json!([" ", "a"]));
    directory.write_file("inputs.txt", "a\n   \n");
    assert!(
        directory
            .run_command(probe)
            .assert_exit_code(2)
            .stderr
            .contains("inputs.txt:2:")
    );
}

#[test]
#[cfg(target_os = "linux")]
fn descendants_in_other_process_groups_are_killed() {
    // `$RUN_PID` is statelearn, which the last two hooks interrupt and kill.
    for hook in [
        "",
        "exit 7",
        "kill -s INT $RUN_PID",
        "kill -s KILL $RUN_PID",
    ] {
        for wrapper in ["exec timeout 100", "timeout 100"] {
            let directory = TestDirectory::new();
            let status = Command::new("mkfifo")
                .arg(directory.resolve_path("pipe"))
                .status();
            assert!(status.unwrap().success());
            // The pipe reaches end of file when all processes that inherited it have exited.
            let pipe_path = directory.resolve_path("pipe");
            let reader = thread::spawn(move || fs::read(pipe_path).unwrap());
            let startup = "[ -p pipe ] && exec 3>pipe && rm pipe
                sleep 30 && echo survived >&3 &
                setsid sh -c 'sleep 30; echo survived >&3' &
                sleep 0.1";
            write_switch(
                &directory,
                startup,
                &format!("[ $count -ge 2 ] && {{ :; {hook}\n}}"),
            );
            let script = format!("export RUN_PID=$PPID; {wrapper} sh switch.sh; exit");
            directory.write_file("wrapper.sh", script);
            let probe = "probe --exec 'sh wrapper.sh' --inputs flip --budget 20 --timeout 0.5";
            directory.build_command(probe).output().unwrap();
            assert_eq!(reader.join().unwrap(), b"", "{wrapper}: {hook}");
        }
    }
}
