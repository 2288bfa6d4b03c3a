"""Checks that AALpy reads each model's DOT as the machine that its JSON describes.

Usage, from the repository's root: load_in_aalpy.py STATELEARN
"""

import html
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from aalpy.utils import load_automaton_from_file

FIXTURES = ["fixtures/mail-server.dot", "fixtures/even.dot", "fixtures/version-1/model.json"]
SPECIAL_NAMES = [
    "GET /a",
    "a|b",
    "a->b",
    "{id}",
    'say "hi"',
    "C:\\new\\",
    "label=x",
    "__start0 -> s1",
    "doublecircle",
    "é日",
]


def build_model(kind: str) -> dict[str, Any]:
    """Returns a cycle whose inputs, outputs and state names are SPECIAL_NAMES."""
    states: list[dict[str, Any]] = []
    transitions: list[dict[str, Any]] = []
    for index, name in enumerate(SPECIAL_NAMES):
        states.append({"name": name, "ends": 1})
        if kind == "dfa":
            states[-1]["accepting"] = index == 1
        elif kind == "moore":
            states[-1]["output"] = name
        target = (index + 1) % len(SPECIAL_NAMES)
        output = {"output": name} if kind == "mealy" else {}
        transitions.append({"from": index, "input": name, "to": target, "count": 2, **output})
    return {
        "format": "statelearn-model",
        "version": 2,
        "kind": kind,
        "notes": ["long " * 9000],
        "inputs": SPECIAL_NAMES,
        "states": states,
        "transitions": transitions,
    }


def decode_name(name: object) -> str:
    """AALpy converts digits to integers, and keeps character entities."""
    return html.unescape(str(name))


def check_model(program: str, source: Path, directory: Path) -> None:
    dot_path, json_path = directory / "out.dot", directory / "out.json"
    command: list[str | Path] = [program, "show", source, "-o", dot_path, "-o", json_path]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["nop", "-p", dot_path], check=True)
    model = json.loads(json_path.read_text())
    kind = model["kind"]
    automaton = load_automaton_from_file(dot_path, kind)
    states = automaton.states
    assert states[0] is automaton.initial_state
    for state, expected_state in zip(states, model["states"], strict=True):
        assert kind != "dfa" or state.is_accepting == expected_state["accepting"]
        assert kind != "moore" or decode_name(state.output) == expected_state["output"]
    actual = {
        (index, decode_name(name)): (
            states.index(target),
            decode_name(state.output_fun[name]) if kind == "mealy" else None,
        )
        for index, state in enumerate(states)
        for name, target in state.transitions.items()
    }
    expected = {
        (edge["from"], edge["input"]): (edge["to"], edge.get("output"))
        for edge in model["transitions"]
    }
    assert actual == expected, f"{source}: AALpy read {actual}, expected {expected}"


def check_models(program: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        sources = [Path(fixture) for fixture in FIXTURES]
        for kind in ("dfa", "moore", "mealy"):
            sources.append(directory / f"{kind}.json")
            sources[-1].write_text(json.dumps(build_model(kind)))
        for source in sources:
            check_model(program, source, directory)


if __name__ == "__main__":
    check_models(sys.argv[1])
