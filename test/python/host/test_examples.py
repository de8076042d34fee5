"""The examples and the manual's code run. Each checks its own results."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example(run_script, path):
    arguments = ["--size", "200"] if path.stem == "matmul" else []
    assert "agree" in run_script(path, *arguments).stdout


@pytest.mark.parametrize("page", ["tutorial.md", "python.md", "profiler.md"])
def test_code_in_the_manual(run_script, page):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)
    assert any("assert" in block for block in blocks)
    run_script("\n".join(blocks))
