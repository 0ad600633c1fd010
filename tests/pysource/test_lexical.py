"""The one answer to "is it a stub?", and to which statement defines a name."""

import pytest

from autograder.pysource.lexical import definition_texts, is_stub, reached_from

RAISE = "raise NotImplementedError"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"# YOUR CODE HERE\n{RAISE}()", True),
        (f"def f(): {RAISE}", True),
        (f'def f(\n    x,\n):\n    """Return x."""\n    y = x\n    {RAISE}("return it")', True),
        (f"class A:\n    def f(self):\n        return 1\n    async def g(self):\n        {RAISE}", True),
        (f"def f(x):\n    return x\n    {RAISE}", False),
        (f"def f(x):\n    if x:\n        {RAISE}\n    print(x)", False),
        (f"def f(x):\n    # {RAISE}\n    print('''\n{RAISE}''')", False),
        (f"def f():\n    def later():\n        {RAISE}\n    return later", False),
    ],
)
def test_stubs(source, expected):
    assert is_stub(source) is expected


def test_a_function_is_displaced_by_neither_a_stub_nor_a_scratch_statement():
    texts = definition_texts(["def f(): return 0\ndef f(): return g()", f"def f(): {RAISE}\nf = f()", "g = h"])
    assert texts == {"f": "def f(): return g()", "g": "g = h"}
    assert "h" in reached_from(["f"], texts)
