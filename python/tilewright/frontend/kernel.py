"""Compiles a kernel: its parameters, the calls that it makes, and its errors."""

import ast
import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from tilewright import _compiler
from tilewright.language.constants import JITCallable, unwrap
from tilewright.language.context import Options, active, is_builtin
from tilewright.language.program import StaticAssertionError
from tilewright.language.semantic import Semantic, wrap

from . import limits
from .errors import CompilationError, CompileTimeAssertionFailure, UnsupportedLanguageConstruct
from .expressions import Unsupported
from .names import BoundMethod
from .parameters import Parameters
from .source import Source
from .statements import FunctionCompiler
from .values import describe

Item = TypeVar("Item")


class KernelCompiler:
    """The state of one compilation."""

    def __init__(self, function: Any, options: Options) -> None:
        self.function = function
        self.options = options
        self.builder = _compiler.Builder(
            function.fn.__name__,
            fuse_float_ops=options.enable_fp_fusion,
            check_overflow=options.debug and options.sanitize_overflow,
        )
        self.frames: list[FunctionCompiler] = []
        self.sources: dict[int, tuple[Any, Source]] = {}
        self.nesting = 0
        self.unrolled = 0
        self.enclosing_iterations = 1

    def compile(
        self, signature: Mapping[str, Any], constants: Mapping[Any, Any], attrs: Mapping[Any, Any]
    ) -> _compiler.Module:
        frame = FunctionCompiler(self, self.source_of(self.function), {})
        self.frames.append(frame)
        token = active.set(self)
        try:
            frame.locate(frame.source.definition)
            parameters = Parameters(self.builder, self.function.params, constants, attrs)
            for index, name in enumerate(each.name for each in self.function.params):
                frame.variables[name] = parameters.declare(name, (index,), signature.get(name))
            frame.compile()
            return self.builder.finish()
        except CompilationError:
            raise
        except Exception as error:
            raise self.explain(error) from error.with_traceback(None)
        finally:
            active.reset(token)
            self.frames.clear()  # They refer back to this object, and would keep the IR alive.

    def explain(self, error: Exception) -> CompilationError:
        kind, message = CompilationError, str(error) or type(error).__name__
        if isinstance(error, StaticAssertionError):
            kind = CompileTimeAssertionFailure
            message = f"static assertion failed: {error}".removesuffix(": ")
        elif isinstance(error, Unsupported):
            kind = UnsupportedLanguageConstruct
        elif isinstance(error, RecursionError):
            message = "the source is nested too deeply"
        elif isinstance(error, KeyError):
            message = f"there is no key {error}"
        # Recursion repeats the same places.
        places = dict.fromkeys(frame.source.place(frame.node) for frame in reversed(self.frames))
        return kind(self.frames[-1].source.text, self.frames[-1].node, message, tuple(places))

    def source_of(self, function: Any) -> Source:
        if id(function) not in self.sources:
            self.sources[id(function)] = function, Source(function)
        return self.sources[id(function)][1]

    # Limits

    def nest(self, levels: int) -> None:
        self.nesting += levels
        if self.nesting > limits.MAX_NESTING:
            raise ValueError(f"branches and loops may nest at most {limits.MAX_NESTING} deep")

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.nest(1)
        yield
        self.nest(-1)

    def count_unrolled(self, copies: int, foreseen: int = 0) -> None:
        self.unrolled += copies
        if max(self.unrolled, foreseen) > limits.MAX_UNROLLED:
            raise ValueError(
                f"a kernel may unroll at most {limits.MAX_UNROLLED} iterations and calls; "
                "use range for a run-time loop"
            )

    def unroll(self, items: Sequence[Item]) -> Iterator[Item]:
        """Yields `items`, unless the loops around would repeat them too often."""
        count = len(items[: limits.MAX_UNROLLED + 1])
        outer = self.enclosing_iterations
        self.enclosing_iterations *= count
        self.count_unrolled(count, foreseen=self.enclosing_iterations)
        yield from items
        self.enclosing_iterations = outer

    # Calls

    def call(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if isinstance(function, BoundMethod):
            return self.call(function.function, (function.instance, *args), kwargs)
        if getattr(function, "is_primitive", False):
            return function(*args, **kwargs)
        if is_builtin(function) or getattr(function, "__triton_aggregate__", False):
            return self.call_builtin(function, args, kwargs)
        if isinstance(function, JITCallable):
            return self.inline(function, args, kwargs)
        if not callable(function):
            raise TypeError(f"cannot call {describe(function)}")
        return unwrap(function(*args, **kwargs))

    def call_builtin(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        kwargs = {name: wrap(value) for name, value in kwargs.items()}
        try:
            wanted = set(inspect.signature(function).parameters)
        except ValueError:  # Some callable objects hide theirs.
            wanted = set()
        extras = {"_semantic": Semantic(), "_generator": self}
        kwargs.update((name, value) for name, value in extras.items() if name in wanted)
        return unwrap(function(*map(wrap, args), **kwargs))

    def call_JitFunction(self, fn: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """How builtins call through their `_generator`."""
        return self.call(unwrap(fn), unwrap(args), {key: unwrap(kwargs[key]) for key in kwargs})

    def inline(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if len(self.frames) > limits.MAX_CALL_DEPTH:
            raise ValueError(
                f"calls may nest at most {limits.MAX_CALL_DEPTH} deep; recursion must end on a "
                "condition known at compile time"
            )
        self.count_unrolled(1)
        source = self.source_of(function)
        self.frames.append(FunctionCompiler(self, source, _bind(function, source, args, kwargs)))
        self.builder.enter_call()
        result = self.frames[-1].compile()
        self.builder.leave_call()
        self.frames.pop()
        return result


def _bind(
    function: Any, source: Source, args: Sequence[Any], kwargs: dict[str, Any]
) -> dict[str, Any]:
    """The callee's variables as it starts."""
    declared: ast.arguments = source.definition.args
    if not kwargs and len(args) == len(declared.args) == len(function.params):
        return {each.arg: value for each, value in zip(declared.args, args, strict=True)}
    try:
        bound = inspect.signature(function.fn).bind(*args, **kwargs)
    except TypeError as error:
        raise TypeError(f"cannot call {source.name}: {error}") from None
    bound.apply_defaults()
    return {name: unwrap(value) for name, value in bound.arguments.items()}
