"""Everything outside a kernel's text that its code depends on.

The digest keys the disk cache, so it errs toward too much: a value that cannot be described in
full makes its kernel uncacheable, never stale. The watches let a warm launch notice a change.
"""

import ast
import functools
import hashlib
import sys
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple

from ..language import constexpr, dtype
from .source import SourceFunction, read_source

_MAX_OBJECTS = 20_000
_MAX_DEPTH = 100
_MISSING = object()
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


class _References(ast.NodeVisitor):
    """The dotted names that a function's body reads, in order."""

    def __init__(self, function: ast.FunctionDef) -> None:
        self.parameters = {a.arg for a in ast.walk(function.args) if isinstance(a, ast.arg)}
        self.assigned: set[str] = set()
        # Each name maps to whether a local variable may hide it.
        self.names: dict[tuple[str, ...], bool] = {}
        self.has_import = False
        for statement in function.body:
            self.visit(statement)

    def _read(self, path: tuple[str, ...]) -> None:
        if path[0] not in self.parameters:
            self.names.setdefault(path, path[0] in self.assigned)

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Load):
            self._read((node.id,))
        else:
            self.assigned.add(node.id)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        path: list[str] = []
        root: ast.expr = node
        while isinstance(root, ast.Attribute):
            path.insert(0, root.attr)
            root = root.value
        if isinstance(root, ast.Name):
            self._read((root.id, *path))
        else:
            self.visit(root)

    def visit_BinOp(self, node: ast.BinOp) -> None:
        # A long sum nests more deeply than Python can recurse. No operand assigns anything.
        left: ast.expr = node
        while isinstance(left, ast.BinOp):
            self.visit(left.right)
            left = left.left
        self.visit(left)

    def visit_Assign(self, node: ast.Assign) -> None:
        for child in (node.value, *node.targets):
            self.visit(child)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        for child in filter(None, (node.annotation, node.value, node.target)):
            self.visit(child)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Name):
            self._read((node.target.id,))
        self.generic_visit(node)

    def visit_For(self, node: ast.For) -> None:
        for child in (node.iter, node.target, *node.body, *node.orelse):
            self.visit(child)

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> None:
        outside = set(self.assigned)
        for generator in node.generators:
            for child in (generator.iter, generator.target, *generator.ifs):
                self.visit(child)
        self.visit(node.elt)
        self.assigned = outside

    visit_GeneratorExp = visit_ListComp

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        self.has_import = True

    visit_ImportFrom = visit_Import


@functools.lru_cache(maxsize=4096)
def _find_references(source: str) -> _References:
    function = ast.parse(source).body[0]
    if not isinstance(function, ast.FunctionDef):
        raise ValueError("a kernel's source must begin with its `def`")
    return _References(function)


def _is_ours(module: object) -> bool:
    """The compiler's own key covers its modules."""
    return str(module).partition(".")[0] in ("tilewright", "triton")


def _is_settled(module: object) -> bool:
    """Whether the name of a function or class in `module` says what it does."""
    root = str(module).partition(".")[0]
    return _is_ours(root) or (root in sys.stdlib_module_names and root != "__main__")


class Dependencies:
    """Describes values, and all that the functions among them can reach."""

    def __init__(self, *values: object) -> None:
        self.watches: list[Watch] = []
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
            self._add_compound(value)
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
        if isinstance(value, SourceFunction):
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
        try:
            recipe = value.__reduce_ex__(2)
        except Exception:
            self._add_opaque(value)
            return
        if isinstance(recipe, str):
            self._write("named", getattr(value, "__module__", None), recipe)
            return
        if type(value) is dict:
            self._add(("dict", *value.items()))
            return
        self._add((*recipe[:3], *(tuple(items or ()) for items in recipe[3:5])))

    def _add_class(self, cls: type) -> None:
        self._write("class", cls.__module__, cls.__qualname__)
        if _is_settled(cls.__module__):
            return
        self._add(cls.__bases__)
        for name, member in list(vars(cls).items()):
            # Dataclasses and named tuples generate methods, which follow from their fields.
            is_written = isinstance(member, SourceFunction) or (
                isinstance(member, FunctionType) and member.__code__.co_filename != "<string>"
            )
            if is_written or not name.startswith(("__", "_abc_")):
                self._add((name, member))

    def _add_source_function(self, function: SourceFunction) -> None:
        self.watches.append(Watch(vars(function), "_src", function.src, None))
        # Messages from a running kernel name its file and line.
        self._write(type(function).__name__, function.__name__, function.starting_line_number)
        self._write(function.fn.__code__.co_filename, getattr(function, "noinline", None))
        self._write([(p.is_constexpr, p.annotation) for p in getattr(function, "params", ())])
        self._add_body(function.fn, function.src, function.__globals__, is_kernel=True)

    def _add_plain_function(self, function: FunctionType) -> None:
        self._write("function", function.__module__, function.__qualname__)
        self.reads_warps |= function.__name__ in _WARP_QUERIES
        if _is_settled(function.__globals__.get("__name__")):
            # A decorator's wrapper may hold somebody else's function.
            if not _is_settled(function.__module__) or "<locals>" in function.__qualname__:
                self._add(tuple(_read(c, "cell_contents") for c in function.__closure__ or ()))
            return
        try:
            source, _ = read_source(function.__code__)
        except ValueError:
            self._add_opaque(function)
        else:
            self._add_body(function, source, function.__globals__, is_kernel=False)

    def _add_body(
        self, function: FunctionType, source: str, scope: dict[str, Any], is_kernel: bool
    ) -> None:
        self._write(source)
        self._add((function.__defaults__, tuple((function.__kwdefaults__ or {}).items())))
        references = _find_references(source)
        if references.has_import:
            self._add_opaque(function)
        cells: dict[str, CellType] = dict(
            zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        )
        watched = set()
        for path, may_be_local in references.names.items():
            root = path[0]
            self.reads_warps |= path[-1] in _WARP_QUERIES
            owner, name = (cells[root], "cell_contents") if root in cells else (scope, root)
            value = _read(owner, name)
            if may_be_local and not isinstance(
                value, (constexpr, dtype, SourceFunction, ModuleType)
            ):
                continue
            for length in range(1, len(path) + 1):
                if value is _MISSING:
                    break
                is_data = not (callable(value) or isinstance(value, ModuleType))
                if path[:length] not in watched:
                    watched.add(path[:length])
                    is_fixed = (
                        is_kernel and not may_be_local and (is_data or isinstance(value, constexpr))
                    )
                    self._watch(owner, name, value, ".".join(path[:length]) if is_fixed else None)
                if length == len(path) or not _is_namespace(value):
                    self._write(path[:length])
                    self._add(value)
                    break
                owner, name = value, path[length]
                value = _read(owner, name)

    def _watch(self, owner: Any, name: str, value: Any, variable: str | None) -> None:
        # A module that makes an attribute anew each time would always seem to have changed.
        if _read(owner, name) is value:
            self.watches.append(Watch(owner, name, value, variable))
        if isinstance(value, constexpr):
            self.watches.append(Watch(value, "value", value.value, variable))


def _is_namespace(value: object) -> bool:
    """Whether to follow just the attribute that is read."""
    if isinstance(value, ModuleType):
        return not _is_ours(value.__name__)
    return isinstance(value, type) and not _is_ours(value.__module__)
