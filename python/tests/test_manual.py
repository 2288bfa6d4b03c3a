import doctest
import re
from pathlib import Path

import pytest
import statelearn


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_examples_print_what_the_page_shows(page):
    text = (Path(__file__).parents[2] / page).read_text()
    source = "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    examples = doctest.DocTestParser().get_doctest(source, {}, page, page, 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert result.attempted > 0 and result.failed == 0


def test_package_docstring_example_runs():
    result = doctest.testmod(statelearn)
    assert result.attempted > 0 and result.failed == 0
