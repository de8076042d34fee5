"""A quick run of the random kernels, and the machinery around them."""

import os
import runpy
from contextlib import closing

import pytest

from tilewright.fuzz import campaign
from tilewright.fuzz.__main__ import main
from tilewright.fuzz.case import Case, Failure
from tilewright.fuzz.draft import Recipe
from tilewright.fuzz.statements import write_kernel


def generate(seed):
    return write_kernel(Recipe.from_seed(seed)).finish()


@pytest.mark.parametrize(
    ("target", "seeds"),
    [
        ("cpu", range(120)),
        ("sim:sm_80", range(30)),
        ("sim:sm_90", range(30, 60)),
        ("sim:gfx942", range(60, 75)),
        ("sim:gfx1100", range(75, 90)),
    ],
)
def test_target_agrees_with_ref(target, seeds):
    for finding in campaign.run(seeds, target, jobs=2):
        assert finding is None, f"{finding.failure}\n{finding.case.script(target)}"


def test_a_wrong_result_is_noticed(monkeypatch):
    launch = Case._launch

    def spoil(self, kernel, target, arrays):
        launch(self, kernel, target, arrays)
        if target == "cpu":
            arrays[0][0] = not arrays[0][0]

    monkeypatch.setattr(Case, "_launch", spoil)
    assert generate(0).check("cpu").kind == "mismatch"


def test_a_kernel_too_large_for_its_target_is_counted_apart(monkeypatch, capsys):
    refusal = campaign.Finding(Recipe.from_seed(0), Failure("OutOfResources on sim", "no room"))
    monkeypatch.setattr(campaign, "run", lambda *_, **__: [refusal, None])
    monkeypatch.setattr("sys.argv", ["fuzz"])
    assert main() == 0
    assert "1 passed, 0 failed, 1 too large for the target" in capsys.readouterr().out


def test_shrinking_keeps_only_what_fails():
    def check(case):
        return Failure("scan", "") if "tl.cumsum" in case.source else None

    seed = next(s for s in range(999) if check(generate(s)) and generate(s).source.count("\n") > 80)
    shrunk = campaign.shrink(campaign.Finding(Recipe.from_seed(seed), Failure("scan", "")), check)
    assert check(shrunk.case) and shrunk.case.source.count("\n") < 30
    assert shrunk.case.grid == (1, 1)


def test_a_crash_is_a_failure_and_the_worker_recovers():
    crash = Case(f"import os\nassert os.getpid() != {os.getpid()}\nos._exit(3)\n", (1,), [], {})
    with closing(campaign.Worker("ref")) as worker:
        assert worker.check(crash).kind == "crash with status 3"
        assert worker.check(generate(1)) is None


def test_a_case_that_uses_up_its_time_is_a_timeout():
    spin = "import signal\nsignal.setitimer(signal.ITIMER_PROF, 0.01)\nwhile True: pass\n"
    with closing(campaign.Worker("ref")) as worker:
        assert worker.check(Case(spin, (1,), [], {})).kind == "timeout"


def test_a_script_repeats_its_check(tmp_path, capsys):
    (path := tmp_path / "script.py").write_text(generate(2).script("ref"))
    assert runpy.run_path(path)["case"] == generate(2)
    assert capsys.readouterr().out == "passed\n"
