"""Adapts the supported kinds of Python system to one pair of callbacks."""

from __future__ import annotations

from ._symbols import SymbolTable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable
    from typing import Any

    from typing_extensions import Self

    from ._results import Record


class Callbacks:
    """A system, whose attributes the extension module reads. It is a context manager."""

    # `None` for a function from a word to a bool, which is then `step`.
    reset: Callable[[], Any] | None
    step: Callable[[Any], Any]

    def __init__(self, system: Any, inputs: Iterable[Hashable], kind: str | None) -> None:
        self.input_names = SymbolTable()
        self.input_names.encode_word(inputs)
        self.input_values = self.input_names.values_by_name
        self.output_names = SymbolTable()
        self.kind = kind or "mealy"
        self._system = system
        self._is_query_open = False
        if hasattr(system, "step") and hasattr(system, "pre"):
            self.reset, self.step = self._reset_aalpy_system, system.step
        elif hasattr(system, "step") and hasattr(system, "reset"):
            self.reset, self.step = system.reset, system.step
        elif not callable(system):
            raise TypeError(
                "`system` must have `reset` and `step`, be an AALpy SUL, or be callable"
            )
        elif kind not in (None, "dfa"):
            raise ValueError(f"a function is a DFA, but `kind` is {kind!r}")
        else:
            self.reset, self.kind = None, "dfa"
            self.step = (lambda word: system("".join(word))) if isinstance(inputs, str) else system

    def _reset_aalpy_system(self) -> Any:
        self._close_query()
        self._system.pre()
        self._is_query_open = True
        # This is AALpy's convention for the output of the start state.
        return self._system.step(None) if self.kind in ("dfa", "moore") else None

    def _close_query(self) -> None:
        if self._is_query_open:
            self._is_query_open = False
            self._system.post()

    def recover_outputs(self, tests: Iterable[Record]) -> None:
        """Run the `tests` with an output of unknown value, since a journal stores only names."""
        known_names = self.output_names.values_by_name.keys()
        for test in tests:
            if self.reset is not None and not known_names >= set(test.outputs):
                start_output = self.reset()
                outputs = [self.step(self.input_values[name]) for name in test.inputs]
                self.output_names.encode_word([start_output] * (self.kind == "moore") + outputs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._close_query()
