import os
import pickle
import random
import re
import signal
import threading

import aalpy
import pytest
import statelearn


class Buffer:
    """A buffer of two items, whose outputs have several types."""

    def __init__(self, max_step_count=None):
        self.max_step_count = max_step_count
        self.step_count = 0
        self.thread_ids = set()

    def reset(self):
        self.size = 0

    def step(self, change):
        self.thread_ids.add(threading.get_ident())
        if self.step_count == self.max_step_count:
            raise ConnectionError("disconnected")
        self.step_count += 1
        if not 0 <= self.size + change <= 2:
            return None
        self.size += change
        return [("empty", 0), 1, "1"][self.size]


def test_outputs_keep_their_values_and_types():
    system = Buffer()
    model = statelearn.probe(system, inputs=[1, -1])
    assert (model.kind, model.state_count, model.summary.verdict) == ("mealy", 3, "tested")
    for copy in (model, pickle.loads(pickle.dumps(model))):
        assert copy.run([1, 1, 1, -1, -1]) == [1, "1", None, 1, ("empty", 0)]
    assert system.thread_ids == {threading.get_ident()}


def test_function_receives_a_string_or_a_tuple():
    model = statelearn.probe(re.compile("(ab)+").fullmatch, inputs="ab")
    assert model.accepts("abab") and not model.accepts("aba")
    assert re.fullmatch(model.to_regex(), "ababab")
    model = statelearn.probe(lambda word: sum(word) % 3 == 0, inputs=[1, 2], method="kv")
    assert model.run([1, 2, 2]) == [False, True, False]


@pytest.mark.parametrize("kind", ["dfa", "moore", "mealy"])
def test_aalpy_system_is_learned_with_paired_pre_and_post(kind):
    class PairingSystem(aalpy.AutomatonSUL):
        is_open = False

        def pre(self):
            assert not self.is_open
            self.is_open = True
            super().pre()

        def post(self):
            assert self.is_open
            self.is_open = False

    random.seed(0)
    automaton = aalpy.generate_random_deterministic_automata(kind, 6, 2, 2)
    system = PairingSystem(automaton)
    model = statelearn.probe(system, automaton.get_input_alphabet(), kind=kind)
    assert aalpy.bisimilar(model.to_aalpy(), automaton) and not system.is_open


def test_callback_exception_propagates_and_the_journal_resumes():
    with pytest.raises(ConnectionError) as caught:
        statelearn.probe(Buffer(max_step_count=60), [1, -1], journal="buffer.journal")
    assert caught.traceback[-1].name == "step"
    with pytest.warns(statelearn.StatelearnWarning, match="resuming"):
        model = statelearn.probe(Buffer(), [1, -1], journal="buffer.journal")
    assert model.summary.journalled_cost > 0
    assert sorted(map(repr, model.outputs)) == ["'1'", "('empty', 0)", "1", "None"]
    assert statelearn.learn("buffer.journal").state_count == 3


def test_exhausted_budget_warns():
    with pytest.warns(statelearn.StatelearnWarning):
        assert not statelearn.probe(Buffer(), [1, -1], budget=5).summary.finished


def test_stochastic_system_is_learned_by_queries_and_from_traces():
    class Coin:
        generator = random.Random(0)

        def reset(self):
            pass

        def step(self, _):
            return self.generator.random() < 0.8

    model = statelearn.probe(Coin(), ["flip"], kind="stochastic", budget=20_000)
    traces = [
        {"inputs": ["flip"] * 5, "outputs": model.run(["flip"] * 5, seed=seed)}
        for seed in range(999)
    ]
    for learned in (model, statelearn.learn(traces, kind="stochastic")):
        assert (learned.kind, learned.state_count) == ("stochastic", 1)
        outcomes = learned.to_aalpy().initial_state.transitions["flip"]
        probabilities = {output: probability for _, output, probability in outcomes}
        assert probabilities[True] == pytest.approx(0.8, abs=0.05)


def test_sigint_interrupts_a_search_that_reports_progress():
    # A process that a shell starts in the background inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    generator = random.Random(0)
    words = {tuple(generator.choices("ab", k=20)) for _ in range(300)}
    traces = [(word, generator.random() < 0.5) for word in sorted(words)]
    with pytest.raises(KeyboardInterrupt):
        statelearn.learn(
            traces, time_limit=60, progress=lambda _: os.kill(os.getpid(), signal.SIGINT)
        )
