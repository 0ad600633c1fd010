import inspect
import random
from collections.abc import Iterable
from unittest.mock import patch

import numpy as np
import pytest
import torch

from autograder.bridge.ambient import SEEDS
from autograder.bridge.trusted import Refused, Unsendable
from tests.bridge.ends import bridge_to

SOURCE = """
    import enum, random, numpy as np, torch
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
    def pry(function): return [name for name in ("__globals__", "__code__", "__closure__") if hasattr(function, name)]
    def greet(greeting="hello"): print(greeting, input("name? "))
    def draw(): return random.random(), np.random.rand()
    net = torch.nn.Linear(2, 1)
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


def test_a_subclass_compares_by_its_base_value(get):
    stack = get("Stack")()
    stack.push(1)
    assert isinstance(stack, list) and stack == [1] and not (stack == [2])  # noqa: SIM201
    assert get("Colour").RED == 1 and get("Colour").RED.name == "RED"


@pytest.mark.parametrize(
    "use", [lambda it: it == 5, lambda it: [it] == [5], lambda it: it + 5, lambda it: it.equals(5)]
)
def test_a_proxy_gets_no_verdict_that_the_reference_did_not_need(bridge, get, use):
    use(get("Money")(1))
    needed = frozenset(bridge.used)
    bridge.begin(needed)
    use(get("Money")(1))
    bridge.begin(frozenset({"attributes"}))
    with pytest.raises(Refused):
        use(get("Money")(1))
    assert isinstance(bridge.fault, Refused)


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
    with pytest.raises(Unsendable):
        get("pry")(object())


def test_print_and_input_reach_the_tests_own(get):
    greet = get("greet")
    with patch("builtins.input", return_value="Ada"), patch("builtins.print") as printed:
        greet()
    printed.assert_called_once_with("hello", "Ada")


def test_a_tests_seed_holds_for_the_students_code(get):
    SEEDS.begin()
    for _ in range(2):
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
    bridge.begin(None, lasting=True)
    money = get("Money")(1)
    money.history.append("paid")
    assert money.history == ["paid"] and money.history is money.history
