"""An interpreter for a part of Python. What has no method here is not followed.

Its values are exact numbers, text, None, ranges, tuples and lists, and stand-ins for all else. None of the user's own
objects gets in, so Python's operators and the listed built-ins can run on them as they are.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from inspect import Parameter, Signature, signature
from random import Random
from typing import Any, Protocol

from exactstab.model.rng import Rng
from exactstab.prover.question import Unproved
from exactstab.prover.tracing.containers import Bag, Lookup, Stream, snapshot
from exactstab.prover.tracing.laws import unless_impossible
from exactstab.prover.tracing.numbers import SCOPE_ADVICE
from exactstab.prover.tracing.operators import BINARY, COMPARISONS, UNARY, operate, subscript, text_of
from exactstab.prover.tracing.paths import changing, own, route
from exactstab.prover.tracing.runs import OverCounts, Repeats, Runs, distinct, listed, view_of_counts
from exactstab.prover.tracing.sources import FunctionNode
from exactstab.prover.tracing.stand_ins import Routine, Singleton
from exactstab.prover.tracing.syntax import assigns, bindings, not_listed, unmangled

_IN_TYPES = (ast.Subscript, ast.Tuple, ast.List, ast.BinOp, ast.Constant)
_PARAMETER_KINDS: list[Any] = sorted({p.kind for p in signature(lambda a, /, b, *c, d, **e: None).parameters.values()})
NUMPY_DRAWS = "NumPy's draws are not followed. Declare `rng: es.Rng`, with no default"
_RAISES = f"it may raise an error. {SCOPE_ADVICE}"


class Outside(Protocol):
    """What lies beyond a function's own code."""

    def variable(self, name: str) -> Any: ...
    def is_type(self, name: str, *attributes: str) -> bool: ...
    def constant(self, value: Any) -> Any: ...
    def attribute(self, item: Any, name: str) -> Any: ...
    def blamed(self, error: BaseException, line: int) -> Unproved: ...


class Closure(Routine):
    """One of the user's functions."""

    numpy_rng = False
    """Whether it may declare its `rng` to be NumPy's, whose draws have other types."""

    def __init__(self, definition: FunctionNode, around: Frame, defaults: Mapping[str, Callable[[], Any]]) -> None:
        self._definition, self._around, self._defaults = definition, around, defaults
        given = definition.args
        groups: list[Sequence[ast.arg | None]]
        groups = [given.posonlyargs, given.args, [given.vararg], given.kwonlyargs, [given.kwarg]]
        self._signature = Signature(
            [
                Parameter(x.arg, kind, default=None if x.arg in defaults else Parameter.empty)
                for kind, group in zip(_PARAMETER_KINDS, groups, strict=True)
                for x in group
                if x
            ]
        )
        super().__init__(self._run, self._signature)

    def blamed(self, error: BaseException) -> Unproved:
        return self._around.outside.blamed(error, self._definition.lineno)

    def _run(self, /, *arguments: Any, **options: Any) -> Any:
        outside, (names, refused) = self._around.outside, bindings(self._definition)
        if refused:
            raise outside.blamed(not_listed(refused), refused.lineno)  # type: ignore[attr-defined]
        if self.numpy_rng and "rng" in options:
            raise self.blamed(Unproved(NUMPY_DRAWS))
        values = dict(self._signature.bind(*arguments, **options).arguments)
        for name, parameter in self._signature.parameters.items():
            if parameter.kind is Parameter.VAR_KEYWORD:
                values[name] = Lookup(dict, values.get(name, {}).items())
            elif name not in values:
                values[name] = () if parameter.kind is Parameter.VAR_POSITIONAL else self._defaults[name]()
        frame = Frame(outside, self._around, names | frozenset(values), values)
        if isinstance(self._definition, ast.Lambda):
            return frame.evaluate(self._definition.body)
        exit_ = frame.run(self._definition.body)
        return exit_ and exit_.value


@dataclass
class _Exit:
    statement: type
    value: Any = None


