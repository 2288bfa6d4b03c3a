"""The mapping between Python values and the string names that models store."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable
    from typing import Any


class SymbolTable(dict["Hashable", str]):
    """The name of each value. Looking up a new value assigns it a name that no other has."""

    def __init__(self, names: Iterable[tuple[Hashable, str]] = ()) -> None:
        super().__init__(names)
        self.values_by_name: dict[str, Any] = {name: value for value, name in self.items()}

    def __missing__(self, value: Hashable) -> str:
        name = self[value] = self.find_name(value)
        self.values_by_name[name] = value
        return name

    def find_name(self, value: Hashable) -> str:
        """Return the name that `value` has or would be assigned, without assigning it."""
        name = self.get(value)
        if name is None:
            name = format_value(value)
            while name in self.values_by_name:
                name += f" ({type(value).__name__})"
        return name

    def encode_word(self, word: Iterable[Hashable]) -> list[str]:
        """Return the names of the values in `word`, and assign the missing ones."""
        return list(map(self.__getitem__, word))

    def decode_word(self, names: Iterable[str]) -> list[Any]:
        """Return the values of `names`. A name without a value stands for itself."""
        return [self.values_by_name.get(name, name) for name in names]

    def copy_table(self) -> SymbolTable:
        return SymbolTable(self.items())


def format_value(value: Hashable) -> str:
    """Return `str(value)`, with the items of a set sorted, since their order varies by process."""
    if isinstance(value, frozenset):
        return "{" + ", ".join(sorted(map(repr, value))) + "}"
    return str(value)
