"""What the text of a loop shows: its lines, whether it has a way out, and what it does with each name."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator
from enum import Enum, auto

from autograder.pysource.names import DEFINITIONS
from autograder.pysource.statements import statements

Loop = ast.While | ast.For

_PLAIN_PARTS = (ast.Name, ast.Constant, ast.Compare, ast.BoolOp, ast.UnaryOp, ast.BinOp, ast.Add, ast.Sub, ast.Load)
_USUAL_MODULES = ("math", "np", "numpy")
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)


class NameUse(Enum):
    """What one statement of a loop does with a name."""

    APPENDS = auto()  # items.append(x), items.extend(x)
    ADDS = auto()  # n += x, n = n - x, text = x + text
    SCALES = auto()  # n *= x, n = n / x
    PRINTED = auto()  # print(n), print(f"turn {n}")
    COMPARED = auto()  # while n < x
    PASSED_ON = auto()  # items.append(n), total += n
    TALLIES = auto()  # counts[key] += 1, counts[key] = counts.get(key, 0) + 1, counts[key] = 1
    SEARCHED = auto()  # key in counts
    OTHER = auto()


def loops_in(source: str) -> list[Loop]:
    """The loops of a cell or a module, each before those inside it."""
    return [node for statement in statements(source) for node in statement.nodes if isinstance(node, Loop)]


def lines_of(loop: Loop) -> range:
    """Without its `else`, which runs once the loop is over."""
    return range(loop.lineno, (loop.body[-1].end_lineno or 0) + 1)


def condition_names(loop: Loop) -> list[str]:
    """The variables in its condition, in the order of the text. A function that it calls is not one."""
    nodes = list(ast.walk(loop.test)) if isinstance(loop, ast.While) else []
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    names = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
    return list(dict.fromkeys(node.id for node in sorted(names, key=lambda node: (node.lineno, node.col_offset))))


def condition_values(loop: ast.While) -> list[str]:
    """Its condition's variables as a reader would name them: `self.size` and not `self`, and no module."""
    called = {node.func for node in ast.walk(loop.test) if isinstance(node, ast.Call)}

    def values(node: ast.AST) -> Iterator[str]:
        base = node
        while isinstance(base, ast.Attribute):
            base = base.value
        if not isinstance(base, ast.Name) or node in called:
            if not (node in called and isinstance(node, ast.Name)):
                yield from (each for child in ast.iter_child_nodes(node) for each in values(child))
        elif base.id not in _USUAL_MODULES:
            yield ast.unparse(node)

    return list(dict.fromkeys(values(loop.test)))


def has_plain_condition(loop: ast.While) -> bool:
    """Whether its condition only adds, subtracts and compares names, constants and calls of `len`."""
    allowed = (*_PLAIN_PARTS, *_ORDERINGS, ast.boolop, ast.unaryop)
    return all(isinstance(node, allowed) or _calls(node, "len") for node in ast.walk(loop.test))


def rebound_names(loop: Loop) -> set[str]:
    """The names that its body may bind or delete."""
    nodes = [node for statement in loop.body for node in ast.walk(statement)]
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    return stored.union(*map(_bound_without_a_name_node, nodes))


def names_left_alone(loop: ast.While) -> list[str]:
    """The variables of its condition that its body does not so much as mention."""
    mentioned = {node.id for statement in loop.body for node in ast.walk(statement) if isinstance(node, ast.Name)}
    return [name for name in condition_values(loop) if name.partition(".")[0] not in mentioned]


def measured_names(loop: ast.While, by_truth: bool) -> set[str]:
    """The variables that its condition reads only through `len`, or with `by_truth` also as true or false."""
    parents = {child: node for node in ast.walk(loop.test) for child in ast.iter_child_nodes(node)}

    def is_truth(node: ast.AST) -> bool:
        parent = parents.get(node)
        is_logic = isinstance(parent, ast.BoolOp) or isinstance(getattr(parent, "op", None), ast.Not)
        return parent is None or (is_logic and is_truth(parent))

    names = [node for node in ast.walk(loop.test) if isinstance(node, ast.Name)]
    others = [node for node in names if not (_calls(parents.get(node, node), "len") or (by_truth and is_truth(node)))]
    return {node.id for node in names} - {node.id for node in others}


