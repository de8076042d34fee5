import pytest
import triton
import triton.profiler as proton


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Profiles land in the test's own folder, and none outlives it."""
    monkeypatch.chdir(tmp_path)
    with triton.use_target("cpu"):
        yield
    proton.finalize()
