"""The names that a function reads from outside itself."""

import ast
import functools
from collections.abc import Sequence

# A node to visit, or the local names to go back to on leaving a comprehension.
_Step = ast.AST | frozenset[str] | None


class References:
    """Walks a body in the order that it runs, without recursion: expressions may be very long."""

    def __init__(self, function: ast.FunctionDef) -> None:
        # Dotted names, each with whether a local variable may hide it where it is first read.
        self.names: dict[tuple[str, ...], bool] = {}
        self.has_import = False
        self._parameters = {a.arg for a in ast.walk(function.args) if isinstance(a, ast.arg)}
        self._assigned: set[str] = set()
        pending: list[_Step] = [*reversed(function.body)]
        while pending:
            pending += reversed(self._visit(pending.pop()))

    def _read(self, *path: str) -> None:
        if path[0] not in self._parameters:
            self.names.setdefault(path, path[0] in self._assigned)

    def _visit(self, step: _Step) -> Sequence[_Step]:
        """Returns the steps within `step`."""
        match step:
            case frozenset():
                self._assigned = set(step)
            case ast.Name(name, ast.Load()):
                self._read(name)
            case ast.Name(name):
                self._assigned.add(name)
            case ast.Attribute(root, last):
                path = [last]
                while isinstance(root, ast.Attribute):
                    path.insert(0, root.attr)
                    root = root.value
                if not isinstance(root, ast.Name):
                    return [root]
                self._read(root.id, *path)
            case ast.Assign(targets, value):
                return [value, *targets]
            case ast.AnnAssign(target, annotation, value):
                return [annotation, value, target]
            case ast.AugAssign(ast.Name(name) as target, _, value):
                self._read(name)
                return [value, target]
            case ast.For(target, items, body, otherwise):
                return [items, target, *body, *otherwise]
            case ast.comprehension(target, items, conditions):
                return [items, target, *conditions]
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return [*step.generators, step.elt, frozenset(self._assigned)]
            case ast.DictComp(key, item, generators):
                return [*generators, key, item, frozenset(self._assigned)]
            case ast.Import() | ast.ImportFrom():
                self.has_import = True
            case ast.AST():
                return list(ast.iter_child_nodes(step))
        return []


@functools.lru_cache(maxsize=4096)
def find_references(source: str) -> References:
    function = ast.parse(source).body[0]
    if not isinstance(function, ast.FunctionDef):
        raise ValueError("a kernel's source must begin with its `def`")
    return References(function)
