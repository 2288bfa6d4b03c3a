"""Passive and active learning."""

from __future__ import annotations

from . import _native
from ._arguments import convert_data, encode_json
from ._diagnostics import Listener
from ._model import Model
from ._results import parse_records
from ._symbols import SymbolTable
from ._systems import Callbacks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable

    from typing_extensions import Unpack

    from . import _types


def learn(
    data: _types.Data,
    *,
    progress: _types.Progress = None,
    **options: Unpack[_types.LearnOptions],
) -> Model:
    """Learn a model from recorded traces.

    Args:
        data: A path or a list of paths; a frame of pandas, Polars, DuckDB or PyArrow; or an
            iterable of traces. A trace is a sequence of hashable events, a pair of such a
            sequence and a bool, or a dict with `events` or with `inputs` and `outputs`.
        progress: Whether to print progress on standard error, or a function that receives it.
            By default it is printed in a terminal or a notebook.
        options: The options of `statelearn learn`, such as `trace_id`, `event` and `method`.

    Raises:
        Error: If `data` is malformed or contradictory.
    """
    inputs, outputs = SymbolTable(), SymbolTable()
    sources = convert_data(data, inputs, outputs)
    with Listener(progress) as listener:
        native, summary = _native.learn_model(sources, encode_json(options), listener)
    return Model(native, inputs, outputs, parse_records(summary))


def probe(
    system: _types.System,
    inputs: Iterable[Hashable] | None = None,
    *,
    kind: _types.Kind | None = None,
    reference: Model | None = None,
    examples: Iterable[Iterable[Hashable]] = (),
    progress: _types.Progress = None,
    **options: Unpack[_types.ProbeOptions],
) -> Model:
    """Learn a model by querying `system`, on the calling thread. The model is tested, not proved.

    An exception in `system` stops the run and propagates. With `journal=PATH`, the next call
    reuses the queries that were completed.

    Args:
        system: An object with `reset()` and `step(input)`, an AALpy SUL, or a function from a
            word to a bool. The word is a string if `inputs` is one, and otherwise a tuple. For a
            DFA or a Moore machine, `reset` returns the output of the start state.
        inputs: Hashable values. The default is the inputs of `reference`.
        kind: The default is `"dfa"` for a function, else the kind of `reference` or `"mealy"`.
        reference: A similar model, which guides the queries but is never assumed correct.
        examples: Words to test first.
        progress: As for `learn`.
        options: The options of `statelearn probe`, such as `method`, `budget` and `journal`.

    Raises:
        Error: If the system is not deterministic, and `kind` is not `"stochastic"`.
    """
    if reference is not None:
        inputs = reference.inputs if inputs is None else inputs
        kind = kind or reference.kind
    if inputs is None:
        raise TypeError("probe() needs `inputs` or `reference`")
    if kind == "stochastic" and reference is not None:
        raise TypeError("`reference` does not apply to a stochastic system")
    with Callbacks(system, inputs, kind) as callbacks, Listener(progress) as listener:
        words = [list(map(callbacks.input_names.find_name, word)) for word in examples]
        native, summary = _native.probe_system(
            callbacks,
            list(callbacks.input_values),
            None if reference is None else reference._native,
            encode_json({**options, "kind": callbacks.kind, "examples": words}),
            listener,
        )
        if options.get("journal") and callbacks.kind in ("mealy", "moore"):
            tests = _native.generate_suite(native, "{}", Listener())
            callbacks.recover_outputs(parse_records(tests))
    return Model(native, callbacks.input_names, callbacks.output_names, parse_records(summary))
