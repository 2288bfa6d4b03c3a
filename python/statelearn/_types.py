"""Types for annotations. Only type checkers import this, since `typing` is slow to import."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import timedelta
from os import PathLike
from typing import Any, Literal, Protocol, TypeAlias, TypedDict


class ArrowTable(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class ResettableSystem(Protocol):
    def reset(self) -> Any: ...
    def step(self, value: Any, /) -> Hashable: ...


class AalpySystem(Protocol):
    def pre(self) -> Any: ...
    def post(self) -> Any: ...
    def step(self, value: Any, /) -> Hashable: ...


Path: TypeAlias = str | PathLike[str]
Paths: TypeAlias = Path | Sequence[Path]
Data: TypeAlias = Path | ArrowTable | Iterable[Any]
System: TypeAlias = ResettableSystem | AalpySystem | Callable[[Any], object]
Kind: TypeAlias = Literal["dfa", "moore", "mealy", "stochastic"]
Duration: TypeAlias = float | str | timedelta
Progress: TypeAlias = bool | Callable[[str], object] | None


class ReadingOptions(TypedDict, total=False):
    format: str
    trace_id: str
    event: str | Sequence[str]
    time: str
    label: str
    count: str
    trace_per_file: bool
    keep_order: bool
    session_gap: Duration
    date_order: Literal["day-first", "month-first", "year-first"]
    templates: Path
    encoding: str
    threads: int


class LearnOptions(ReadingOptions, total=False):
    kind: Kind
    method: str
    k: int
    score: Literal["labels", "states"]
    alpha: float
    noise: bool
    time_limit: Duration
    max_false_alarms: float
    no_minimize: bool
    seed: int


class CheckOptions(ReadingOptions, total=False):
    output: Paths
    all: bool
    examples: int
    allow_unfinished: bool
    allow_partial: bool
    allow_unmatched: bool
    max_failures: int | str
    timing: bool


class ScoreOptions(ReadingOptions, total=False):
    output: Paths
    top: int
    allow_unmatched: bool


class PropertyOptions(TypedDict, total=False):
    properties: Paths
    pattern: Paths
    output_separator: str
    empty_output: str


class VerifyOptions(PropertyOptions, total=False):
    steps: int
    output: Paths
    all: bool


class DiffOptions(TypedDict, total=False):
    output: Paths
    all: bool
    shared_inputs: bool


class GenerateOptions(TypedDict, total=False):
    extra_states: int
    random: int
    accepted_only: bool
    seed: int


class ProbeOptions(PropertyOptions, total=False):
    method: Literal["auto", "lstar", "lstar-rs", "kv", "lsharp", "classes"]
    tester: Literal["guided", "random-wp", "wp", "w"]
    extra_states: int
    budget: int
    max_length: int
    max_states: int
    time_limit: Duration
    journal: Path
    property: str | Sequence[str]
    seed: int
