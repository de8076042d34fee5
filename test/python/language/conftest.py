import pytest

import tilewright


@pytest.fixture(params=["ref", "cpu"])
def target(request):
    """Runs a test on the interpreter, and again on compiled code."""
    with tilewright.use_target(request.param):
        yield request.param
