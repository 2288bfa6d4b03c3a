//! Arrow record batches and Parquet files.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::types::Int8Type;
use arrow_array::{
    ArrayRef, DictionaryArray, Int64Array, RecordBatch, RecordBatchIterator, StringArray,
    TimestampMillisecondArray,
};
use parquet::arrow::ArrowWriter;
use trace_io::{Reader, Source};

use crate::common::{parse_options, try_read_sources};

fn create_source(batch: RecordBatch) -> Source {
    let schema = batch.schema();
    Source::from_record_batches("table", RecordBatchIterator::new([Ok(batch)], schema))
}

fn write_parquet(path: &Path, batch: &RecordBatch) {
    let file = File::create(path).unwrap();
    let mut writer = ArrowWriter::try_new(file, batch.schema(), None).unwrap();
    writer.write(batch).unwrap();
    writer.close().unwrap();
}

fn create_event_batch() -> RecordBatch {
    let times = TimestampMillisecondArray::from(vec![Some(9000), Some(0), Some(1000), None, None]);
    let activities = [Some("pay"), Some(" open"), Some("open"), Some("quit"), None];
    let activities = DictionaryArray::<Int8Type>::from_iter(activities);
    RecordBatch::try_from_iter([
        (
            "timestamp",
            Arc::new(times.with_timezone("+01:00")) as ArrayRef,
        ),
        ("note", Arc::new(StringArray::from(vec!["unused"; 5]))),
        ("activity", Arc::new(activities)),
        ("case", Arc::new(Int64Array::from(vec![1, 2, 1, 2, 2]))),
    ])
    .unwrap()
}

fn create_variant_batch(events: &[Option<&str>], count: i64) -> RecordBatch {
    let mut lists = ListBuilder::new(StringBuilder::new());
    lists.append_value(events.iter().copied());
    RecordBatch::try_from_iter([
        ("count", Arc::new(Int64Array::from(vec![count])) as ArrayRef),
        ("events", Arc::new(lists.finish())),
    ])
    .unwrap()
}

#[test]
fn typed_columns_give_the_same_traces_and_options_as_csv() {
    let csv = "timestamp,note,activity,case\n1970-01-01T00:00:09Z,unused,pay,1\n\
               1970-01-01T00:00:00Z,unused, open,2\n1970-01-01T00:00:01Z,unused,open,1\n\
               ,unused,quit,2\n,unused,,2\n";
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("without-extension");
    write_parquet(&path, &create_event_batch());
    let read_source = |source| {
        let reader = Reader::new().with_options(parse_options(r#"{"trace_id": "case"}"#));
        try_read_sources(reader, [source]).unwrap()
    };
    let expected = read_source(Source::bytes("table.csv", csv));
    assert_eq!(expected.format_traces(), ["open|pay", "open|quit"]);
    for (source, format) in [
        (create_source(create_event_batch()), "arrow"),
        (Source::path(&path), "parquet"),
    ] {
        let actual = read_source(source);
        assert_eq!(actual.get_format(), format);
        assert_eq!(actual.format_traces(), expected.format_traces());
        assert_eq!(actual.get_ids(), expected.get_ids());
        assert_eq!(actual.traces[0].lines, [3, 1]);
        assert_eq!(actual.report.reading, expected.report.reading);
    }
}

#[test]
fn directory_of_parts_is_read_without_its_metadata() {
    let directory = tempfile::tempdir().unwrap();
    let get_path = |name: &str| directory.path().join(name);
    let batch = create_variant_batch(&[Some("open"), Some("pay")], 12);
    write_parquet(&get_path("part-00000.snappy.parquet"), &batch);
    write_parquet(&get_path("part-00001.snappy.parquet"), &batch.slice(0, 0));
    write_parquet(
        &get_path("part-00002.snappy.parquet"),
        &create_variant_batch(&[], 3),
    );
    fs::create_dir(get_path("_temporary")).unwrap();
    write_parquet(&get_path("_temporary/part-00003.snappy.parquet"), &batch);
    for name in ["_SUCCESS", "_committed_1", ".part-00000.snappy.parquet.crc"] {
        fs::write(get_path(name), "metadata").unwrap();
    }
    let result = try_read_sources(Reader::new(), [Source::path(directory.path())]).unwrap();
    assert_eq!(result.format_traces(), ["open|pay", ""]);
    assert_eq!([result.traces[0].count, result.traces[1].count], [12, 3]);
    assert_eq!(result.format_warnings(), "");
}

#[test]
fn invalid_tables_report_the_cause() {
    let format_error = |source, options: &str| {
        let reader = Reader::new().with_options(parse_options(options));
        try_read_sources(reader, [source]).unwrap_err().to_string()
    };
    let null_item = create_source(create_variant_batch(&[Some("open"), None], 1));
    assert!(format_error(null_item, "{}").starts_with("table:1: the list is null or contains"));
    let message = format_error(create_source(create_event_batch()), r#"{"event": "step"}"#);
    assert!(message.starts_with("table: found no column for --event; the columns are `timestamp`"));

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("truncated.parquet");
    write_parquet(&path, &create_event_batch());
    fs::write(&path, &fs::read(&path).unwrap()[..100]).unwrap();
    assert!(format_error(Source::path(&path), "{}").contains("cannot read the Parquet file"));
}

#[test]
fn text_that_starts_with_the_magic_number_is_not_parquet() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("words.txt");
    fs::write(&path, "PAR1 PAR2\nPAR1\n").unwrap();
    let result = try_read_sources(Reader::new(), [Source::path(&path)]).unwrap();
    assert_eq!(result.format_traces(), ["PAR1|PAR2", "PAR1"]);
}
