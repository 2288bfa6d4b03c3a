//! Following a file while it is rotated, truncated and corrupted.

use std::fs;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use automata_core::Observer;
use trace_io::{Reader, Source, StreamItem};

use crate::common::parse_options;
use crate::spans::{create_span, format_request};

type Step<'a> = &'a (dyn Fn(&Path) + Sync);

/// Runs its next step once the reader has polled several times without progress, and cancels after
/// the last step. The order of writes and reads thus does not depend on timing.
struct ScriptedWriter<'a> {
    path: &'a Path,
    steps: &'a [Step<'a>],
    step_index: AtomicUsize,
    idle_polls: AtomicUsize,
}

impl Observer for ScriptedWriter<'_> {
    fn on_progress(&mut self, _progress: automata_core::Progress) {
        self.idle_polls.store(0, Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        if self.idle_polls.fetch_add(1, Relaxed) < 2 {
            return false;
        }
        let Some(step) = self.steps.get(self.step_index.fetch_add(1, Relaxed)) else {
            return true;
        };
        step(self.path);
        self.idle_polls.store(0, Relaxed);
        false
    }
}

fn follow_file(options_json: &str, content: &str, steps: &[Step<'_>]) -> String {
    let directory = tempfile::tempdir().unwrap();
    let path = &directory.path().join("log");
    fs::write(path, content).unwrap();
    let mut writer = ScriptedWriter {
        path,
        steps,
        step_index: AtomicUsize::new(0),
        idle_polls: AtomicUsize::new(0),
    };
    let mut arrivals = Vec::new();
    let reader = Reader::new()
        .with_options(parse_options(options_json))
        .with_observer(&mut writer);
    let visit = |arrival: StreamItem<'_>| {
        arrivals.push(match arrival {
            StreamItem::Event { name, line, .. } => format!("{line}:{name}"),
            StreamItem::Warning(note) => format!("{}:warning", note.line.unwrap()),
            StreamItem::Retire {
                unchecked_events, ..
            } => format!("unchecked={unchecked_events}"),
            other => panic!("{other:?}"),
        });
        ControlFlow::Continue(())
    };
    reader.follow_source(Source::path(path), visit).unwrap();
    arrivals.join(" ")
}

fn append_bytes(path: &Path, bytes: impl AsRef<[u8]>) {
    let mut file = fs::File::options().append(true).open(path).unwrap();
    file.write_all(bytes.as_ref()).unwrap();
}

const RAW_LOG: &str = r#"{"trace_id": "id=(\\d+)", "event": "op=(\\w+)"}"#;

#[test]
fn renamed_file_is_still_read() {
    let rotate = |path: &Path| {
        fs::rename(path, path.with_extension("1")).unwrap();
        fs::write(path, "id=2 op=new\nid=2 op=spl").unwrap();
    };
    let append_old = |path: &Path| append_bytes(&path.with_extension("1"), "id=1 op=late\n");
    let append_new = |path: &Path| append_bytes(path, "it\n");
    let arrivals = follow_file(
        RAW_LOG,
        "id=1 op=a\nid=1 op=b\n",
        &[&rotate, &append_old, &append_new],
    );
    assert_eq!(arrivals, "1:a 2:b 1:new 3:late 2:split");
}

#[test]
fn truncated_file_restarts_although_it_has_grown() {
    let rewrite = |path: &Path| fs::write(path, "id=22 op=first\nid=22 op=second\n").unwrap();
    let arrivals = follow_file(RAW_LOG, "id=1 op=a\nid=1 op=cu", &[&rewrite]);
    assert_eq!(arrivals, "1:a 1:first 2:second");
}

#[test]
fn invalid_utf_8_is_a_warning() {
    let append = |path: &Path| append_bytes(path, b"id=1 op=b\nid=1 op=c caf\xe9\nid=1 op=d\n");
    assert_eq!(
        follow_file(RAW_LOG, "id=1 op=a\n", &[&append]),
        "1:a 3:warning 2:b 3:c 4:d"
    );
}

#[test]
fn invalid_csv_row_is_a_warning() {
    let append = |path: &Path| append_bytes(path, "1\n1,b,x,y\n1,c,x\n");
    let arrivals = follow_file("{}", "case,event,note\n1,a,x\n", &[&append]);
    assert_eq!(arrivals, "2:a 3:warning 4:warning 5:c");
}

#[test]
fn unclosed_csv_quote_does_not_hide_later_rows() {
    let append = |path: &Path| append_bytes(path, "1,\"b\n1,c,x\n");
    let arrivals = follow_file("{}", "case,event,note\n1,a,\"two\nlines\"\n", &[&append]);
    assert_eq!(arrivals, "2:a 4:warning 5:c");
}

#[test]
fn invalid_json_line_is_a_warning() {
    let format_line = |name| format!("{{\"case\":1,\"event\":\"{name}\"}}\n");
    let append =
        |path: &Path| append_bytes(path, format!("{{\"case\":1,\npanic\n{}", format_line("b")));
    assert_eq!(
        follow_file("{}", &format_line("a"), &[&append]),
        "1:a 2:warning 3:warning 4:b"
    );
}

#[test]
fn run_of_unmatched_lines_warns_once_before_the_end() {
    let append = |path: &Path| append_bytes(path, "request 1: b\n".repeat(100) + "id=1 op=c\n");
    assert_eq!(
        follow_file(RAW_LOG, "id=1 op=a\n", &[&append]),
        "1:a 21:warning 102:c"
    );
}

#[test]
fn spans_are_reordered_and_incomplete_traces_are_unchecked() {
    let child = format_request("s", &[create_span("child", 2, 1, 20)]);
    assert_eq!(follow_file("{}", &child, &[]), "unchecked=1");
    let root = format_request("s", &[create_span("root", 1, 0, 10)]);
    let arrivals = follow_file("{}", &child, &[&|path| append_bytes(path, &root)]);
    assert_eq!(arrivals, "2:root 1:child unchecked=0");
}
