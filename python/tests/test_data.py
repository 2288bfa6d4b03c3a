import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
import statelearn

ORDERS = "fixtures/orders.csv"


def read_typed_frame():
    frame = pd.read_csv(ORDERS, parse_dates=["timestamp"]).sample(frac=1, random_state=0)
    frame["timestamp"] = frame["timestamp"].dt.tz_convert("Asia/Kolkata")
    frame["case"] = frame["case"].str[1:].astype("Int64")
    frame["activity"] = frame["activity"].astype("category")
    for row, column in enumerate(["case", "activity", "timestamp"]):
        frame.loc[100 * row + 50, column] = None
    return frame


@pytest.mark.parametrize(
    "read_frame",
    [
        pd.read_csv,
        pyarrow.csv.read_csv,
        duckdb.read_csv,
        pl.read_csv,
        lambda path: pl.read_csv(
            path, try_parse_dates=True, schema_overrides={"activity": pl.Categorical}
        ),
        lambda path: pd.read_csv(path).assign(mixed=lambda frame: [1, *frame.case[1:]]),
    ],
)
def test_frame_gives_the_same_model_as_its_file(read_frame):
    options = {"trace_id": "case", "event": "activity"}
    actual = statelearn.learn(read_frame(ORDERS), **options)
    assert actual.render("json") == statelearn.learn(ORDERS, **options).render("json")


@pytest.mark.filterwarnings("ignore::statelearn.StatelearnWarning")
@pytest.mark.parametrize(
    "write_parquet",
    [
        lambda frame, path: frame.to_parquet(path),
        lambda frame, path: frame.to_parquet(path, compression="gzip"),
        lambda frame, path: pl.from_pandas(frame).write_parquet(path),
        lambda frame, path: duckdb.from_df(frame).write_parquet(path),
    ],
)
def test_typed_columns_and_nulls_give_the_same_model_as_csv(write_parquet):
    frame = read_typed_frame()
    frame.to_csv("typed.csv", index=False)
    write_parquet(frame, "typed.parquet")
    expected = statelearn.learn("typed.csv").render("json")
    assert statelearn.learn(frame).render("json") == expected
    assert statelearn.learn("typed.parquet").render("json") == expected


def test_pm4py_column_names_need_no_options():
    names = {"case": "case:concept:name", "activity": "concept:name", "timestamp": "time:timestamp"}
    frame = pd.read_csv(ORDERS, parse_dates=["timestamp"]).rename(columns=names)
    assert statelearn.learn(frame).render("json") == statelearn.learn(ORDERS).render("json")


def test_duckdb_query_of_the_manual_gives_an_equivalent_model():
    page = (Path(__file__).parents[2] / "docs/formats.md").read_text()
    duckdb.sql(page.split("```sql\n")[1].split("```")[0])
    actual, expected = statelearn.learn("variants.parquet"), statelearn.learn(ORDERS)
    assert actual.diff(expected).equivalent
    assert actual.summary.traces == expected.summary.traces


def test_list_columns_give_the_same_model_as_lists():
    tests = statelearn.load("fixtures/mail-server.dot").generate(extra_states=1)
    expected = statelearn.learn(tests)
    assert expected.diff(statelearn.load("fixtures/mail-server.dot")).equivalent
    for table in (pa.Table.from_pylist(tests), pl.DataFrame(tests)):
        assert statelearn.learn(table).render("json") == expected.render("json")


def test_labelled_pairs_keep_their_event_values():
    words = [tuple(int(bit) for bit in f"{number:b}"[1:]) for number in range(1, 64)]
    model = statelearn.learn([(word, sum(word) % 2 == 0) for word in words], method="rpni")
    assert (model.state_count, model.inputs) == (2, [0, 1])
    assert model.accepts([1, 0, 1]) and not model.accepts([1]) and not model.accepts(["0"])


@pytest.mark.parametrize("pairs", [[("ab", 1), ("b", 0)], [(("a",), "x"), (("a", "a"), "y")]])
def test_pairs_without_bool_labels_are_rejected(pairs):
    with pytest.raises(ValueError, match="a word with its output"):
        statelearn.learn(pairs)


def test_session_gap_accepts_a_timedelta():
    models = [statelearn.learn(ORDERS, session_gap=gap) for gap in (timedelta(hours=2), "2h", 7200)]
    assert len({model.render("json") for model in models}) == 1
    assert models[0].summary.traces > statelearn.learn(ORDERS).summary.traces


def test_errors_have_the_location_and_the_keyword_name():
    with pytest.raises(statelearn.Error, match="csv-short-row.csv:") as caught:
        statelearn.learn("fixtures/cases/csv-short-row.csv")
    assert caught.value.file == "fixtures/cases/csv-short-row.csv" and caught.value.line > 1
    with pytest.raises(statelearn.Error, match="no column for `trace_id`"):
        statelearn.learn(pd.read_csv(ORDERS), trace_id="missing")
    with pytest.raises(statelearn.Error, match="column `activity` has the unsupported type"):
        statelearn.learn(pa.table({"case": [1], "activity": [{"name": "open"}]}))
    with pytest.raises(FileNotFoundError):
        statelearn.learn("missing.csv")
    with pytest.raises(TypeError, match="'traceid'"):
        statelearn.learn(ORDERS, traceid="case")
    with pytest.raises(ValueError, match="invalid `method`"):
        statelearn.learn(ORDERS, method="unknown")


def test_command_gives_the_same_model_and_exit_codes():
    command = [sys.executable, "-m", "statelearn"]
    subprocess.run([*command, "learn", ORDERS, "-o", "orders.json"], check=True)
    assert Path("orders.json").read_text() == statelearn.learn(ORDERS).render("json")
    check_command = [*command, "check", "orders.json", "fixtures/orders-today.csv"]
    assert subprocess.run(check_command, check=False).returncode == 1


def test_lists_and_dicts_give_the_same_model():
    # More distinct objects than the converter caches, and equal values that are distinct objects.
    words = [[int(str(1000 + index)), "x", (index % 3,)] for index in range(400)] + [[], [1000]]
    labels = [index % 5 > 0 for index in range(len(words))]
    dicts = [{"events": word, "label": label} for word, label in zip(words, labels, strict=True)]
    expected = statelearn.learn(dicts, method="pta")
    for convert in (list, tuple, iter):
        pairs = list(zip(map(convert, words), labels, strict=True))
        model = statelearn.learn(pairs, method="pta")
        assert model.diff(expected).equivalent
        assert model.inputs == expected.inputs
    mixed = statelearn.learn([(["a"], False), {"events": ["b"]}, ["c"]], method="pta")
    assert [mixed.accepts([event]) for event in "abc"] == [False, True, True]
    assert statelearn.learn([[]]).accepts([])


def test_long_lists_keep_their_events_and_line_numbers():
    # The reader takes a table in slices of fewer rows.
    traces = [["open", "close"]] * 40_000 + [["close", "open"]]
    report = statelearn.learn(traces[:9]).check(traces)
    assert (report.failed, report.causes[0].traces[0].line) == (1, 40_001)
