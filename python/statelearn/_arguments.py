"""Converts data and keyword arguments to the forms that the extension module takes."""

from __future__ import annotations

import os
import sys

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from ._symbols import SymbolTable
    from ._types import Path


def encode_json(value: object) -> str:
    import json

    return json.dumps(value, default=convert_for_json, allow_nan=False)


def convert_for_json(value: Any) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "total_seconds"):
        return value.total_seconds()
    # NumPy's scalars and arrays.
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"an argument has the unsupported type {type(value).__name__}")


def require_path(path: Path) -> str:
    """Return `path` as a string, or raise `FileNotFoundError`."""
    os.stat(path)
    return os.fspath(path)


def convert_data(data: Any, inputs: SymbolTable, outputs: SymbolTable) -> list[tuple[str, object]]:
    """Return the name and the content of each source. Values in lists are added to the tables."""
    if isinstance(data, str | os.PathLike):
        return [("", require_path(data))]
    # A series is a sequence of traces, although it also exports a stream.
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "to_list"):
        data = data.to_list()
    if hasattr(data, "__arrow_c_stream__"):
        return [convert_frame(data)]
    if isinstance(data, dict | bytes) or hasattr(data, "collect"):
        raise TypeError(
            f"`data` has the unsupported type {type(data).__name__}; "
            "pass a path, a materialised frame or a list of traces"
        )
    items = list(data)
    if not items:
        raise ValueError("`data` contains no traces")
    if all(isinstance(item, str | os.PathLike) for item in items):
        return [("", require_path(item)) for item in items]
    if all(map(is_ambiguous_pair, items)):
        raise ValueError(
            "each item of `data` may be a word with its output or a trace of two events; "
            "pass (word, bool) pairs, or dicts with `events` or with `inputs` and `outputs`"
        )
    if table := _native.build_trace_table(items, inputs):
        return [("traces", table)]
    # One object on each line, so that the line number of a trace is its index plus one.
    import json

    encoder = json.JSONEncoder(default=convert_for_json, check_circular=False)
    lines = [encoder.encode(convert_trace(item, inputs, outputs)) for item in items]
    return [("traces.jsonl", "\n".join(lines).encode())]


def convert_frame(frame: Any) -> tuple[str, object]:
    try:
        return "frame", frame.__arrow_c_stream__()
    except (ImportError, TypeError, ValueError):
        # pandas exports a stream only if PyArrow is installed and no column has mixed types.
        pandas = sys.modules.get("pandas")
        if pandas is None or not isinstance(frame, pandas.DataFrame):
            raise
    return "frame.csv", frame.to_csv(index=any(frame.index.names)).encode()


def convert_trace(item: Any, inputs: SymbolTable, outputs: SymbolTable) -> Mapping[str, object]:
    """Return the JSON Lines object for a sequence of events, a labelled pair or a dict."""
    if isinstance(item, dict):
        tables = {"events": inputs, "inputs": inputs, "outputs": outputs}
        return {
            key: tables[key].encode_word(value) if key in tables else value
            for key, value in item.items()
        }
    word, label = _native.split_label(item)
    return {"events": inputs.encode_word(word), "label": label is not False}


def is_ambiguous_pair(item: object) -> bool:
    """Whether `item` resembles a word with a label that is not a bool, such as `("ab", 1)`."""
    if not isinstance(item, tuple) or len(item) != 2 or _native.split_label(item)[1] is not None:
        return False
    word, label = item
    if isinstance(word, str):
        return isinstance(label, int) and label in (0, 1)
    return isinstance(word, list | tuple) and not isinstance(label, list | tuple)
