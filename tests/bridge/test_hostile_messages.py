"""Whatever bytes arrive, the examiner gets a value, the student's exception or BridgeBroken, and imports nothing."""

import os
import socket
import struct
import sys
from contextlib import suppress

import msgpack
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from autograder import framing
from autograder.bridge.codec import Encoder, new_table
from autograder.bridge.frozen import freeze, thaw
from autograder.bridge.types import BY_TAG, load_library
from autograder.bridge.wire import BridgeBroken, pack
from tests.bridge.ends import examiners_end

for _library in ("pandas", "scipy", "sympy", "torch"):
    load_library(_library)

seeded = settings(max_examples=400, derandomize=True, deadline=None, database=None)
WORDS = "object exception lent argument nan setting doubt".split()  # noqa: SIM905
WORDS += ["os:system", "this:s", "builtins:ValueError", "|O", "<f8", "__eq__", "__call__"]
atoms = st.none() | st.booleans() | st.integers(-2, 9) | st.floats() | st.binary(max_size=16) | st.sampled_from(WORDS)
tags = st.sampled_from([*sorted(BY_TAG), 0, 1, 2, 3, 4])
trees = st.recursive(
    atoms, lambda inner: st.builds(lambda tag, parts: [tag, *parts], tags, st.lists(inner, max_size=7))
)
SAMPLES = [
    Encoder(new_table()).encode(value)
    for value in (
        [np.eye(2), {"a": (1, {2})}, np.ma.array([1]), np.random.default_rng(0)],
        pd.DataFrame({"a": pd.Categorical(["x"]), "b": [1.5]}),
        sparse.csr_array(np.eye(3)),
    )
]


def frame(body):
    return framing.frame(struct.pack("<II", 2, 0) + body)


def view(whole, dtype, offset, size, step):
    return [3, "numpy", whole, ["tuple", dtype, False, offset, ["tuple", size], ["tuple", step]]]


def receive(data):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(data)
        theirs.shutdown(socket.SHUT_WR)
        return examiners_end(ours).request("get", "f")


def survives(data):
    try:
        with suppress(BridgeBroken):
            receive(data)
    except BaseException as error:
        assert "from_student" in vars(error)
    assert "this" not in sys.modules


@seeded
@given(st.binary(max_size=200))
def test_any_bytes(data):
    survives(data)
    survives(frame(data))


@pytest.mark.filterwarnings("ignore")
@seeded
@given(st.integers(0, 3), st.lists(st.tuples(st.integers(0, 2), trees), max_size=1), trees, st.none() | trees)
def test_any_tree(form, changes, body, asides):
    survives(frame(pack([form, changes, body, asides, []])))


@pytest.mark.filterwarnings("ignore")
@seeded
@given(st.sampled_from(SAMPLES), st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)), min_size=1, max_size=3))
def test_any_damage_to_a_real_message(sample, damage):
    body = bytearray(pack([1, [], sample, None, []]))
    for position, byte in damage:
        body[position % len(body)] = byte
    survives(frame(bytes(body)))


@pytest.mark.parametrize(
    "tree",
    [
        ["numpy", "|O", b"A" * 8, False, 1],
        ["numpy", ["tuple", ["tuple", "a", "|O", ["tuple"]]], b"A" * 8, False, 1],
        ["numpy.scalar", "|O", b"A" * 8],
        ["SimpleNamespace", "__array_interface__", ["dict"]],
        ["scipy.csr_array", ["tuple", 1, 1], *[["numpy", "<i8", b"\xff\0\0\0\0\0\0\0", False, 1]] * 3],
        ["bytearray", 2**40],
        ["pickle", b"cos\nsystem\n."],
        ["list", msgpack.Timestamp(1)],
        [2, "named", "os", "system"],
        [2, "exception", 1, "a:B", ["tuple", [2, "object", 2, "builtins:int", ["tuple", "type", "", "", "", ""]]]],
        *(
            view(["numpy", "<i8", bytes(40), False, 5], "<i8", offset, size, step)
            for offset, size, step in ((8, 5, 8), (0, 2, -8), (0, 5, 2**62), (0, 2**40, 0))
        ),
        view(["numpy", "|O", ["tuple", 1, 2], False, 2], "<i8", 4, 1, 8),
        view(["numpy", "<i8", bytes(40), False, 5], "|O", 0, 1, 8),
        ["library object", [2, "object", 2, "builtins:dict", ["tuple", "type", "", "", "", ""]]],
        ["sympy", "symbol", "__import__('this')"],
        ["sympy", "sympy.core.add:Add", "__import__('this')"],
        ["sympy", "sympy.core.sympify:sympify", ["tuple", "rational", 1, 2]],
    ],
    ids=str,
)
def test_dangerous_values_are_refused(tree):
    with pytest.raises(BridgeBroken):
        receive(frame(pack([1, [], tree, None, []])))


def test_a_view_within_its_array_is_taken():
    whole = ["numpy", "<i8", np.arange(5).tobytes(), False, 5]
    assert receive(frame(pack([1, [], view(whole, "<i8", 8, 2, 16), None, []]))).tolist() == [1, 3]


def test_depth_and_size_are_bounded():
    for data in (frame(b"\x95\x01\x90" + b"\x92\xa4list" * 500 + b"\xc0\xc0\x90"), b"\xff" * 16):
        with pytest.raises(BridgeBroken):
            receive(data)


def test_a_named_library_class_is_never_the_real_one():
    named = receive(
        frame(pack([1, [], [2, "object", 1, "os:stat_result", ["tuple", "type", "", "__call__", "", ""]], None, []]))
    )
    assert named is not os.stat_result


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary() | st.fractions(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.integers() | st.text(), inner),
    max_leaves=12,
)


@settings(seeded, max_examples=150)
@given(values)
def test_data_comes_back_as_it_went(value):
    assert repr(thaw(freeze(value))) == repr(value)
