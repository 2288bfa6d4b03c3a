"""Run one AALpy or pm4py task and print one JSON object: python_driver.py TASK FILE...

Tasks that report `seconds` are timed here, in CPU time. The others are timed from outside, as a
whole process. Each task imports its own peer, so that its time excludes the other's import.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

Report = dict[str, float]
Walk = list[tuple[str, str]]


def time_task(task: Callable[[], int]) -> Report:
    start = time.process_time()
    state_count = task()
    return {"states": state_count, "seconds": time.process_time() - start}


def read_lines(path: str) -> list[list[str]]:
    return [line.split() for line in Path(path).read_text().splitlines()]


def read_walks(path: str) -> list[Walk]:
    """Read one walk per line of `path`: alternating inputs and outputs, separated by tabs."""
    rows = (line.split("\t") for line in Path(path).read_text().splitlines())
    return [list(zip(row[::2], row[1::2], strict=True)) for row in rows]


def read_model(path: str, kind: str = "mealy") -> Any:
    from aalpy.utils import load_automaton_from_file

    return load_automaton_from_file(path, kind)


def learn_dfa(method: str, path: str) -> Report:
    from aalpy import run_RPNI
    from aalpy.learning_algs.general_passive.GsmAlgorithms import run_EDSM

    sample = [(tuple(row[2:]), row[0] == "1") for row in read_lines(path)[1:]]
    learn = run_RPNI if method == "rpni" else run_EDSM
    return {"states": learn(sample, "dfa", print_info=False).size}


def learn_k_tails(path: str) -> Report:
    """AALpy's k-tails compares outputs only, so a state's output is the event that led to it."""
    from aalpy.learning_algs.general_passive.GsmAlgorithms import run_k_tails

    traces = [["start", *(("step", event) for event in row)] for row in read_lines(path)]
    return {"states": run_k_tails(traces, "moore", k=2, print_info=False).size}


def learn_alergia(path: str) -> Report:
    from aalpy import run_Alergia

    return {"states": run_Alergia([["start", *row] for row in read_lines(path)], "mc").size}


def predicts_walk(machine: Any, walk: Walk) -> bool:
    state = machine.initial_state
    for symbol, output in walk:
        if state.output_fun.get(symbol) != output:
            return False
        state = state.transitions[symbol]
    return True


def learn_mealy(path: str, test_path: str) -> Report:
    from aalpy import run_GSM

    machine = run_GSM(read_walks(path), output_behavior="mealy", data_format="io_traces")
    test_walks = read_walks(test_path)
    correct_count = sum(predicts_walk(machine, walk) for walk in test_walks)
    return {"states": machine.size, "accuracy": correct_count / len(test_walks)}


def time_active_learning(method: str, kind: str, path: str) -> Report:
    import aalpy
    from aalpy.learning_algs.deterministic.LSharp import run_Lsharp

    learn = {
        "lstar": partial(aalpy.run_Lstar, cex_processing=None),
        "lstar-rs": aalpy.run_Lstar,
        "kv": aalpy.run_KV,
        "lsharp": run_Lsharp,
    }[method]
    target = read_model(path, kind)
    inputs = target.get_input_alphabet()
    system = aalpy.AutomatonSUL(target)
    oracle = aalpy.PerfectKnowledgeEqOracle(inputs, system, target)
    return time_task(lambda: learn(inputs, system, oracle, kind, print_level=0).size)


def time_loading(path: str) -> Report:
    import aalpy  # noqa: F401 (keeps the import out of the timing)

    return time_task(lambda: read_model(path).size)


def time_minimization(path: str) -> Report:
    machine = read_model(path)
    return time_task(lambda: machine.minimize() or machine.size)


def time_equivalence_check(left_path: str, right_path: str) -> Report:
    from aalpy.utils import bisimilar

    left, right = read_model(left_path), read_model(right_path)
    return time_task(lambda: left.size if bisimilar(left, right) else 0)


def time_xes_reading(path: str) -> Report:
    import pm4py

    start = time.process_time()
    pm4py.read_xes(path, show_progress_bar=False)
    return {"seconds": time.process_time() - start}


TASKS: dict[str, Callable[..., Report]] = {
    **{method: partial(learn_dfa, method) for method in ("rpni", "edsm")},
    **{
        method: partial(time_active_learning, method)
        for method in ("lstar", "lstar-rs", "kv", "lsharp")
    },
    "k-tails": learn_k_tails,
    "alergia": learn_alergia,
    "mealy-rpni": learn_mealy,
    "load": time_loading,
    "minimize": time_minimization,
    "equivalence": time_equivalence_check,
    "read-xes": time_xes_reading,
}

if __name__ == "__main__":
    print(json.dumps(TASKS[sys.argv[1]](*sys.argv[2:])))
