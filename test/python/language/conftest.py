import os

import pytest

import tilewright

TARGETS = os.environ.get("TILEWRIGHT_TEST_TARGETS", "ref,cpu,sim:sm_90").split(",")


@pytest.fixture(params=TARGETS)
def target(request):
    """Runs a test on the interpreter, and again on compiled code."""
    with tilewright.use_target(request.param):
        yield request.param