def keeps_to_itself(loop: Loop, name: str, readers: Collection[str]) -> bool:
    """Whether its body only indexes the variable, goes over it, or passes it alone to one of the `readers`."""
    nodes, reads = [node for statement in loop.body for node in ast.walk(statement)], set[ast.AST]()
    for node in nodes:
        match node:
            case ast.Subscript(value=read, ctx=ast.Load()) | ast.For(iter=read):
                reads.add(read)
            case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[read]):
                reads.add(read)
            case ast.Call(ast.Name(function), [read], []) if function in readers:
                reads.add(read)
    return all(node in reads for node in nodes if isinstance(node, ast.Name) and node.id == name)


def is_idle_for_ever(loop: Loop) -> bool:
    """Whether it is `while True: pass`, in some spelling."""
    is_true = isinstance(loop, ast.While) and isinstance(loop.test, ast.Constant) and bool(loop.test.value)
    return is_true and all(isinstance(statement, ast.Pass | ast.Continue) for statement in loop.body)


def has_way_out(loop: Loop) -> bool:
    """Whether it holds a `return`, `yield` or `await`, or a `break` of its own."""
    leaves = (ast.Return, ast.Yield, ast.YieldFrom, ast.Await, ast.AsyncFor, ast.AsyncWith)
    nodes = [node for statement in loop.body for node in ast.walk(statement)]
    inner = {each for node in nodes if isinstance(node, Loop) for part in node.body for each in ast.walk(part)}
    return any(isinstance(node, leaves) or (isinstance(node, ast.Break) and node not in inner) for node in nodes)


