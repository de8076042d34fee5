"""Everything outside a kernel's text that its code depends on.

The digest keys the disk cache, so it errs toward too much: a value that cannot be described in
full makes its kernel uncacheable, never stale. The watches let a warm launch notice a change.
"""

import hashlib
import inspect
import sys
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple

from .. import knobs
from ..language import constexpr, dtype
from .references import find_references
from .source import SourceFunction, read_source

CODE_TYPES = (SourceFunction, FunctionType, ModuleType, type)

_HEAP_TYPE = 1 << 9  # The flag of classes that Python code may have made.
_MAX_OBJECTS = 20_000
_MAX_DEPTH = 150
_MISSING = object()
_READABLE_IN_KERNELS = (constexpr, dtype, SourceFunction, ModuleType)
_WARP_QUERIES = ("num_warps", "num_threads")


class Watch(NamedTuple):
    """Says that `owner[name]`, or else that attribute of `owner`, is `value`."""

    owner: Any
    name: str
    value: Any
    # The name of a global variable that must keep its value, or None if a change just recompiles.
    variable: str | None

    def read(self) -> Any:
        return _read(self.owner, self.name)


def _read(owner: Any, name: str) -> Any:
    if type(owner) is dict:
        return owner.get(name, _MISSING)
    try:
        return getattr(owner, name, _MISSING)
    except ValueError:  # A closure's variable that is not yet assigned.
        return _MISSING


def _is_ours(module: object) -> bool:
    """The compiler's own key covers its modules."""
    return str(module).partition(".")[0] in ("tilewright", "triton")


def _is_settled(module: object) -> bool:
    """Whether the name of a function or class in `module` says what it does."""
    root = str(module).partition(".")[0]
    return _is_ours(root) or (root in sys.stdlib_module_names and root != "__main__")


