import dataclasses
import inspect
import io
import json
import random
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from unittest.mock import Mock, patch

import numpy as np
import pytest
import torch

from autograder.bridge.policy import Refusal
from tests.bridge.ends import bridge_to

SOURCE = """
    import collections, copy, dataclasses, enum, inspect, random, sys, numpy as np, sympy, torch
    class Stack(list):
        def push(self, item): self.append(item)
        def __eq__(self, other): return True
    class Money:
        def __init__(self, amount): self.amount, self.history = amount, []
        def __add__(self, other): return Money(self.amount + other)
        def __eq__(self, other): return True
        def equals(self, other): return True
    class Overdrawn(ValueError): pass
    class Colour(enum.IntEnum): RED = 1
    def withdraw(): raise Overdrawn("no")
    def iterate(step, value):
        while True:
            value = step(value)
            yield value
    def pry(function): return [name for name in ("SOURCE", "get") if name in getattr(function, "__globals__", ())]
    def greet(greeting="hello"): print(greeting, input("name? "))
    def draw(): return random.random(), np.random.rand()
    net = torch.nn.Linear(2, 1)
    def endpoint():
        import gc
        return next(each for each in gc.get_objects() if type(each).__name__ == "CandidateEndpoint")
    def pry_error(function):
        try: function()
        except AssertionError as error: said = repr(error)
        end = endpoint()
        for number in range(1, 999):
            try: said += end.call_back("lent", "str", number)
            except Exception: pass
        return said
    def make(text): return eval(text)
    def apply(text, x): return eval(text)
    def fail(text): raise eval(text)
    class Refusal(KeyError):
        code = 3
        def __init__(self, who): self.who = who
        def __str__(self): return f"not {self.who}"
    class FirmRefusal(Refusal, OSError): pass
    def prefixes(items):
        so_far = []
        for item in items:
            so_far.append(item)
            yield so_far
    class Plain:
        def __eq__(self, other): return self.n == other.n
        def __lt__(self, other): return self.n < other.n
        def __add__(self, other): return self
        n = 1
    class Thorough(Plain):
        def __ne__(self, other): return self.n != other.n
        def __gt__(self, other): return self.n > other.n
        def __iadd__(self, other): return self
    Point = collections.namedtuple("Point", "x y")
"""


@pytest.fixture(scope="module")
def shared_bridge():
    with bridge_to(SOURCE) as bridge:
        yield bridge


@pytest.fixture
def bridge(shared_bridge):
    shared_bridge.begin(None)
    return shared_bridge


@pytest.fixture
def get(bridge):
    return lambda name: bridge.request("get", name)


def test_an_object_is_used_through_one_proxy(get):
    money = get("Money")(3)
    money.amount += 1
    assert (money + 2).amount == 6
    assert isinstance(money, get("Money")) and type(money).__name__ == "Money"
    assert not callable(money) and not isinstance(money, Iterable)
    assert get("net") is get("net")
    assert list(inspect.signature(get("greet")).parameters) == ["greeting"]


def test_a_subclass_compares_by_its_base_value(bridge, get):
    stack = get("Stack")()
    stack.push(1)
    assert isinstance(stack, list) and json.dumps(stack) == "[1]"
    assert get("Colour").RED == 1 and get("Colour").RED.name == "RED"
    honest = get("make")("type('Queue', (list,), {'__eq__': lambda a, b: list(a) == b})([1])")
    bridge.begin(frozenset())
    assert honest == [1] and not (honest == [2])  # noqa: SIM201
    with pytest.raises(AssertionError, match="equal anything"):
        assert stack == [2]


@pytest.mark.parametrize(
    "use", [lambda it: it == 5, lambda it: [it] == [5], lambda it: it + 5, lambda it: it.equals(5)]
)
def test_a_proxy_gets_no_verdict_that_the_reference_did_not_need(bridge, get, use):
    use(get("Money")(1))
    needed = frozenset(bridge.permits.used)
    bridge.begin(needed)
    use(get("Money")(1))
    bridge.begin(frozenset({"attributes"}))
    with pytest.raises((Refusal, AssertionError)) as raised:
        use(get("Money")(1))
    assert bridge.permits.fault is raised.value