class NameUses:
    """What a loop does with each name, in those of its statements that have one of `lines`.

    An attribute goes by its name after a dot, such as `.count`, whatever object has it.
    """

    def __init__(self, loop: Loop, lines: Collection[int]) -> None:
        self.uses: defaultdict[str, set[NameUse]] = defaultdict(set)
        self.passed_to: defaultdict[str, set[str]] = defaultdict(set)
        self.comparisons: list[tuple[ast.expr, ast.expr]] = []  # in the condition
        self.steps: defaultdict[str, list[ast.expr]] = defaultdict(list)  # what is added to a name, or taken from it
        self._lines = lines
        if isinstance(loop, ast.For):
            self._other(loop.target)
        elif has_plain_condition(loop):
            self._condition(loop.test)
        else:
            self._other(loop.test)
        for statement in loop.body:
            self._visit(statement)

    def _other(self, *nodes: ast.AST) -> None:
        for node in nodes:
            match node:
                case ast.Compare(key, [ast.In() | ast.NotIn()], [ast.Name(name)]):
                    self.uses[name].add(NameUse.SEARCHED)
                    self._other(key)
                    continue
                case ast.Name(name):
                    self.uses[name].add(NameUse.OTHER)
                case ast.Attribute(attr=name):
                    self.uses[f".{name}"].add(NameUse.OTHER)
            for name in _bound_without_a_name_node(node):
                self.uses[name].add(NameUse.OTHER)
            self._other(*ast.iter_child_nodes(node))

    def _bare(self, node: ast.expr, use: NameUse, into: str = "") -> None:
        """Only a name that stands alone has this use."""
        if isinstance(node, ast.Name):
            self.uses[node.id].add(use)
            self.passed_to[node.id].update([into] if into else [])
        else:
            self._other(node)

    def _condition(self, test: ast.expr) -> None:
        match test:
            case ast.BoolOp(values=parts):
                for part in parts:
                    self._condition(part)
            case ast.UnaryOp(ast.Not(), part):
                self._condition(part)
            case _:
                sides = [test.left, *test.comparators] if isinstance(test, ast.Compare) else [test, ast.Constant(0)]
                self.comparisons += zip(sides, sides[1:], strict=False)
                for side in sides:
                    self._bare(side, NameUse.COMPARED)

    def _visit(self, node: ast.AST) -> None:
        if isinstance(node, ast.stmt) and not any(node.lineno <= n <= (node.end_lineno or n) for n in self._lines):
            return
        match node:
            case ast.Expr(
                ast.Call(
                    ast.Attribute(ast.Name() | ast.Attribute() as target, "append" | "extend" as method), [item], []
                )
            ):
                name = self._target(target)
                self.uses[name].add(NameUse.APPENDS)
                self.uses[f".{method}"].add(NameUse.OTHER)
                self._bare(item, NameUse.PASSED_ON if method == "append" else NameUse.OTHER, name)
            case ast.Expr(ast.Call(ast.Name("print") as function, values, [] | [ast.keyword("end" | "sep")] as rest)):
                self._other(function, *rest)
                for value in values:
                    for part in _fields(value):
                        self._bare(part, NameUse.PRINTED)
            case ast.AugAssign(ast.Name() | ast.Attribute() as target, operator, operand) if use := _arithmetic(
                operator
            ):
                self._changes(self._target(target), use, operand)
            case ast.Assign([ast.Name() | ast.Attribute(ast.Name()) as target], ast.BinOp(same, operator, operand)) if (
                use := _arithmetic(operator)
            ) and ast.unparse(same) == ast.unparse(target):
                self._changes(self._target(target), use, operand)
            case ast.stmt() if tally := _tally(node):
                self.uses[tally[0]].add(NameUse.TALLIES)
                self.uses[".get"].add(NameUse.OTHER)
                self._other(*tally[1])
            case ast.Assign([ast.Name(name)], ast.BinOp(operand, ast.Add(), ast.Name(same))) if same == name:
                self._changes(name, NameUse.ADDS, operand)
            case ast.stmt() | ast.excepthandler() | ast.match_case() if not isinstance(node, DEFINITIONS):
                for name in _bound_without_a_name_node(node):
                    self.uses[name].add(NameUse.OTHER)
                for child in ast.iter_child_nodes(node):
                    self._visit(child)
            case _:
                self._other(node)

    def _target(self, node: ast.Name | ast.Attribute) -> str:
        if isinstance(node, ast.Name):
            return node.id
        self._other(node.value)
        return f".{node.attr}"

    def _changes(self, name: str, use: NameUse, operand: ast.expr) -> None:
        self.uses[name].add(use)
        self.steps[name].append(operand)
        self._bare(operand, NameUse.PASSED_ON, name)


def _tally(statement: ast.stmt) -> tuple[str, list[ast.expr]] | None:
    """The table and the keys, if the statement only sets a count to a whole number, or adds one to it."""
    match statement:
        case ast.AugAssign(ast.Subscript(ast.Name(name), key), ast.Add(), ast.Constant(int())) | ast.Assign(
            [ast.Subscript(ast.Name(name), key)], ast.Constant(int())
        ):
            return name, [key]
        case ast.Assign([ast.Subscript(ast.Name(name), key)], ast.BinOp(count, ast.Add(), ast.Constant(int()))):
            match count:
                case ast.Subscript(ast.Name(same), other) | ast.Call(
                    ast.Attribute(ast.Name(same), "get"), [other, ast.Constant(int())], []
                ) if same == name:
                    return name, [key, other]
    return None


def _arithmetic(operator: ast.operator) -> NameUse | None:
    if isinstance(operator, ast.Add | ast.Sub):
        return NameUse.ADDS
    return NameUse.SCALES if isinstance(operator, ast.Mult | ast.Div) else None


def _fields(value: ast.expr) -> Iterator[ast.expr]:
    """The value, or the fields of an f-string. One with a format stays whole."""
    for part in value.values if isinstance(value, ast.JoinedStr) else [value]:
        yield part.value if isinstance(part, ast.FormattedValue) and not part.format_spec else part


def _calls(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == name


def _bound_without_a_name_node(node: ast.AST) -> list[str]:
    """What `def`, `import`, `except ... as` and patterns bind."""
    names = (getattr(node, field, None) for field in ("name", "asname", "rest"))
    return [name.partition(".")[0] for name in names if isinstance(name, str)]