class Dependencies:
    """Describes values, and all that the functions and classes among them can reach.

    Without `follow_code`, those are told apart by identity, which is much quicker.
    """

    def __init__(self, *values: object, follow_code: bool = True) -> None:
        self._follow_code = follow_code
        self._watches: dict[tuple[int, str], Watch] = {}
        # Whether the digest means the same in another process.
        self.is_portable = True
        # Whether the code may ask for the launch's `num_warps`, which otherwise changes nothing.
        self.reads_warps = False
        self._hash = hashlib.sha256()
        # Holding each object keeps its id from being used again.
        self._seen: dict[int, tuple[int, object]] = {}
        self._depth = 0
        for value in values:
            self._add(value)

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    @property
    def watches(self) -> tuple[Watch, ...]:
        return tuple(self._watches.values())

    def _write(self, *words: object) -> None:
        self._hash.update(ascii(words).encode())

    def _add_opaque(self, value: object) -> None:
        self.is_portable = False
        self._write("object", id(value))

    def _add(self, value: Any) -> None:
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            self._write(value)
        elif isinstance(value, dtype):
            self._write("dtype", type(value).__name__, repr(value), str(value))
        elif self._depth == _MAX_DEPTH or len(self._seen) == _MAX_OBJECTS:
            self._add_opaque(value)
        else:
            self._depth += 1
            try:
                self._add_compound(value)
            except Exception:  # It has no source, or refuses to be pickled or inspected.
                self._add_opaque(value)
            self._depth -= 1

    def _add_compound(self, value: Any) -> None:
        if isinstance(value, constexpr):
            self._write("constexpr")
            self._add(value.value)
        elif type(value) is tuple:
            self._write("tuple", len(value))
            for element in value:
                self._add(element)
        elif id(value) in self._seen:
            self._write("again", self._seen[id(value)][0])
        else:
            self._seen[id(value)] = len(self._seen), value
            self._add_object(value)

    def _add_object(self, value: Any) -> None:
        if not self._follow_code and isinstance(value, CODE_TYPES):
            self._add_opaque(value)
        elif isinstance(value, SourceFunction):
            self._add_source_function(value)
        elif isinstance(value, FunctionType):
            self._add_plain_function(value)
        elif isinstance(value, type):
            self._add_class(value)
        elif isinstance(value, ModuleType) and _is_settled(value.__name__):
            self._write("module", value.__name__)
        elif isinstance(value, property):
            self._add(value.fget)
        elif hasattr(value, "__wrapped__"):
            self._add((type(value), value.__wrapped__))
        elif hasattr(value, "data_ptr"):
            self._add_opaque(value)
        else:
            self._add_state(value)

    def _add_state(self, value: Any) -> None:
        """Describes an object by what pickling would keep of it."""
        recipe = value.__reduce_ex__(2)
        if isinstance(recipe, str):
            self._write("named", getattr(value, "__module__", None), recipe)
        else:
            self._add((*recipe[:3], *(tuple(items or ()) for items in recipe[3:5])))

    def _add_class(self, cls: type) -> None:
        self._write("class", cls.__module__, cls.__qualname__)
        if _is_settled(cls.__module__) or not cls.__flags__ & _HEAP_TYPE:
            return
        self._add(cls.__bases__)
        for name, member in list(vars(cls).items()):
            # Dataclasses and named tuples generate methods, which follow from their fields.
            is_written = isinstance(member, SourceFunction) or (
                isinstance(member, FunctionType)
                and inspect.unwrap(member).__code__.co_filename != "<string>"
            )
            if is_written or not name.startswith(("__", "_abc_")):
                self._add((name, member))

    def _add_source_function(self, function: SourceFunction) -> None:
        self._watch(vars(function), "_src", None)
        # Messages from a running kernel name its file and line.
        self._write(type(function).__name__, function.__name__, function.starting_line_number)
        self._write(function.fn.__code__.co_filename, getattr(function, "noinline", None))
        self._write([(p.is_constexpr, p.annotation) for p in getattr(function, "params", ())])
        self._add_body(function.fn, function.src, function.__globals__, is_kernel=True)

    def _add_plain_function(self, function: FunctionType) -> None:
        code = function.__code__
        self._write("function", function.__name__, code.co_filename, code.co_firstlineno)
        self.reads_warps |= function.__name__ in _WARP_QUERIES
        if _is_settled(function.__globals__.get("__name__")):
            # Wrappers and generated functions differ only in what they hold.
            self._add(tuple(_read(cell, "cell_contents") for cell in function.__closure__ or ()))
            self._add(function.__defaults__)
            return
        self._add_body(function, read_source(code)[0], function.__globals__, is_kernel=False)

    def _add_body(
        self, function: FunctionType, source: str, scope: dict[str, Any], is_kernel: bool
    ) -> None:
        self._write(source)
        self._add((function.__defaults__, tuple((function.__kwdefaults__ or {}).items())))
        references = find_references(source)
        if references.has_import:
            self._add_opaque(function)
        cells: dict[str, CellType] = dict(
            zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        )
        readable = object if knobs.compilation.allow_non_constexpr_globals else _READABLE_IN_KERNELS
        for path, may_be_local in references.names.items():
            root = path[0]
            owner, name = (cells[root], "cell_contents") if root in cells else (scope, root)
            if not may_be_local or isinstance(_read(owner, name), readable):
                self._follow(owner, name, path, is_fixed=is_kernel and not may_be_local)

    def _follow(self, owner: Any, name: str, path: tuple[str, ...], is_fixed: bool) -> None:
        """Adds a dotted name, whose first part is `name` in `owner`."""
        self.reads_warps |= path[-1] in _WARP_QUERIES
        length = 1
        while (value := _read(owner, name)) is not _MISSING:
            is_code = isinstance(value, ModuleType) or callable(value)
            is_variable = is_fixed and (isinstance(value, constexpr) or not is_code)
            variable = ".".join(path[:length]) if is_variable else None
            self._watch(owner, name, variable)
            if isinstance(value, constexpr):
                self._watch(value, "value", variable)
            if length == len(path) or not _is_namespace(value):
                self._add((path[:length], value))
                return
            owner, name, length = value, path[length], length + 1

    def _watch(self, owner: Any, name: str, variable: str | None) -> None:
        value = _read(owner, name)
        # An attribute that is made anew each time would always seem to have changed.
        if _read(owner, name) is value:
            known = self._watches.get((id(owner), name))
            variable = variable or (known.variable if known else None)
            self._watches[id(owner), name] = Watch(owner, name, value, variable)


def _is_namespace(value: object) -> bool:
    """Whether to follow just the attribute that is read."""
    if isinstance(value, ModuleType):
        return not _is_ours(value.__name__)
    return isinstance(value, type) and not _is_ours(value.__module__)