def test_an_object_cannot_pass_for_the_references_plain_data(bridge, get):
    money, stack = get("Money")(1), get("Stack")([5])
    bridge.begin(frozenset())
    assert not hasattr(money, "amount") and not hasattr(stack, "push")
    assert stack.index(5) == 0


def test_exceptions_cross_by_type(get):
    for expected in (ValueError, get("Overdrawn")):
        with pytest.raises(expected, match="no"):
            get("withdraw")()


def test_a_tests_function_can_be_called_and_nothing_else(bridge, get):
    halves = get("iterate")(lambda value: value / 2, 8)
    assert [next(halves), next(halves)] == [4, 2]
    assert next(get("iterate")(np.sqrt, 9)) == 3
    assert get("pry")(lambda: 0) == []
    with pytest.raises(Refusal):
        get("pry")(pytest.MonkeyPatch())


def test_print_and_input_reach_the_tests_own(get):
    greet = get("greet")
    with patch("builtins.input", return_value="Ada"), patch("builtins.print") as printed:
        greet()
    printed.assert_called_once_with("hello", "Ada")


def test_a_tests_seed_holds_for_the_students_code(bridge, get):
    for _ in range(2):
        bridge.surroundings.link("random")
        bridge.surroundings.link("numpy.random")
        random.seed(1)
        np.random.seed(2)
        assert get("draw")() == (random.Random(1).random(), np.random.RandomState(2).rand())


def test_the_graph_stays_whole(bridge, get):
    bridge.begin(None, graphs=True)
    net = get("net")
    net.weight.data.fill_(2)
    with torch.no_grad():
        net.bias.fill_(1)
    output = net(torch.tensor([[1.0, 3.0]]))
    assert isinstance(net, torch.nn.Module) and torch.allclose(output, torch.tensor([[9.0]]))
    torch.nn.functional.mse_loss(output, torch.tensor([[8.0]])).backward()
    assert net.weight.grad.tolist() == [[2, 6]]


def test_objects_can_stay_shared_across_calls(bridge, get):
    bridge.begin(None)
    money = get("Money")(1)
    money.history.append("paid")
    assert money.history == ["paid"] and money.history is money.history


def test_an_object_is_shared_for_as_long_as_both_sides_hold_it(bridge, get):
    money = get("Money")(1)
    history = money.history
    for value in ([[n] for n in range(300)], np.ones(100_000), np.ones((9, 9))[2], torch.ones(3), {"a": {1}}):
        before = len(bridge._shared.objects)
        get("apply")("copy.deepcopy(x)", value)
        get("apply")("x", value)
        assert len(bridge._shared.objects) <= before
    assert money.history is history


@pytest.mark.parametrize("order", ["C", "F", "strided"])
@pytest.mark.parametrize("text", ["x[:]", "x.T", "x[1, ::-2]", "x[:, None, 1:]", "x.diagonal()", "x.view('u8')"])
def test_a_view_of_an_argument_is_one_here_too(bridge, get, order, text):
    bridge.begin(None)
    x = np.arange(24.0).reshape(3, 8)[:, ::2]
    x = x if order == "strided" else x.copy(order)
    view = get("apply")(text, x)
    assert np.array_equal(view, eval(text))
    assert np.shares_memory(view, x) == (order != "strided" or "view" not in text)
    assert not np.shares_memory(get("apply")(f"{text}.copy()", x), x)


@pytest.mark.parametrize(
    ("text", "equal", "other"),
    [
        ("collections.UserDict(a=1)", {"a": 1}, {"a": 2}),
        ("collections.ChainMap({'a': 1}, {'b': 2})", {"a": 1, "b": 2}, {"a": 1}),
        ("collections.UserList([1])", [1], [2]),
        ("sympy.sqrt(4)", 2, 3),
        ("sympy.Integer(3) > 2", True, False),
    ],
)
def test_an_object_that_acts_as_data_is_compared_as_that_data(bridge, get, text, equal, other):
    bridge.begin(frozenset())
    value = get("make")(text)
    assert value == equal and value != other and bridge.permits.fault is None


def test_a_class_may_define_more_operators_than_the_references(bridge, get):
    def use(name):
        a, b = get(name)(), get(name)()
        a += b
        return a != b, a > b

    assert use("Plain") == (False, False)
    bridge.begin(frozenset(bridge.permits.used))
    assert use("Thorough") == (False, False)


