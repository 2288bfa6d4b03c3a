"""Models of every kind."""

from __future__ import annotations

import os

from . import _native
from ._arguments import convert_data, encode_json, require_path
from ._diagnostics import Error, Listener
from ._results import Record, Report, Scores, parse_records
from ._symbols import SymbolTable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable, Sequence
    from typing import Any

    from typing_extensions import Unpack

    from . import _types


class Model:
    """An immutable DFA, Moore, Mealy or stochastic machine, from `learn`, `probe` or `load`."""

    __module__ = "statelearn"
    summary: Record | None
    """The result of the run that learned the model, such as its `verdict`. `None` after `load`."""

    def __init__(
        self,
        native: _native.NativeModel,
        inputs: SymbolTable,
        outputs: SymbolTable,
        summary: Record | None = None,
    ) -> None:
        self._native = native
        self._inputs = inputs
        self._outputs = outputs
        self._description: Record = parse_records(native.build_summary())
        self.summary = summary

    @property
    def kind(self) -> _types.Kind:
        """The kind of machine."""
        kind: _types.Kind = self._description.kind
        return kind

    @property
    def state_count(self) -> int:
        """The number of states."""
        return int(self._description.states)

    @property
    def transition_count(self) -> int:
        """The number of transitions."""
        return int(self._description.transitions)

    @property
    def inputs(self) -> list[Any]:
        """The inputs, or the events of a DFA, sorted by name."""
        return self._inputs.decode_word(self._description.inputs)

    @property
    def outputs(self) -> list[Any]:
        """The outputs, sorted by name. A DFA has none."""
        return self._outputs.decode_word(self._description.get("outputs", ()))

    @property
    def notes(self) -> list[str]:
        """The learner's notes, such as the estimated accuracy."""
        return list(self._description.notes)

    def accepts(self, word: Iterable[Hashable], outputs: Iterable[Hashable] | None = None) -> bool:
        """Whether a DFA and its rules accept `word`, or another kind can give `outputs` for it.

        A Moore machine's `outputs` may start with the start state's.
        """
        if (outputs is None) != (self.kind == "dfa"):
            raise TypeError("`outputs` must be omitted for a DFA, and given for any other kind")
        input_names = list(map(self._inputs.find_name, word))
        output_names = [] if outputs is None else list(map(self._outputs.find_name, outputs))
        if self.kind == "moore" and len(output_names) == len(input_names):
            output_names.insert(0, self._native.get_start_output() or "")
        if outputs is not None and len(output_names) != len(input_names) + (self.kind == "moore"):
            raise ValueError("`outputs` must have one item for each input in `word`")
        return self._native.accepts_trace(input_names, output_names)

    def run(self, word: Iterable[Hashable], *, seed: int = 0) -> list[Any]:
        """Return the output for each input in `word`. A stochastic machine samples with `seed`.

        A DFA's output is whether its state accepts, regardless of rules. For the other kinds, an
        input without a transition raises `Error`.
        """
        names = list(map(self._inputs.find_name, word))
        outputs = self._native.run_word(names, seed)
        if self.kind == "dfa":
            return [name == "1" for name in outputs] + [False] * (len(names) - len(outputs))
        if (index := len(outputs)) < len(names):
            raise Error(f"the model has no transition for {names[index]!r} at index {index}")
        return self._outputs.decode_word(outputs)

    def check(
        self,
        data: _types.Data,
        *,
        progress: _types.Progress = None,
        **options: Unpack[_types.CheckOptions],
    ) -> Report:
        """Report the traces in `data` that violate the model, as `failed` and `causes`.

        `data` and `progress` are as for `learn`. The model's reading options are the defaults.
        """
        sources = convert_data(data, self._inputs.copy_table(), self._outputs.copy_table())
        with Listener(progress) as listener:
            result = _native.check_traces(self._native, sources, encode_json(options), listener)
        return Report(*result)

    def score(
        self,
        data: _types.Data,
        *,
        progress: _types.Progress = None,
        **options: Unpack[_types.ScoreOptions],
    ) -> Scores:
        """Return the `deviation`, `repair` and `log_probability` of each trace in `data`."""
        import json

        sources = convert_data(data, self._inputs.copy_table(), self._outputs.copy_table())
        with Listener(progress) as listener:
            rows, result = _native.score_traces(
                self._native, sources, encode_json(options), listener
            )
        return Scores(json.loads(rows), Report(*result))

    def verify(
        self, property: str | Sequence[str] = (), **options: Unpack[_types.VerifyOptions]
    ) -> Report:
        """Check temporal formulas or bug patterns. Each of `results` has `holds` and `witness`."""
        encoded_options = encode_json({"property": property, **options})
        with Listener() as listener:
            report = Report(*_native.verify_properties(self._native, encoded_options, listener))
        for result in report.results:
            if result.witness:
                self._decode_trace(result.witness)
        return report

    def diff(self, other: Model, **options: Unpack[_types.DiffOptions]) -> Report:
        """Report whether `other` is `equivalent`, with a shortest `witness` if it is not."""
        with Listener() as listener:
            report = Report(
                *_native.diff_models(self._native, other._native, encode_json(options), listener)
            )
        if report.get("witness"):
            report["witness"] = self._inputs.decode_word(report.witness)
        return report

    def generate(self, **options: Unpack[_types.GenerateOptions]) -> list[Record]:
        """Return a test suite, by default a transition cover.

        Each test has `events` and `label` for a DFA, and otherwise `inputs` and `outputs`.
        """
        with Listener() as listener:
            suite = _native.generate_suite(self._native, encode_json(options), listener)
        return [self._decode_trace(trace) for trace in parse_records(suite)]

    def minimize(self) -> Model:
        """Return the model with equivalent states merged, and without counts or durations."""
        return Model(self._native.minimize_model(), self._inputs, self._outputs)

    def save(self, path: _types.Path, *, all: bool = False) -> None:
        """Write a .json, .dot, .svg, .html, .mmd or .prism file. `all` draws every transition.

        Files store the names of inputs and outputs. Pickle the model to keep the Python values.
        """
        self._native.save_file(os.fspath(path), all)

    def render(self, format: str, *, all: bool = False) -> str:
        """Return the text that `save` writes for the extension `format`, such as `"dot"`."""
        return self._native.render_text(format, all)

    def to_regex(self, separator: str = "") -> str:
        """Return a regular expression for a DFA's traces, with `separator` between events."""
        return self._native.build_regex(separator)

    def to_aalpy(self) -> Any:
        """Return an AALpy automaton of the same kind. It has no rules, counts or durations."""
        from ._aalpy import convert_to_aalpy

        return convert_to_aalpy(parse_records(self.render("json")), self._inputs, self._outputs)

    def _decode_trace(self, trace: Record) -> Record:
        tables = {"events": self._inputs, "inputs": self._inputs, "outputs": self._outputs}
        for key in tables.keys() & trace.keys():
            if key == "outputs" and self.kind == "dfa":
                continue
            trace[key] = tables[key].decode_word(trace[key])
        return trace

    def __reduce__(self) -> tuple[object, ...]:
        tables = list(self._inputs.items()), list(self._outputs.items())
        return restore_model, (self.render("json"), *tables, self.summary)

    def __repr__(self) -> str:
        return f"<statelearn.Model: {self._native.format_headline()}>"

    def __str__(self) -> str:
        return self._native.format_description().rstrip("\n")

    def _repr_svg_(self) -> str | None:
        try:
            return self.render("svg")
        except Error:
            # A notebook then displays the text, as it does for a model that is too large to draw.
            return None


def restore_model(
    text: str,
    inputs: list[tuple[Hashable, str]],
    outputs: list[tuple[Hashable, str]],
    summary: Record | None,
) -> Model:
    """Unpickle a model. Stored pickles refer to this function by name."""
    native = _native.parse_model(text, None)
    return Model(native, SymbolTable(inputs), SymbolTable(outputs), summary)


def load(path: _types.Path, *, kind: _types.Kind | None = None) -> Model:
    """Read a .json or .dot model. `kind` overrides what the labels of a DOT file suggest."""
    return Model(_native.load_model(require_path(path), kind), SymbolTable(), SymbolTable())
