//! PAutomaC's and FlexFringe's dialects of the Abbadingo format.

use trace_io::{Label, Reader, Reading, Source};

use crate::common::{assert_read_error, read_content, try_read_sources};

#[test]
fn pautomac_lines_have_no_label() {
    let read = read_content("4 3\n1 0\n3 1 0 2\n0\n2 1 0\n");
    assert_eq!(read.format_traces(), ["0", "1|0|2", "", "1|0"]);
    assert!(
        read.traces
            .iter()
            .all(|trace| trace.label == Label::Positive)
    );
    assert_read_error("{}", "9 3\n1 0\n3 1 0 2\n0\n", &["truncated"]);
}

#[test]
fn flexfringe_attributes_are_not_part_of_names() {
    for text in [
        "2 2:0\n1 2 a b\n0 1 a\n",
        "2 2:1\n1 2 a:0.5 b:1.5/x\n0 1 a:7\n",
        "2:d/kind 2:sf/time,d/size\n1 2:1.0 a:0.5,1.0 b:1.5,2.0\n0 1:2.0 a:7.0,1.0\n",
        "2 2\n1 2 a/0 b/1\n0 1 a/1\n",
    ] {
        assert_eq!(read_content(text).format_traces(), ["a|b", "a"], "{text}");
    }
    assert_eq!(
        read_content("1 2\n1 2 GET/a GET/b\n").format_traces(),
        ["GET/a|GET/b"]
    );
}

#[test]
fn word_labels_are_read_or_refused() {
    let read = read_content("2 2\naccept 2 a b\nreject 1 a\n");
    assert_eq!(read.traces[1].label, Label::Negative);
    assert_read_error("{}", "2 2\nred 2 a b\nblue 1 a\n", &["input:2:", "`red`"]);
}

#[test]
fn version_1_model_reads_dialects_as_before() {
    for (text, expected) in [
        ("2 3\n2 2 2\n0\n", "2|3"),
        ("1 1:0\n1 1 a\n", "1|1:0"),
        ("1 1\n1 2 a/0 a/1\n", "a/0|a/1"),
    ] {
        let reader = Reader::new().with_saved_options(Reading::default());
        let read = try_read_sources(reader, [Source::bytes("later", text)]).unwrap();
        assert_eq!(read.format_traces()[0], expected);
    }
}
