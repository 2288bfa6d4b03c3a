"""Infer state machines from traces, or by querying a system.

>>> import statelearn
>>> model = statelearn.probe(lambda word: word.count("a") % 2 == 0, inputs="ab")
>>> model.state_count, model.accepts("aba")
(2, True)

Keyword arguments are the options of the `statelearn` command, with underscores.
"""

from . import _native
from ._aalpy import from_aalpy
from ._diagnostics import Error, StatelearnWarning
from ._learning import learn, probe
from ._model import Model, load
from ._results import Record, Report, Scores

__all__ = [
    "Error",
    "Model",
    "Record",
    "Report",
    "Scores",
    "StatelearnWarning",
    "from_aalpy",
    "learn",
    "load",
    "probe",
]
__version__: str = _native.VERSION
