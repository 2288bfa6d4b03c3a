"""Measures the Python package beside the command, AALpy and pm4py, and prints a Markdown table.

Install a release wheel, pandas, PyArrow, AALpy and pm4py first. Each row is optional:

    python python_package.py --import-time --events 10000000 --xes bpic2012.xes.gz \\
        --strings 5000 --models a.dot b.dot
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import statelearn


def measure_call(function: Callable[[], Any]) -> tuple[float, Any]:
    start_time = time.perf_counter()
    result = function()
    return time.perf_counter() - start_time, result


def print_row(work: str, seconds: float, baseline: str, baseline_seconds: float) -> None:
    cells = [work, f"{seconds:.4f} s", f"{baseline}: {baseline_seconds:.4f} s"]
    print("|", " | ".join(cells), f"| {baseline_seconds / seconds:.1f} |", flush=True)


def read_memory_megabytes(key: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.split(f"{key}:")[1].split()[0]) * 1024 / 1e6


def measure_import() -> None:
    code = "import time; t = time.perf_counter(); import statelearn; print(time.perf_counter() - t)"
    times = sorted(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(9))
    print(f"| `import statelearn`, median of 9 | {times[4] * 1000:.1f} ms | | |", flush=True)


def measure_frame(event_count: int) -> None:
    """Uses interleaved traces of 10 events, each event one of two for its index."""
    import numpy as np
    import pandas as pd

    rows = np.arange(event_count)
    codes = rows // 100 % 10 * 2 + np.random.default_rng(0).integers(2, size=event_count)
    names = [f"activity {code}" for code in range(20)]
    frame = pd.DataFrame(
        {
            "case": rows // 1000 * 100 + rows % 100,
            "activity": pd.Categorical.from_codes(codes, names),
            "timestamp": pd.to_datetime(rows + 1_700_000_000, unit="s", utc=True),
        }
    )
    # This resets the peak resident set size.
    Path("/proc/self/clear_refs").write_text("5")
    initial_megabytes = read_memory_megabytes("VmRSS")
    seconds, _ = measure_call(lambda: statelearn.learn(frame, progress=False))
    megabytes = read_memory_megabytes("VmHWM") - initial_megabytes
    with tempfile.TemporaryDirectory() as directory:
        import pyarrow.csv

        path = f"{directory}/events.csv"
        options = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pyarrow.table(frame), path, options)
        command = [sys.executable, "-m", "statelearn", "learn", path, "--json"]
        command_seconds, _ = measure_call(lambda: subprocess.check_output(command))
    work = f"`learn` from {event_count:,} events, {megabytes:.0f} MB beyond the frame"
    print_row(work, seconds, "the command on CSV", command_seconds)


def measure_conformance(path: str) -> None:
    import pm4py

    frame = pm4py.read_xes(path)
    seconds, _ = measure_call(lambda: statelearn.learn(frame).check(frame))
    baseline_seconds, _ = measure_call(
        lambda: pm4py.conformance_log_skeleton(frame, pm4py.discover_log_skeleton(frame))
    )
    print_row(f"`learn` and `check`, {Path(path).name}", seconds, "pm4py", baseline_seconds)


def measure_probe(path: str) -> None:
    """Compares with AALpy's fastest learner and test count that give a correct model."""
    import aalpy
    from aalpy.learning_algs.deterministic.LSharp import run_Lsharp

    target = statelearn.load(path)
    system, inputs = aalpy.AutomatonSUL(target.to_aalpy()), target.inputs
    seconds, model = measure_call(lambda: statelearn.probe(system, inputs, progress=False))
    results = [(float("inf"), "no correct model")]
    for learner in (aalpy.run_KV, aalpy.run_Lstar, run_Lsharp):
        for walk_count in (25, 100, 400, 1600):
            random.seed(0)
            oracle = aalpy.RandomWMethodEqOracle(inputs, system, walks_per_state=walk_count)
            learn = partial(learner, inputs, system, oracle, "mealy", print_level=0)
            baseline_seconds, automaton = measure_call(learn)
            if statelearn.from_aalpy(automaton).diff(target).equivalent:
                results.append((baseline_seconds, f"{learner.__name__}, {walk_count} walks"))
                break
    verdict = "correct" if model.diff(target).equivalent else "incorrect"
    baseline_seconds, baseline = min(results)
    work = f"`probe`, {Path(path).stem}"
    print_row(f"{work}, default tests, {verdict}", seconds, baseline, baseline_seconds)
    # Like AALpy's test count, the budget grows by a factor of 4 until the model is correct.
    for budget in (1000 * 4**exponent for exponent in range(8)):
        probe = partial(statelearn.probe, system, inputs, budget=budget, progress=False)
        seconds, model = measure_call(probe)
        if model.diff(target).equivalent:
            print_row(f"{work}, budget {budget:,}, correct", seconds, baseline, baseline_seconds)
            break


def measure_state_merging(string_count: int) -> None:
    """Uses two samples: AALpy's RPNI is fastest if, as in the first, all short strings occur."""
    import aalpy
    from aalpy.learning_algs import run_EDSM

    random.seed(0)
    target = statelearn.from_aalpy(aalpy.generate_random_dfa(64, ["a", "b"], 32))
    lengths = range(1, 16)
    # The first call imports modules.
    statelearn.learn([["a"]], method="rpni")
    for distribution, weights in (("lengths", None), ("strings", [2**n for n in lengths])):
        word_lengths = random.choices(lengths, weights, k=string_count)
        words = {tuple(random.choices("ab", k=length)) for length in word_lengths}
        data = [(word, target.accepts(word)) for word in sorted(words)]
        for method, learner in (("rpni", aalpy.run_RPNI), ("edsm", run_EDSM)):
            seconds, _ = measure_call(partial(statelearn.learn, data, method=method))
            baseline_seconds, _ = measure_call(partial(learner, data, "dfa", print_info=False))
            work = f"{method.upper()}, {len(data):,} strings, uniform over {distribution}"
            print_row(work, seconds, "AALpy", baseline_seconds)


def run_benchmarks() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--import-time", action="store_true")
    parser.add_argument("--events", type=int, help="the row count of the generated frame")
    parser.add_argument("--xes", help="an event log, for the comparison with pm4py")
    parser.add_argument("--models", nargs="*", default=[], help="Mealy machines to probe")
    parser.add_argument("--strings", type=int, help="the sample size for RPNI and EDSM")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Work | statelearn | Baseline | Speed-up |\n|---|---|---|---|")
    if arguments.import_time:
        measure_import()
    if arguments.events:
        measure_frame(arguments.events)
    if arguments.xes:
        measure_conformance(arguments.xes)
    for path in arguments.models:
        measure_probe(path)
    if arguments.strings:
        measure_state_merging(arguments.strings)


if __name__ == "__main__":
    run_benchmarks()
