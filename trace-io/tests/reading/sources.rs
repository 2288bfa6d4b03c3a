//! Tests of compression, encodings, directories, progress, limits and tailing.

use std::fs;
use std::io::{Read, Write};
use std::ops::ControlFlow;

use crate::common::{
    assert_read_error, parse_options, read_content, read_with_options, try_read_sources,
};
use automata_core::{Observer, Progress};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use trace_io::{Error, Reader, Source, StreamItem};

fn compress_gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn compress_zstd(text: &str) -> Vec<u8> {
    compress_to_vec(text.as_bytes(), CompressionLevel::Fastest)
}

#[test]
fn all_gzip_members_and_zstd_frames_are_read() {
    let skippable = vec![0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 9];
    assert_eq!(
        read_content([compress_gzip("a b\n"), compress_gzip("c\n")].concat()).format_traces(),
        ["a|b", "c"]
    );
    let frames = [
        skippable.clone(),
        compress_zstd("a b\n"),
        skippable,
        compress_zstd("c\n"),
    ];
    assert_eq!(read_content(frames.concat()).format_traces(), ["a|b", "c"]);
}

#[test]
fn truncated_compressed_file_is_rejected() {
    for compressed in [compress_gzip("a b c\n"), compress_zstd("a b c\n")] {
        assert_read_error(
            "{}",
            &compressed[..compressed.len() - 5],
            &["input:", "truncated"],
        );
    }
}

#[test]
fn format_detection_ignores_compression_extension() {
    let source = Source::bytes("Odd.CSV.gz", compress_gzip("a b\n"));
    assert!(
        try_read_sources(Reader::new(), [source])
            .unwrap_err()
            .to_string()
            .contains("no column")
    );
}

#[test]
fn encoding_is_selected_by_bom_or_option() {
    let utf16: Vec<u8> = "\u{feff}é 日\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(read_content(utf16.clone()).format_traces(), ["é|日"]);
    assert_eq!(
        read_with_options(r#"{"encoding":"latin-1"}"#, b"a\n\xe9").format_traces(),
        ["a", "é"]
    );
    assert_read_error("{}", b"a\n\xe9", &["input:2:", "--encoding"]);
    assert_read_error(
        "{}",
        "abcdef\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
        &["utf-16le"],
    );
    assert_read_error(r#"{"encoding":"morse"}"#, "a", &["unknown encoding"]);
    assert_read_error(
        r#"{"format":"morse"}"#,
        "a",
        &["unknown format", "abbadingo"],
    );
    assert_read_error("{}", b"PK\x03\x04", &["spreadsheet"]);
}

#[test]
fn trace_per_file_reads_each_file_in_directory() {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("1", "a b\nc\n"),
        ("2", ""),
        ("3.csv", "event\nlog in\n"),
        (".hidden", "x"),
    ] {
        fs::write(directory.path().join(name), text).unwrap();
    }
    let reader = Reader::new().with_options(parse_options(r#"{"trace_per_file":true}"#));
    let result = try_read_sources(reader, [Source::path(directory.path())]).unwrap();
    assert_eq!(result.format_traces(), ["a|b|c", "", "log in"]);
}

#[test]
fn missing_file_error_contains_path() {
    let error = Reader::new()
        .sample([Source::path("no/such.csv")])
        .unwrap_err();
    assert!(error.to_string().starts_with("no/such.csv: cannot open"));
}

#[test]
fn line_exceeding_size_limit_is_rejected() {
    let infinite_source = Source::from_reader("endless", std::io::repeat(b'a'));
    assert!(
        Reader::new()
            .sample([infinite_source])
            .unwrap_err()
            .to_string()
            .contains("limit of 256 MiB")
    );
}

struct CancellingObserver(u64);

impl Observer for CancellingObserver {
    fn on_progress(&mut self, progress: Progress) {
        if let Progress::Reading {
            bytes_read: bytes, ..
        } = progress
        {
            self.0 = bytes;
        }
    }

    fn is_cancelled(&self) -> bool {
        self.0 > 100_000
    }
}

#[test]
fn observer_cancels_reading() {
    let mut observer = CancellingObserver(0);
    let source = Source::bytes("long", "a\n".repeat(1_000_000));
    let outcome = Reader::new().with_observer(&mut observer).sample([source]);
    assert_eq!(outcome.unwrap_err(), Error::Cancelled);
    assert!(observer.0 < 300_000);
}

fn format_item(item: StreamItem<'_>) -> String {
    match item {
        StreamItem::Event {
            trace, name, line, ..
        } => format!("{line} {trace} {name}"),
        StreamItem::End { trace } => format!("end {trace}"),
        StreamItem::Retire {
            trace,
            unchecked_events,
        } => format!("retire {trace} {unchecked_events}"),
        StreamItem::Warning(note) => format!("warning {}", note.line.unwrap()),
        StreamItem::Trace(trace, names) => names.events.spell(trace.events).join("|"),
    }
}

/// A reader that returns one byte per call.
struct SingleByteReader(&'static [u8]);

impl Read for SingleByteReader {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(&mut buffer[..1])
    }
}

#[test]
fn follow_source_handles_single_byte_reads() {
    for (text, expected) in [
        ("case,event\n1,é\n2,b\n", "2 1 é, 3 2 b"),
        (
            "{\"case\":1,\"event\":\"é\",\"x\":-1.5e3}\n{\"case\":2,\"event\":\"b\",\"x\":-1.5e3}",
            "1 1 é, 2 2 b",
        ),
        (
            "7 close(3) = 0\n7 +++ exited with 0 +++\n",
            "1 7 close, end 7",
        ),
        ("a b\nc", "a|b, c"),
        ("2 2\n1 2 a b\n1 1 b\n", "a|b, b"),
    ] {
        let mut items = Vec::new();
        let visit = |item: StreamItem<'_>| {
            items.push(format_item(item));
            ControlFlow::Continue(())
        };
        Reader::new()
            .follow_source(
                Source::from_reader("pipe", SingleByteReader(text.as_bytes())),
                visit,
            )
            .unwrap();
        assert_eq!(items.join(", "), expected);
    }
}

#[test]
fn follow_source_handles_append_and_rotation() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("app.csv");
    fs::write(&path, "case,event\n1,a\n1,").unwrap();
    let mut items = Vec::new();
    let visit = |item: StreamItem<'_>| {
        items.push(format_item(item));
        match items.len() {
            1 => fs::File::options()
                .append(true)
                .open(&path)
                .unwrap()
                .write_all(b"b\n")
                .unwrap(),
            2 => {
                fs::rename(&path, directory.path().join("app.csv.1")).unwrap();
                fs::write(&path, "case,event\n1,c\n").unwrap();
            }
            _ => return ControlFlow::Break(()),
        }
        ControlFlow::Continue(())
    };
    Reader::new()
        .follow_source(Source::path(&path), visit)
        .unwrap();
    assert_eq!(items, ["2 1 a", "3 1 b", "2 1 c"]);
}