@dataclass
class Frame:
    """The variables of one call, or of one comprehension."""

    outside: Outside
    parent: Frame | None = None
    names: frozenset[str] = frozenset()
    values: dict[str, Any] = field(default_factory=dict)
    of_comprehension: bool = False

    def evaluate(self, node: ast.expr | ast.stmt) -> Any:
        try:
            route().tick()
            if not (method := getattr(self, f"_{type(node).__name__}", None)):
                raise not_listed(node)
            return method(node)
        except (Exception, Unproved) as error:  # noqa: BLE001 - whatever fails, the path is not followed
            raise self.outside.blamed(error, node.lineno) from None

    def run(self, block: Sequence[ast.stmt]) -> _Exit | None:
        for statement in block:
            if exit_ := self.evaluate(statement):
                return exit_  # type: ignore[no-any-return]
        return None

    def _is_local(self, name: str) -> bool:
        return name in self.names or (self.parent is not None and self.parent._is_local(name))

    def _is_of_types(self, hint: ast.AST) -> bool:
        """Python evaluates an annotation. Any other could change something, as d[0] changes a defaultdict."""
        if isinstance(hint, ast.Name | ast.Attribute):
            names = ast.unparse(hint).split(".")
            return all(map(str.isidentifier, names)) and not self._is_local(names[0]) and self.outside.is_type(*names)
        parts = (part for part in ast.iter_child_nodes(hint) if isinstance(part, ast.expr))
        return isinstance(hint, _IN_TYPES) and all(map(self._is_of_types, parts))

    def _bind(self, name: str, value: Any) -> None:
        self.values[unmangled(name)] = value

    def _assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self._bind(target.id, value)
        elif isinstance(target, ast.Subscript):
            changing(self.evaluate(target.value))[self.evaluate(target.slice)] = value
        elif isinstance(target, ast.Starred):
            self._assign(target.value, value)
        elif isinstance(target, ast.Tuple | ast.List):
            parts = list(value)
            for place, part in enumerate(target.elts):
                if isinstance(part, ast.Starred) and (end := place + len(parts) - len(target.elts) + 1) >= place:
                    parts[place:end] = [own(parts[place:end])]
            for part, item in list(zip(target.elts, parts, strict=True)):
                self._assign(part, item)
        else:
            raise Unproved("setting an attribute is not followed, as it may keep state. Use a local variable")

    # Statements. Each gives None, or how it leaves its block.

    def _Expr(self, node: ast.Expr) -> None:
        self.evaluate(node.value)

    def _Pass(self, node: ast.Pass) -> None:
        pass

    def _Return(self, node: ast.Return) -> _Exit:
        return _Exit(ast.Return, node.value and self.evaluate(node.value))

    def _Break(self, node: ast.Break | ast.Continue) -> _Exit:
        return _Exit(type(node))

    _Continue = _Break

    def _Raise(self, node: ast.Raise) -> None:
        raise Unproved(_RAISES)

    def _Assert(self, node: ast.Assert) -> None:
        if __debug__ and not self.evaluate(node.test):
            raise Unproved(_RAISES)

    def _Assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        for target in node.targets:
            self._assign(target, value)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if not isinstance(node.target, ast.Name):
            raise Unproved("an annotation is followed only on a name. Leave it out")
        if node.value:
            self._assign(node.target, self.evaluate(node.value))

    def _AugAssign(self, node: ast.AugAssign) -> None:
        def updated(old: Any) -> Any:
            other = self.evaluate(node.value)
            if type(old) is list and isinstance(node.op, ast.Add):
                changing(old).extend(other)
                return old
            if isinstance(old, list | Lookup | Bag):
                raise Unproved("this change in place is not followed. Build a new value")
            return operate(type(node.op), old, other)

        if isinstance(target := node.target, ast.Subscript):
            items, place = changing(self.evaluate(target.value)), self.evaluate(target.slice)
            items[place] = updated(subscript(items, place))
        else:
            self._assign(target, updated(self.evaluate(target)))

    def _If(self, node: ast.If) -> _Exit | None:
        return self.run(node.body if self.evaluate(node.test) else node.orelse)

    def _For(self, node: ast.For) -> _Exit | None:
        return self._loop(node, map(partial(self._assign, node.target), self.evaluate(node.iter)))

    def _While(self, node: ast.While) -> _Exit | None:
        return self._loop(node, iter(lambda: bool(self.evaluate(node.test)), False))

    def _loop(self, node: ast.For | ast.While, turns: Iterator[object]) -> _Exit | None:
        for _ in turns:
            if (exit_ := self.run(node.body)) and exit_.statement is not ast.Continue:
                return exit_ if exit_.statement is ast.Return else None
        return self.run(node.orelse)

    def _FunctionDef(self, node: ast.FunctionDef) -> None:
        decorators = list(map(self.evaluate, node.decorator_list))
        hints = [node.returns, *(x.annotation for x in ast.walk(node.args) if isinstance(x, ast.arg))]
        if not all(hint is None or isinstance(hint, ast.Name) or self._is_of_types(hint) for hint in hints):
            raise Unproved("an annotation is followed only if it is made of types. Leave it out")
        function: Any = self._Lambda(node)
        for decorator in reversed(decorators):
            function = decorator(function)
        self._bind(node.name, function)

    # Expressions.

    def _Lambda(self, node: FunctionNode) -> Closure:
        given = node.args
        positional = [*given.posonlyargs, *given.args]
        pairs = [
            *zip(positional[len(positional) - len(given.defaults) :], given.defaults, strict=True),
            *zip(given.kwonlyargs, given.kw_defaults, strict=True),
        ]
        defaults = {x.arg: self.evaluate(default) for x, default in pairs if default}
        closure = Closure(node, self, {name: _giving(value) for name, value in defaults.items()})
        for x in [*positional, *given.kwonlyargs]:
            if x.arg == "rng":
                hint = x.annotation and self.evaluate(x.annotation)
                plain = hint is None or (isinstance(hint, Singleton) and hint.real in (Rng, Random))
                closure.numpy_rng = not plain or defaults.get("rng") is not None or "default_rng" in ast.dump(node)
        return closure

    def _Constant(self, node: ast.Constant) -> Any:
        return self.outside.constant(node.value)

    def _Name(self, node: ast.Name) -> Any:
        if node.id not in self.names:
            return self.parent._Name(node) if self.parent else self.outside.variable(unmangled(node.id))
        if node.id not in self.values:
            raise NameError
        return self.values[node.id]

    def _NamedExpr(self, node: ast.NamedExpr) -> Any:
        frame, value = self, self.evaluate(node.value)
        while frame.of_comprehension and frame.parent:
            frame = frame.parent
        frame._assign(node.target, value)
        return value

    def _Attribute(self, node: ast.Attribute) -> Any:
        item = self.evaluate(node.value)
        if node.attr == "__getitem__" and isinstance(item, list | tuple | Lookup):
            return Routine(partial(subscript, item))
        return self.outside.attribute(item, unmangled(node.attr))

    def _Subscript(self, node: ast.Subscript) -> Any:
        return subscript(self.evaluate(node.value), self.evaluate(node.slice))

    def _Slice(self, node: ast.Slice) -> slice:
        return slice(*(part and self.evaluate(part) for part in (node.lower, node.upper, node.step)))

    def _BinOp(self, node: ast.BinOp) -> Any:
        if type(node.op) not in BINARY:
            raise not_listed(node.op)
        return operate(type(node.op), self.evaluate(node.left), self.evaluate(node.right))

    def _UnaryOp(self, node: ast.UnaryOp) -> Any:
        return UNARY[type(node.op)](self.evaluate(node.operand))

    def _BoolOp(self, node: ast.BoolOp) -> Any:
        for part in node.values[:-1]:
            if bool(value := self.evaluate(part)) is isinstance(node.op, ast.Or):
                return value
        return self.evaluate(node.values[-1])

    def _Compare(self, node: ast.Compare) -> bool:
        left = self.evaluate(node.left)
        for test, part in zip(node.ops, node.comparators, strict=True):
            if not COMPARISONS[type(test)](left, left := self.evaluate(part)):
                return False
        return True

    def _IfExp(self, node: ast.IfExp) -> Any:
        return self.evaluate(node.body if self.evaluate(node.test) else node.orelse)

    def _Call(self, node: ast.Call) -> Any:
        function, options = self.evaluate(node.func), {}
        if node.keywords and len(node.args) == 1 and isinstance(lone := node.args[0], ast.Starred):
            # Python unpacks a lone *argument only after it has evaluated the keywords.
            arguments = self.evaluate(lone.value)
        else:
            arguments = self._spread(node.args)
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            for name, item in _table(value).items() if keyword.arg is None else [(keyword.arg, value)]:
                if name in options:
                    raise TypeError
                options[name] = item
        return function(*arguments, **options)

    def _spread(self, nodes: Sequence[ast.expr]) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            items += self.evaluate(node.value) if isinstance(node, ast.Starred) else [self.evaluate(node)]
        return items

    def _Tuple(self, node: ast.Tuple) -> tuple[Any, ...]:
        return tuple(self._spread(node.elts))

    def _List(self, node: ast.List) -> list[Any]:
        return own(self._spread(node.elts))

    def _Set(self, node: ast.Set) -> Bag:
        return Bag(set, self._spread(node.elts))

    def _Dict(self, node: ast.Dict) -> Lookup:
        pairs: list[Any] = []
        for key, value in zip(node.keys, node.values, strict=True):
            pairs += [(self.evaluate(key), self.evaluate(value))] if key else _table(self.evaluate(value)).items()
        return Lookup(dict, pairs)

    def _JoinedStr(self, node: ast.JoinedStr) -> str:
        return "".join([self.evaluate(part) for part in node.values])

    def _FormattedValue(self, node: ast.FormattedValue) -> str:
        if node.conversion != -1 or node.format_spec:
            raise Unproved("a format is not followed. Leave it out")
        return text_of(self.evaluate(node.value))

    def _inner(self, loops: Sequence[ast.comprehension]) -> Frame:
        """A comprehension's one frame. Its first iterable is evaluated at once, outside it."""
        if any(loop.is_async for loop in loops):
            raise Unproved("`async` is not followed. Leave it out")
        targets = (x for loop in loops for x in ast.walk(loop.target))
        names = frozenset(x.id for x in targets if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store))
        return Frame(self.outside, self, names, of_comprehension=True)

    def _turns(self, loops: Sequence[ast.comprehension], items: Iterable[Any]) -> Iterator[Frame]:
        """This frame, once for each turn."""
        loop, *others = loops
        for item in items:
            self._assign(loop.target, item)
            if all(map(self.evaluate, loop.ifs)):
                yield from self._turns(others, self.evaluate(others[0].iter)) if others else [self]

    def _GeneratorExp(self, node: ast.GeneratorExp | ast.ListComp | ast.SetComp) -> Stream:
        loops, inner = node.generators, self._inner(node.generators)
        items = self.evaluate(loops[0].iter)

        def values(items: Iterable[Any]) -> Iterator[Any]:
            return (frame.evaluate(node.elt) for frame in inner._turns(loops, items))

        def runs() -> Iterator[tuple[Any, Any]]:
            for item, count in items.take():
                for found in unless_impossible(count, partial(turn, item)):
                    yield from ((value, count) for value in found)

        def turn(item: Any) -> list[Any]:
            """It stands for a whole run, as it can change nothing. A function that it gave would see later turns."""
            found = list(values([item]))
            snapshot(found, "an item for each example")
            return found

        if len(loops) == 1 and not assigns(node):
            if isinstance(items, Runs | Repeats):
                return Repeats(runs, values(iter(items)))
            if (view := view_of_counts(items)) is not None:
                return OverCounts(view, values)
        return Stream(values(iter(items)))

    def _ListComp(self, node: ast.ListComp) -> Any:
        return listed(list, self._GeneratorExp(node))

    def _SetComp(self, node: ast.SetComp) -> Bag:
        return Bag(set, distinct(self._GeneratorExp(node)))

    def _DictComp(self, node: ast.DictComp) -> Lookup:
        turns = self._inner(node.generators)._turns(node.generators, self.evaluate(node.generators[0].iter))
        return Lookup(dict, ((frame.evaluate(node.key), frame.evaluate(node.value)) for frame in turns))


def _giving(value: Any) -> Callable[[], Any]:
    return lambda: value


def _table(value: Any) -> Lookup:
    if not isinstance(value, Lookup):
        raise TypeError
    return value
