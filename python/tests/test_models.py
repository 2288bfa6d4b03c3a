import pickle
import random
from pathlib import Path

import aalpy
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statelearn

TODAY = "fixtures/orders-today.csv"


def test_check_reports_causes_and_writes_a_page():
    model = statelearn.learn("fixtures/orders.csv")
    report = model.check(pd.read_csv(TODAY), output="report.html")
    assert not report and report.failed == model.check(TODAY).failed > 0
    assert sum(cause.count for cause in report.causes) == report.failed
    assert f"{report.failed} of {report.traces} traces failed" in str(report)
    assert "<svg" in Path("report.html").read_text()
    assert model.check(TODAY, max_failures="100%").passed
    assert pickle.loads(pickle.dumps(report)) == report


@pytest.mark.parametrize("create_table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_scores_convert_to_a_table(create_table):
    model = statelearn.learn("fixtures/orders.csv")
    scores = model.score(TODAY)
    assert len(create_table(scores)) == scores.summary.traces
    assert sum(deviation > 0 for deviation in scores["deviation"]) == model.check(TODAY).failed


def test_verify_and_diff_return_witnesses():
    correct = statelearn.load("fixtures/mail-server.dot")
    faulty = statelearn.load("fixtures/mail-server-faulty.dot")
    formula = 'G(output ~ "^354" -> O(input == "RCPT"))'
    assert correct.verify(formula).passed
    assert faulty.verify(formula).results[0].witness.inputs == ["HELO", "MAIL", "DATA"]
    witness = correct.diff(faulty).witness
    assert correct.run(witness) != faulty.run(witness)
    assert correct.accepts(witness, correct.run(witness))
    assert not correct.accepts(witness, faulty.run(witness))
    with pytest.raises(statelearn.Error, match="'unknown' at index 1"):
        correct.run(["HELO", "unknown"])


def test_save_and_pickle_keep_the_model():
    model = statelearn.learn("fixtures/orders.csv")
    model.save(Path("orders.dot"))
    for copy in (statelearn.load("orders.dot"), pickle.loads(pickle.dumps(model))):
        assert copy.render("json") == model.render("json")
    assert "<svg" in model._repr_svg_()


@pytest.mark.parametrize("kind", ["dfa", "moore", "mealy"])
def test_aalpy_conversion_preserves_behaviour(kind):
    random.seed(0)
    automaton = aalpy.generate_random_deterministic_automata(kind, 8, 3, 2)
    model = statelearn.from_aalpy(automaton)
    assert model.kind == kind and aalpy.bisimilar(model.to_aalpy(), automaton)
    for test in model.generate():
        assert model.check([test]) or not test.label
    word = model.inputs * 3
    outputs = automaton.execute_sequence(automaton.initial_state, word)
    assert model.run(word) == outputs
    assert kind == "dfa" or model.accepts(word, outputs)


def test_stochastic_model_supports_every_operation():
    random.seed(0)
    automaton = aalpy.generate_random_mdp(num_states=4, input_size=2, output_size=4)
    model = statelearn.from_aalpy(automaton)
    assert model.kind == "stochastic"
    assert model.diff(statelearn.from_aalpy(model.to_aalpy())).equivalent
    word = model.inputs * 5
    assert model.accepts(word, model.run(word, seed=1))
    assert not model.accepts(word, ["unknown"] * len(word))
    tests = model.generate(random=20)
    assert model.check(tests).passed and set(model.score(tests)["deviation"]) == {0}
    result = model.verify(f'G(input != "{word[0]}")', steps=1).results[0]
    assert result.max_probability == pytest.approx(1)