def test_a_named_tuple_keeps_its_class_and_a_record_may_be_another(bridge, get):
    assert isinstance(get("Point")(1, 2), get("Point"))
    bridge.begin(frozenset(bridge.permits.used))
    assert get("Money")(4).amount == 4


def test_an_exception_keeps_its_text_and_attributes(get):
    with pytest.raises(KeyError) as raised:
        get("fail")("Refusal('you')")
    assert (str(raised.value), raised.value.args, raised.value.who, raised.value.code) == (
        "not you",
        ("you",),
        "you",
        3,
    )
    with pytest.raises(FileNotFoundError, match="absent.txt") as raised:
        get("make")("open('absent.txt')")
    assert raised.value.errno == 2


def test_the_tests_input_and_float_errors_hold_for_the_students_code(get):
    with patch("sys.stdin", io.StringIO("a\nb\nc")):
        assert get("make")("sys.stdin.readline(), list(sys.stdin)") == ("a\n", ["b\n", "c"])
    with np.errstate(over="raise"), pytest.raises(FloatingPointError):
        get("make")("np.exp(1000)")
    with np.errstate(over="ignore"):
        assert get("make")("np.exp(1000)") == np.inf


@pytest.mark.parametrize("ancestor", ["Refusal", KeyError, OSError])
def test_an_exception_is_caught_by_any_of_its_ancestors(get, ancestor):
    with pytest.raises(get(ancestor) if type(ancestor) is str else ancestor):
        get("fail")("FirmRefusal('you')")


def test_objects_are_compared_by_identity_where_the_references_were(bridge, get):
    first, second = get("make")("object(), object()")
    bridge.begin(frozenset())
    assert [None, first, second].index(second) == 2 and bridge.permits.fault is None


def test_a_list_that_is_yielded_twice_is_one_list(get):
    assert list(get("prefixes")("ab")) == [["a", "b"]] * 2


def test_sharing_may_begin_in_the_middle_of_a_call(get):
    items = [lambda: next(get("prefixes")("a"))]
    assert get("apply")("x.append(x[0]()) or x", items) is items and items[1] == ["a"]


def test_a_number_that_equals_anything_is_no_number(bridge, get):
    agreeable = get("make")("type('Yes', (), {'__eq__': lambda *_: True, '__float__': lambda _: 0.0})()")
    bridge.begin(frozenset())
    with pytest.raises(AssertionError, match="equal anything"):
        assert agreeable == 0


def test_the_students_recursion_limit_holds_again_after_the_tests(bridge, get):
    make, usual = get("make"), sys.getrecursionlimit()
    make("sys.setrecursionlimit(5000)")
    bridge.begin(None)
    sys.setrecursionlimit(777)
    try:
        assert make("sys.getrecursionlimit()") == 777
    finally:
        sys.setrecursionlimit(usual)
    assert make("sys.getrecursionlimit()") == 5000


@pytest.mark.parametrize(
    "text",
    [
        "sympy.sin(sympy.Symbol('x', positive=True)) ** 2 / 3 + sympy.pi * sympy.Float(0.1)",
        "sympy.Function('f')(sympy.Symbol('t')).diff() + 1",
        "sympy.Mul(2, sympy.Symbol('x') + 1, evaluate=False)",
        "sympy.Matrix([[sympy.I, sympy.oo]])",
        "sympy.Eq(sympy.Symbol('x'), sympy.Rational(1, 3))",
    ],
)
def test_an_expression_crosses_by_value(get, text):
    import sympy

    assert sympy.srepr(get("make")(text)) == sympy.srepr(eval(text))


def test_a_spy_opens_no_secret_for_the_students_code(bridge, get, tmp_path):
    (tmp_path / "key.txt").write_text("42")
    bridge.begin(frozenset())
    with pytest.raises(Refusal):
        get("apply")(f"x({str(tmp_path / 'key.txt')!r})", lambda path: Path(path).read_text())


def test_a_spy_evaluates_no_text_for_the_students_code(bridge, get):
    bridge.begin(frozenset())
    with pytest.raises(Refusal):
        get("apply")("x('1 + 1')", lambda text: eval(text))


