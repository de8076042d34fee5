"""Evaluates expressions: constants as Python does, and tensors by adding operations."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from tilewright.language import loops
from tilewright.language.constants import JITCallable, unwrap
from tilewright.language.context import inside
from tilewright.language.dtypes import int1
from tilewright.language.elementwise import where
from tilewright.language.program import static_assert
from tilewright.language.tensors import tensor

from .merging import Path, merge
from .names import get_attribute, is_boxed, look_up_global
from .source import Source
from .values import Undefined, describe, to_run_time

if TYPE_CHECKING:
    from .kernel import KernelCompiler

OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
    ast.Pow: operator.pow, ast.LShift: operator.lshift, ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Is: operator.is_, ast.IsNot: operator.is_not,
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
    ast.Not: lambda x: ~x.to(int1) if isinstance(x, tensor) else not x,
}  # fmt: skip

_CONSTRUCTS = {
    "MatMult": "`@` (use tl.dot)", "In": "`in`", "NotIn": "`not in`", "NamedExpr": "`:=`",
    "FunctionDef": "a nested function", "ClassDef": "`class`", "ImportFrom": "`import`",
    "Dict": "a dictionary", "DictComp": "a dictionary", "Set": "a set", "SetComp": "a set",
    "GeneratorExp": "a generator", "Delete": "`del`", "Starred": "`*` in this place",
}  # fmt: skip


class Unsupported(Exception):
    """The source is Python, but not part of the language."""

    def __init__(self, construct: str | ast.AST) -> None:
        if isinstance(construct, ast.AST):
            name = type(construct).__name__
            construct = _CONSTRUCTS.get(name, f"`{name.lower()}`")
        super().__init__(f"{construct} is not supported in a kernel")


def constant_range(bounds: loops.range | loops.static_range) -> range:
    for bound in (bounds.start, bounds.end, bounds.step):
        if not isinstance(bound, int):
            raise TypeError(f"an unrolled loop needs constant bounds, but found {describe(bound)}")
    return range(bounds.start, bounds.end, bounds.step)


class ExpressionCompiler:
    """The part of a function's compiler that handles expressions."""

    def __init__(self, kernel: KernelCompiler, source: Source, variables: dict[str, Any]) -> None:
        self.kernel = kernel
        self.builder = kernel.builder
        self.source = source
        self.variables = variables
        # By the id of each hint's result: that result, and its operand.
        self.hints: dict[int, tuple[Any, Any]] = {}
        # What an error is blamed on. It is left as it is while an exception unwinds.
        self.node: ast.AST = source.definition

    def visit(self, node: ast.AST) -> Any:
        outer, self.node = self.node, node
        handler = getattr(self, f"visit_{type(node).__name__}", None)
        if handler is None:
            raise Unsupported(node)
        result = handler(node)
        self.node = outer
        return result

    def locate(self, node: ast.AST) -> None:
        """Attributes the next operations, and the next error, to `node`."""
        self.node = node
        self.builder.set_location(*self.source.position(node))

    def apply(self, node: ast.AST, op: ast.AST, *operands: Any) -> Any:
        self.locate(node)
        if type(op) not in OPERATORS:
            raise Unsupported(op)
        if isinstance(op, ast.Pow) and any(isinstance(each, tensor) for each in operands):
            raise Unsupported("`**` on a run-time value (use libdevice.pow)")
        return self.operate(OPERATORS[type(op)], *operands)

    def operate(self, function: Callable[..., Any], *operands: Any) -> Any:
        """Applies one of Python's operators, which an aggregate may define by a jit method."""
        method = getattr(type(operands[0]), f"__{function.__name__.rstrip('_')}__", None)
        if isinstance(method, JITCallable):
            return self.kernel.call(method, operands, {})
        return unwrap(function(*operands))

    def visit_all(self, nodes: Iterable[ast.expr]) -> tuple[Any, ...]:
        values: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values.extend(self.visit(node.value))
            else:
                values.append(self.visit(node))
        return tuple(values)

    def visit_Constant(self, node: ast.Constant) -> Any:
        return node.value

    def visit_Name(self, node: ast.Name) -> Any:
        if node.id not in self.variables:
            return look_up_global(node.id, self.source.globals)
        value = self.variables[node.id]
        if isinstance(value, Undefined):
            raise NameError(f"{node.id!r} is not defined here: {value.reason}")
        return value

    def visit_Tuple(self, node: ast.Tuple | ast.List) -> tuple[Any, ...]:
        return self.visit_all(node.elts)

    visit_List = visit_Tuple

    def visit_Slice(self, node: ast.Slice) -> slice:
        parts = (node.lower, node.upper, node.step)
        return slice(*(part and self.visit(part) for part in parts))

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        owner = self.visit(node.value)
        if node.attr == "value" and isinstance(node.value, ast.Name) and is_boxed(owner):
            return owner
        return get_attribute(owner, node.attr)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        owner, key = self.visit(node.value), self.visit(node.slice)
        self.locate(node)
        if isinstance(owner, tuple) and isinstance(key, tensor):
            raise TypeError(f"a tuple's index must be known at compile time, but found {key}")
        return self.operate(operator.getitem, owner, key)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        return self.apply(node, node.op, self.visit(node.operand))

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        # A long sum nests to the left, more deeply than Python can recurse.
        chain = [node]
        while isinstance(chain[-1].left, ast.BinOp):
            chain.append(chain[-1].left)
        value = self.visit(chain[-1].left)
        for link in reversed(chain):
            value = self.apply(link, link.op, value, self.visit(link.right))
        return value

    def visit_Compare(self, node: ast.Compare) -> Any:
        if len(node.ops) != 1:
            raise Unsupported("a chained comparison")
        return self.apply(node, node.ops[0], self.visit(node.left), self.visit(node.comparators[0]))

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        """A constant can cut evaluation short. Tensors are combined element by element."""
        is_or = isinstance(node.op, ast.Or)
        tensors = []
        for operand in node.values:
            last = self.visit(operand)
            if isinstance(last, tensor):
                tensors.append(last)
            elif bool(last) == is_or:
                break
        self.locate(node)
        if all(each.dtype == int1 for each in tensors):
            if not tensors or (not isinstance(last, tensor) and bool(last) == is_or):
                return last
            result = tensors.pop()
            for each in reversed(tensors):
                result = each | result if is_or else each & result
            return result
        # As in Python, the result is one of the operands.
        result = tensors.pop() if isinstance(last, tensor) else last
        for each in reversed(tensors):
            result = where(each, each, result) if is_or else where(each, result, each)
        return result

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        test = self.visit(node.test)
        if not isinstance(test, tensor):
            return self.visit(node.body if test else node.orelse)
        self.locate(node.test)
        condition = self.builder.to_condition(test)
        paths = []
        for choice in (node.body, node.orelse):
            body = self.builder.create_body(())
            with inside(body), self.kernel.nested():
                paths.append(Path(body, {"the result": to_run_time(self.visit(choice))}))
        self.locate(node)
        (result,) = merge(condition, paths[0], paths[1], strict=True).variables.values()
        return result

    def visit_Call(self, node: ast.Call) -> Any:
        return self.call(self.visit(node.func), node)

    def call(self, function: Any, node: ast.Call) -> Any:
        if function is static_assert and node.args and self.visit_all(node.args[:1])[0]:
            return None  # Its message need be valid only if it fails.
        args = self.visit_all(node.args)
        kwargs: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.visit(keyword.value)
            kwargs.update({keyword.arg: value} if keyword.arg else value)
        self.locate(node)
        result = self.kernel.call(function, args, kwargs)
        if getattr(function, "is_hint", False):
            operand = args[0] if args else kwargs["input"]
            if result is not operand:
                self.hints[id(result)] = result, operand
        return result

    def list_hinted(self, value: Any) -> Iterator[Any]:
        """If `value` is a hint such as `multiple_of`, what it is about, and so on inward."""
        while id(value) in self.hints:
            yield (value := self.hints[id(value)][1])

    def visit_ListComp(self, node: ast.ListComp) -> tuple[Any, ...]:
        if len(node.generators) != 1:
            raise Unsupported("a comprehension with more than one `for`")
        (clause,) = node.generators
        items = self.visit(clause.iter)
        if isinstance(items, loops.range | loops.static_range):
            items = constant_range(items)
        elif not isinstance(items, tuple):
            raise TypeError(f"a comprehension runs over a tuple, but found {describe(items)}")
        outer, self.variables = self.variables, dict(self.variables)
        results = []
        for item in self.kernel.unroll(items):
            self.bind(clause.target, item)
            if all(map(self.visit, clause.ifs)):
                results.append(self.visit(node.elt))
        self.variables = outer
        return tuple(results)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> str:
        return "".join(self.visit_all(node.values))

    def visit_FormattedValue(self, node: ast.FormattedValue) -> str:
        conversion = f"!{chr(node.conversion)}" if node.conversion >= 0 else ""
        style = self.visit(node.format_spec) if node.format_spec else ""
        return f"{{0{conversion}:{{1}}}}".format(self.visit(node.value), style)

    def bind(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.variables[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            if not isinstance(value, tuple) or len(value) != len(target.elts):
                raise ValueError(f"cannot unpack {describe(value)} into {len(target.elts)} names")
            for part, element in zip(target.elts, value, strict=True):
                self.bind(part, element)
        elif isinstance(target, ast.Starred):
            raise Unsupported(target)
        else:
            raise Unsupported("assignment to an element or an attribute")
