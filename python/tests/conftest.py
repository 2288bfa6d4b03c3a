import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Run each test in a temporary directory that has a copy of `fixtures`."""
    shutil.copytree(Path(__file__).parents[2] / "fixtures", tmp_path / "fixtures")
    monkeypatch.chdir(tmp_path)
