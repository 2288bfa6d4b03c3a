"""Results, whose keys are those of the command's `--json` summaries."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Record(dict[str, "Any"]):
    """A dict whose keys are also attributes."""

    __module__ = "statelearn"

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"no key {name!r}; the keys are {', '.join(self)}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


def parse_records(text: str) -> Any:
    """Parse JSON, with a `Record` for each object."""
    import json

    return json.loads(text, object_hook=Record)


class Report(Record):
    """A command's summary. It prints as the command's text, and is true if `passed` is."""

    __module__ = "statelearn"
    passed: bool
    """Whether the command would exit with status 0."""

    def __init__(self, summary: str, text: str, passed: bool) -> None:
        super().__init__(parse_records(summary))
        self._text = text
        self.passed = passed

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self._text.rstrip("\n")


class Scores(dict[str, list["Any"]]):
    """A dict of columns with a row for each trace, which pandas, Polars and PyArrow accept."""

    __module__ = "statelearn"
    summary: Report
    """The totals, and the `ranking` of the most deviant traces."""

    def __init__(self, rows: list[dict[str, Any]], summary: Report) -> None:
        keys = rows[0] if rows else ()
        super().__init__({key: [row[key] for row in rows] for key in keys})
        self.summary = summary

    def __repr__(self) -> str:
        return repr(self.summary)
