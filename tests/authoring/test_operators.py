import ast

import pytest

from autograder.authoring.operators import mutate


def mutants(body):
    tree = ast.parse(f"def f(a, b):\n    {body}")
    original = ast.dump(tree)
    found = ["; ".join(map(ast.unparse, tree.body[0].body)) for _ in mutate(tree)]
    assert ast.dump(tree) == original
    return found


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return a + b * a", ["return a - b * a", "return a + b / a"]),
        ("return a < b", ["return a <= b", "return a > b"]),
        ("return not a or True", ["return not a and True", "return a or True", "return not a or False"]),
        ("return a[-1]", ["return a[0]", "return a[1]"]),
        ("return a[b:]", ["return a[b + 1:]"]),
        ("return range(a)", ["return range(a - 1)", "return range(a + 1)"]),
        ("return a.std(axis=0)", ["return a.std()", "return a.std(axis=1)"]),
        ("return g(a, b).T", ["return g(a, b)", "return g(b, a).T"]),
        ("return max(a, b)", ["return min(a, b)"]),
        ("return a, b", ["return (b, a)"]),
        ("c = a; c = b; a.clear()", ["c = a; pass; a.clear()", "c = a; c = b; pass"]),
        (
            "'Text.'; print(a + 1); assert a > 0; c: g[1] = a; raise E(a + 1)",
            ["'Text.'; print(a + 1); assert a > 0; c: g[1] = a; pass"],
        ),
    ],
)
def test_each_kind_of_change(body, expected):
    assert mutants(body) == expected
