"""Conversion to and from AALpy's automata, through the JSON model format."""

from __future__ import annotations

from . import _native
from ._arguments import encode_json
from ._model import Model
from ._symbols import SymbolTable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._results import Record

# The names of AALpy's automaton class and state class for each kind.
CLASS_NAMES = {
    "dfa": ("Dfa", "DfaState"),
    "moore": ("MooreMachine", "MooreState"),
    "mealy": ("MealyMachine", "MealyState"),
    "stochastic": ("StochasticMealyMachine", "StochasticMealyState"),
}


def convert_to_aalpy(document: Record, inputs: SymbolTable, outputs: SymbolTable) -> Any:
    """Build the automaton for `document`, a parsed JSON model."""
    import aalpy

    kind = document.kind
    automaton_class, state_class = (getattr(aalpy, name) for name in CLASS_NAMES[kind])
    states = [state_class(state.name) for state in document.states]
    for state, record in zip(states, document.states, strict=True):
        if kind == "dfa":
            state.is_accepting = record.get("accepting", False)
        elif kind == "moore":
            [state.output] = outputs.decode_word([record.output])
    for transition in document.transitions:
        source, target = states[transition["from"]], states[transition.to]
        [input_value] = inputs.decode_word([transition.input])
        [output] = outputs.decode_word([transition.get("output")])
        if kind == "stochastic":
            source.transitions[input_value].append((target, output, transition.probability))
        else:
            source.transitions[input_value] = target
        if kind == "mealy":
            source.output_fun[input_value] = output
    if kind == "dfa":
        add_rejecting_sink(states, state_class("sink"), inputs.decode_word(document.inputs))
    return automaton_class(states[0], states)


def add_rejecting_sink(states: list[Any], sink: Any, inputs: list[Any]) -> None:
    """Complete a partial DFA, since AALpy raises `KeyError` on a missing transition."""
    if any(len(state.transitions) < len(inputs) for state in states):
        states.append(sink)
        for state in states:
            state.transitions = dict.fromkeys(inputs, sink) | state.transitions


def from_aalpy(automaton: Any) -> Model:
    """Convert an AALpy automaton. An MDP, a Markov chain or an ONFSM becomes stochastic."""
    import aalpy

    inputs, outputs = SymbolTable(), SymbolTable()
    if isinstance(automaton, aalpy.Mdp | aalpy.MarkovChain | aalpy.Onfsm):
        # Their DOT dialects define the conversion, in which inputs and outputs become strings.
        return Model(_native.parse_model(str(automaton), "stochastic"), inputs, outputs)
    kinds = (
        kind
        for kind, (class_name, _) in CLASS_NAMES.items()
        if isinstance(automaton, getattr(aalpy, class_name))
    )
    if (kind := next(kinds, None)) is None:
        raise TypeError(f"`automaton` has the unsupported type {type(automaton).__name__}")
    states = sorted(automaton.states, key=lambda state: state is not automaton.initial_state)
    indexes = {id(state): index for index, state in enumerate(states)}
    state_records, transitions = [], []
    for index, state in enumerate(states):
        record: dict[str, object] = {"name": f"s{index}"}
        if kind == "dfa":
            record["accepting"] = bool(state.is_accepting)
        elif kind == "moore":
            record["output"] = outputs[state.output]
        state_records.append(record)
        for input_value, entry in state.transitions.items():
            edge = {"from": index, "input": inputs[input_value]}
            if kind == "mealy":
                edge["output"] = outputs[state.output_fun[input_value]]
            if kind != "stochastic":
                transitions.append({**edge, "to": indexes[id(entry)]})
                continue
            for target, output, probability in entry:
                outcome = {"output": outputs[output], "probability": probability}
                transitions.append({**edge, **outcome, "to": indexes[id(target)]})
    document = {
        "format": "statelearn-model",
        "version": _native.FORMAT_VERSION,
        "kind": kind,
        "inputs": sorted(inputs.values()),
        "states": state_records,
        "transitions": transitions,
    }
    return Model(_native.parse_model(encode_json(document), None), inputs, outputs)