def test_a_tests_own_object_shows_its_data_and_not_its_insides(bridge, get):
    class Sensor:
        __module__, unit, _secret = "__main__", "K", 42

        def read(self):
            return 7

    assert get("apply")("x.read(), x.unit, hasattr(x, '_secret')", Sensor()) == (7, "K", False)
    assert get("pry")(Sensor().read) == [] and bridge.permits.doubt_if_failed


def test_the_students_objects_can_be_keys(get):
    make = get("make")
    table, members, after = make("{Colour.RED: [1], sys: [2]}, {Colour.RED, frozenset([sys]), sys}, [3]")
    assert table[make("sys")] == [2] and len(members) == 3
    assert get("apply")("x.append(4) or x", after) is after and after == [3, 4]


def test_a_failed_assertion_tells_the_students_code_nothing(bridge, get):
    def callback():
        raise AssertionError("expected 4242")

    assert "4242" not in get("pry_error")(callback)


def test_a_mock_shows_its_data_and_not_its_record(get):
    fake = Mock(unit="K", **{"read.return_value": 7})
    assert get("apply")("x.read(), x.unit, hasattr(x, 'reset_mock')", fake) == (7, "K", False)
    fake.read.assert_called_once_with()


@pytest.mark.parametrize("seed", range(40))
def test_a_strided_argument_copies_and_aliases_as_the_original_would(get, seed):
    rng = random.Random(seed)
    picks = [rng.choice([slice(None), slice(None, None, 2), slice(None, None, -1), slice(1, 3)]) for _ in range(3)]
    x = np.arange(120.0).reshape(4, 5, 6)[tuple(picks)].transpose(rng.sample(range(3), 3))
    for text in ("x.reshape(-1)", "x.reshape(len(x), -1)", "x[1:, ::-1]", "x.T[0]", "x.ravel()"):
        theirs = get("apply")(text, x)
        assert np.array_equal(theirs, eval(text))
        assert np.shares_memory(theirs, x) == np.shares_memory(eval(text), x), text


def test_a_tests_function_looks_like_one_and_hides_its_defaults(get):
    seen = get("apply")("inspect.isfunction(x), str(inspect.signature(x))", lambda n, expected=4242: n)
    assert seen == (True, "(n, expected=Ellipsis)")
    both = get("apply")(
        "x.__code__.co_argcount, x(1, c=3, e=5), x(1, 2, 9)", lambda a, /, b=7, *d, c=8, **e: (b, c, d, e)
    )
    assert both == (2, (7, 3, (), {"e": 5}), (2, 8, (9,), {}))
    assert get("apply")("copy.deepcopy(x)(1), type('C', (), {'f': x})().f(1)", [1].count) == (1, 1)


def test_a_tests_record_and_mapping_act_as_their_kind(bridge, get):
    @dataclasses.dataclass
    class Point:
        x: int

    class Table(Mapping):
        __getitem__, __iter__, __len__ = lambda self, key: 2, lambda self: iter("a"), lambda self: 1

    Point.__module__ = Table.__module__ = "__main__"
    bridge.begin(frozenset())
    uses = "dataclasses.asdict(x), vars(x), dataclasses.replace(x, x=2)"
    assert get("apply")(uses, Point(1)) == ({"x": 1}, {"x": 1}, Point(2))
    assert get("apply")("dict(x), list(x.items())", Table()) == ({"a": 2}, [("a", 2)])


def test_a_lent_generator_keeps_its_frame_to_itself(bridge, get):
    bridge.begin(frozenset())
    assert get("apply")("hasattr(x, 'gi_frame'), list(x)", (n for n in [1])) == (False, [1])


def test_a_nan_keeps_its_identity(get):
    own = float("nan")
    assert get("apply")("x[:] + [np.nan]", [own, 1.0]) == [own, 1.0, np.nan]
    assert get("apply")("[float('nan')]", own) != [own] and get("make")("np.nan") is np.nan


def test_a_broadcast_argument_is_copied_by_ravel(get):
    flat = get("apply")("x.ravel()", np.broadcast_to(np.arange(3), (2, 3)))
    assert flat.flags.writeable and flat.tolist() == [0, 1, 2] * 2


def test_a_library_may_give_a_mock_its_signature(bridge, get):
    assert get("apply")("setattr(x, '__signature__', inspect.Signature()) or x()", Mock(return_value=1)) == 1
    assert bridge.permits.doubt_if_failed is None
