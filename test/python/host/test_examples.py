"""The examples and the manual's code run. Each checks its own results."""

import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
EXAMPLES = [path for path in sorted(ROOT.glob("examples/*.py")) if path.stem != "many_ranks"]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_example(run_script, path):
    arguments = ["--size", "200"] if path.stem == "matmul" else []
    assert "agree" in run_script(path, *arguments).stdout


def test_ranks_compile_once_and_share_the_cores(run_script, tmp_path):
    # torchrun leaves a thread count alone if there is one, however many ranks will obey it.
    variables = {"TILEWRIGHT_CACHE_DIR": tmp_path, "OMP_NUM_THREADS": os.cpu_count()}
    output = run_script(ROOT / "examples/many_ranks.py", **variables).stdout
    assert sorted(re.findall(r"compiling for a block of (\d+)", output)) == ["1024", "256", "4096"]
    first, second = re.findall(r"the sums agree; block (\d+), threads (\d+)", output)
    assert first == second and 2 * int(first[1]) <= max(os.cpu_count(), 2)


@pytest.mark.parametrize("page", ["tutorial.md", "python.md", "profiler.md"])
def test_code_in_the_manual(run_script, page):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)
    assert any("assert" in block for block in blocks)
    run_script("\n".join(blocks))
