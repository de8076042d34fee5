"""Where a kernel's text comes from, and what it may read outside itself."""

import importlib.util
import linecache
import math
import types

import numpy as np
import pytest

import tilewright
import tilewright.language as tl

HEADER = "import tilewright\nimport tilewright.language as tl\n"
PLAIN = HEADER + "@tilewright.jit\ndef kernel(out):\n    size = 7\n    tl.store(out, size)\n"


def result_of(kernel, *args):
    kernel[(1,)](out := np.zeros(1, np.int32), *args)
    return out.item()


def load(path, data):
    path.write_bytes(data)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def run_cell(scope, text):
    """Runs text as a notebook does: known to linecache, but in no file."""
    name = f"<cell {len(linecache.cache)}>"
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    exec(compile(text, name, "exec"), scope)


AWKWARD = '''
if True:
\t@tilewright.jit(
\t\t# def decoy():
\t\tdebug=False,
\t)
\tdef kernel(out):
\t\t"""Text
at the margin."""
# So is this.
\t\ttl.store(out,
7)
'''


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace("    ", "\t").encode(),
        PLAIN.rstrip().encode(),
        (PLAIN.replace("size", "größe").replace("kernel", "核") + "kernel = 核").encode(),
        ("# coding: latin-1\n" + PLAIN.replace("size", "größe")).encode("latin-1"),
        (HEADER + AWKWARD).encode(),
    ],
    ids=["crlf", "bom", "tabs", "unterminated", "unicode", "latin-1", "awkward"],
)
def test_source_in_any_form(tmp_path, data):
    kernel = load(tmp_path / "módulo.py", data).kernel
    assert kernel.src.startswith("def ")
    assert result_of(kernel) == 7


def test_source_is_that_of_the_import(tmp_path):
    module = load(tmp_path / "edited.py", PLAIN.encode())
    (tmp_path / "edited.py").write_text("\n\n" + PLAIN.replace("7", "8"))
    assert result_of(module.kernel) == 7


def test_function_without_source_is_refused():
    with pytest.raises(ValueError, match="cannot find the source of 'kernel'"):
        exec(PLAIN, {})
    with pytest.raises(ValueError, match="defined with `def`"):
        tilewright.jit(lambda out: None)
    with pytest.raises(TypeError, match="innermost decorator"):
        tilewright.jit(print)


def test_notebook_may_redefine_a_callee():
    scope, callee = {"__name__": "__main__"}, "@tilewright.jit\ndef callee():\n    return {}\n"
    run_cell(scope, PLAIN.replace("7", "callee()"))
    for value in (3, 4):
        run_cell(scope, callee.format(value))
        assert result_of(scope["kernel"]) == value


def test_long_expression():
    scope = {"__name__": "__main__"}
    run_cell(scope, PLAIN.replace("7", "+".join(150 * "1")))
    assert result_of(scope["kernel"]) == 150
    run_cell(scope, PLAIN.replace("7", "+".join(900 * "1")))
    assert len(scope["kernel"].cache_key) == 64


def test_edited_source_reaches_callers():
    @tilewright.jit
    def callee():
        return 3

    @tilewright.jit
    def kernel(out, OTHER: tl.constexpr):
        tl.store(out, callee() * 10 + OTHER())

    other = tilewright.jit(callee.fn)
    before = kernel.cache_key
    assert result_of(kernel, other) == 33
    callee._unsafe_update_src(callee.src.replace("3", "4"))
    assert result_of(kernel, other) == 43
    other._unsafe_update_src(other.src.replace("3", "5"))
    assert result_of(kernel, other) == 45
    assert kernel.cache_key != before


def test_closures_with_one_text_keep_their_own_values():
    def make(value):
        VALUE = tl.constexpr(value)

        @tilewright.constexpr_function
        def scaled(x):
            return x * helper()

        def helper():
            return math.isqrt(value)

        @tilewright.jit
        def kernel(out):
            tl.store(out, scaled(VALUE))

        return kernel

    assert [result_of(make(value)) for value in (4, 9, 4)] == [8, 27, 8]


def test_kernel_that_cannot_be_described_is_never_served_stale():
    def make(value):
        hidden = lambda: value  # noqa: E731

        @tilewright.constexpr_function
        def folded():
            return hidden()

        @tilewright.jit
        def kernel(out):
            tl.store(out, folded())

        return kernel

    assert [result_of(make(value)) for value in range(5)] == list(range(5))


SIZE = tl.constexpr(3)
PLAIN_SIZE = 3
settings = types.ModuleType("settings")
settings.SIZE = tl.constexpr(3)


def test_changed_global_raises(monkeypatch):
    @tilewright.jit
    def callee():
        return SIZE

    @tilewright.jit
    def kernel(out, extra):
        tl.store(out, callee() + extra)

    assert result_of(kernel, 2) == 5
    monkeypatch.setitem(globals(), "SIZE", tl.constexpr(3))
    assert result_of(kernel, 2) == 5
    monkeypatch.setitem(globals(), "SIZE", tl.constexpr(4))
    for extra in (2, 1):  # A variant that exists, and one that does not.
        with pytest.raises(RuntimeError, match="global variable 'SIZE' has changed"):
            result_of(kernel, extra)
    assert result_of(tilewright.jit(kernel.fn), 2) == 6


def test_changed_attribute_of_a_module_raises(monkeypatch):
    @tilewright.jit
    def kernel(out):
        tl.store(out, settings.SIZE)

    assert result_of(kernel) == 3
    monkeypatch.setattr(settings, "SIZE", tl.constexpr(4))
    with pytest.raises(RuntimeError, match=r"'settings\.SIZE' has changed"):
        result_of(kernel)


def test_global_that_a_local_hides_may_change(monkeypatch):
    @tilewright.jit
    def kernel(out):
        SIZE = 8
        tl.store(out, SIZE)

    assert result_of(kernel) == 8
    monkeypatch.setitem(globals(), "SIZE", tl.constexpr(4))
    assert result_of(kernel) == 8


def test_plain_global_cannot_be_read():
    @tilewright.jit
    def kernel(out):
        tl.store(out, PLAIN_SIZE)

    with pytest.raises(tilewright.CompilationError, match="PLAIN_SIZE"):
        result_of(kernel)


def test_plain_globals_can_be_allowed_and_still_key_the_cache(monkeypatch):
    monkeypatch.setenv("TRITON_ALLOW_NON_CONSTEXPR_GLOBALS", "1")
    for size in (3, 4):
        monkeypatch.setitem(globals(), "PLAIN_SIZE", size)

        @tilewright.jit
        def kernel(out):
            tl.store(out, tl.sum(tl.arange(0, PLAIN_SIZE)))

        assert result_of(kernel) == sum(range(size))


def test_marked_result_cannot_be_dropped():
    @tilewright.must_use_result
    @tilewright.jit
    def following(pointer):
        return pointer + 1

    @tilewright.jit
    def kernel(out):
        following(out)

    with pytest.raises(tilewright.CompilationError, match="result of following is not being used"):
        result_of(kernel)
