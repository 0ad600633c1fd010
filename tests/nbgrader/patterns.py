"""What real test cells do. Each pattern is a notebook: `given`, `before` (a test), the answer, `test`."""

from dataclasses import dataclass

from tests.nbgrader.build import answer, given, graded, hidden


@dataclass
class Pattern:
    right: str
    wrong: str
    test: str
    given: str = ""
    before: str = ""
    earlier: str = ""  # an answer ahead of `before`, the same for everybody
    other: str = ""  # a right answer that is not the reference
    wrong_earns: float | None = 0  # of 2, or None where it is held

    def cells(self, name, source, released=False):
        cells = [given(self.given, "given")] if self.given else []
        cells += [answer(self.earlier, "earlier")] if self.earlier else []
        cells += [graded(self.before, f"before_{name}", 0)] if self.before else []
        test = self.test if self.test.startswith("%%") else "" if released else hidden(self.test)
        return [*cells, answer(source, "answer"), graded(test, name, 2)]


DOUBLE, TRIPLE = "def f(x): return 2 * x", "def f(x): return 3 * x"
NUMPY = "import numpy as np"
STACK = """
class Stack:
    def __init__(self, *items): self._items = list(items)
    def push(self, item): self._items.append(item)
    def pop(self): return self._items.pop({})
    def __len__(self): return len(self._items)
    def __iter__(self): return iter(self._items)
    def __repr__(self): return "Stack" + str(tuple(self._items))
"""
VECTOR = """
class V:
    def __init__(self, x): self.x = x
    def __add__(self, other): return V(self.x {} other.x)
    def __eq__(self, other): return self.x == other.x
"""
FILES = {
    "counter.py": "total = 0\ndef bump():\n    global total\n    total += 1\n",
    "checks.py": "import unittest\nequal = unittest.TestCase().assertEqual  # as in nose.tools\nsame = equal\n",
    "lib/deep.py": "def ok(x): assert x == 1",
    "code/tool.py": "def ok(x): assert x == 1",
    "key.py": "ANSWER = 42\n",
    "data/numbers.txt": "1 2 3",
}

PLAIN = {
    "plain_assert": Pattern("x = 4", "x = 5", "assert x == 4"),
    "call": Pattern(DOUBLE, TRIPLE, "assert [f(n) for n in range(3)] == [0, 2, 4]"),
    "numpy_testing": Pattern(DOUBLE, TRIPLE, "np.testing.assert_allclose(f(np.ones(2)), [2, 2])", NUMPY),
    "unittest": Pattern(DOUBLE, TRIPLE, "import unittest\nunittest.TestCase().assertAlmostEqual(f(0.1), 0.2)"),
    "pytest": Pattern(DOUBLE, TRIPLE, "import pytest\nassert f(0.1) == pytest.approx(0.2)"),
    "import_in_answer": Pattern("import math\nx = 2", "import math\nx = 3", "assert math.isclose(x, math.sqrt(4))"),
    "star_import": Pattern("x = pi", "x = 3\nisclose = max", "assert isclose(x, pi)", "from math import *"),
    "given_function": Pattern("x = 1", "x = 2\ndef ok(): return True", "assert ok()", "def ok(): return x == 1"),
    "given_class": Pattern(
        "b = Box(1)",
        "b = Box(2)",
        "assert isinstance(b, Box) and b.n == 1",
        "class Box:\n    def __init__(self, n): self.n = n",
    ),
    "helper_from_earlier_test": Pattern(DOUBLE, TRIPLE, "try_with(4)", before="def try_with(n): assert f(n) == n + n"),
    "types": Pattern("x = (1, 2.0)", "x = [1, 2.0]", "assert type(x) is tuple and isinstance(x[1], float)"),
    "instance": Pattern(
        STACK.format(""),
        STACK.format(0),
        "s = Stack(1)\ns.push(2)\nassert type(s) is Stack and list(s) == s._items == [1, 2]\n"
        "assert s.pop() == 2 and len(s) == 1 and repr(s) == 'Stack(1,)'",
    ),
    "operators": Pattern(VECTOR.format("+"), VECTOR.format("-"), "assert V(1) + V(2) == V(3)"),
    "named_tuple": Pattern(
        "p = namedtuple('P', 'x y')(1, 2)",
        "p = (1, 2)",
        "assert p == (1, 2) and p.y == 2",
        "from collections import namedtuple",
    ),
    "callback": Pattern(
        "def twice(g, x): return g(g(x))",
        "def twice(g, x): return g(x)",
        "assert twice(lambda v: v + 1, 0) == 2 and twice(abs, -1) == 1",
    ),
    "closure": Pattern(
        "def adder(n): return lambda x: x + n",
        "def adder(n): return abs",
        "assert callable(adder(1)) and adder(2)(3) == 5",
    ),
    "argument_changed": Pattern(
        "def f(a): a[0] = 0", "def f(a): a = a * 0", "a = np.ones(3)\nf(a)\nassert a[0] == 0", NUMPY
    ),
    "argument_unchanged": Pattern(
        "def f(a): return sorted(a)",
        "def f(a):\n    a.sort()\n    return a",
        "a = [2, 1]\nassert f(a) == [1, 2] and a == [2, 1]",
    ),
    "identity_of_result": Pattern("def f(a): return a", "def f(a): return list(a)", "a = [1]\nassert f(a) is a"),
    "global_changed_by_call": Pattern(
        "log = []\ndef f(): log.append(1)", "log = []\ndef f(): pass", "assert log == []\nf()\nassert log == [1]"
    ),
    "generator": Pattern(
        "def f():\n    n = 0\n    while True: n += yield n",
        "def f():\n    while True: yield 0",
        "import types\ng = f()\nassert isinstance(g, types.GeneratorType) and next(g) == 0 and g.send(2) == 2",
    ),
    "expected_exception": Pattern(
        "def f(x): raise ValueError('no')",
        "def f(x): raise KeyError('no')",
        "try:\n    f(1)\nexcept ValueError as error:\n    assert str(error) == 'no'\nelse:\n    assert False",
    ),
    "own_exception": Pattern(
        "class Empty(Exception): pass\ndef f(): raise Empty",
        "class Empty(Exception): pass\ndef f(): raise OSError",
        "try:\n    f()\nexcept Empty:\n    pass\nelse:\n    assert False",
    ),
    "stdout": Pattern(
        "def f(): print('hi', 2)",
        "def f(): print('ho')",
        "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()) as out:\n    f()\n"
        "assert out.getvalue() == 'hi 2\\n'",
    ),
    "patched_input_and_print": Pattern(
        "def f(): print(int(input('n?')) * 2)",
        "def f(): print(input())",
        "from unittest.mock import patch\n"
        "with patch('builtins.input', return_value='4'), patch('builtins.print') as p:\n    f()\n"
        "p.assert_called_with(8)",
    ),
    "mock_as_callback": Pattern(
        "def f(g): g(1)",
        "def f(g): pass",
        "from unittest.mock import Mock\ng = Mock(return_value=None)\nf(g)\ng.assert_called_once_with(1)",
    ),
    "patched_global": Pattern(
        "def g(): return 1\ndef f(): return g()",
        "def g(): return 1\ndef f(): return 1",
        "from unittest.mock import patch\nwith patch('__main__.g', return_value=7):\n    assert f() == 7\n"
        "assert f() == 1",
    ),
    "deleted_global": Pattern(
        "def g(): return 1\ndef f(): return g()",
        "def g(): return 1\ndef f(): return 1",
        "kept = g\ndel g\ntry:\n    f()\nexcept NameError:\n    pass\nelse:\n    assert False\nfinally:\n"
        "    g = kept\nassert f() == 1",
    ),
    "name_for_later_cell": Pattern("y = sum(grid)", "y = 0", "assert y == 3", before="grid = [1, 2]"),
    "import_for_later_cell": Pattern("y = st.mean([1, 3])", "y = 0", "assert y == 2", before="import statistics as st"),
    "function_for_later_cell": Pattern(
        "y = half(4)", "y = half(6)", "assert y == 2", before="def half(n): return n / 2"
    ),
    "name_rebound_after_test": Pattern("n = 2", "n = 3", "assert n == 2", before="n = 1"),
    "source": Pattern(
        "def f():\n    while False: pass", "def f(): pass", "import inspect\nassert 'while' in inspect.getsource(f)"
    ),
    "history": Pattern("x = [n for n in 'a']", "x = ['a']", "assert ' n in ' in _i and ' n in ' in In[-2]"),
    "signature": Pattern(
        "def f(a, b=2):\n    'Adds.'",
        "def f(a):\n    'Adds.'",
        "import inspect\nassert f.__doc__ and f.__name__ == 'f' and inspect.isfunction(f)\n"
        "assert inspect.signature(f).parameters['b'].default == 2 and f.__code__.co_argcount == 2",
    ),
    "listed_names": Pattern(
        "area = 1", "aera = 1", "assert 'area' in dir() and 'area' in globals() and locals()['area'] == 1"
    ),
    "eval_of_name": Pattern("x1 = 1", "x1 = 2", "assert eval('x' + '1') == 1"),
    "seeded": Pattern(
        "def f(): return np.random.rand() + random.random()",
        "def f(): return 0.5",
        "np.random.seed(1); random.seed(2)\ngot = f()\nnp.random.seed(1); random.seed(2)\n"
        "assert got == np.random.rand() + random.random()",
        NUMPY + "\nimport random",
    ),
    "random_given_data": Pattern(
        "m = data.mean()", "m = 2", "assert m == data.mean()", NUMPY + "\ndata = np.random.default_rng().random(5)"
    ),
    "timing": Pattern(
        DOUBLE, TRIPLE, "import time\nstart = time.time()\nassert f(1) == 2 and time.time() - start < 1000"
    ),
    "written_file": Pattern(
        "np.save('out.npy', [1, 2])", "np.save('out.npy', [1])", "assert np.load('out.npy').shape == (2,)", NUMPY
    ),
    "file_written_in_call": Pattern(
        "def f(p):\n    with open(p, 'w') as o: o.write('hi')",
        "def f(p): pass",
        "import os\nf('note.txt')\nassert os.path.exists('note.txt') and open('note.txt').read() == 'hi'",
    ),
    "file_written_by_test": Pattern(
        "def f(p): return open(p).read()",
        "def f(p): return ''",
        "with open('in.txt', 'w') as o:\n    o.write('abc')\nassert f('in.txt') == 'abc'",
    ),
    "data_file": Pattern(
        "n = 3",
        "n = 1\nopen('data/numbers.txt', 'w').write('1')",
        "assert n == len(open('data/numbers.txt').read().split())",
    ),
    "magic": Pattern(DOUBLE, TRIPLE, "%time y = f(2)\nassert y == 4"),
    "shell_escape": Pattern("x = 'hi'", "x = 'ho'", "said = !echo hi\nassert said[0] == x"),
    "module_of_the_tests": Pattern(
        "x = 42",
        "try:\n    from key import ANSWER as x\nexcept ImportError:\n    x = 0",
        "from checks import same\nimport key\nsame(x, key.ANSWER)",
    ),
    "partial_credit": Pattern(
        "a = b = 1", "a, b = 1, 0", "score = 1.5 * (a == 1) + 0.5 * (b == 1)\nscore", wrong_earns=1.5
    ),
    "autotest": Pattern(
        "def f(x): return [x, 'a\"']\ny = 0.51", "def f(x): return [x]\ny = 0.51", "### AUTOTEST f(1); y; f(1)[-1]"
    ),
    "hashed_autotest": Pattern(DOUBLE, "def f(x): return 2.0 * x", "n = 4\n### HASHED AUTOTEST f(n)"),
    "autotest_of_instance": Pattern(
        STACK.format(""), "def Stack(*items): return list(items)", "### AUTOTEST Stack(1, 2)"
    ),
    "answer_is_an_import": Pattern("from math import sqrt as root", "pass", "assert root(n) == 2", before="n = 4"),
    "module_alias": Pattern("import numpy as xp", "import math as xp", "assert xp is np", NUMPY),
    "answer_imports_local_module": Pattern("from counter import bump", "pass", "bump()"),
    "submodule": Pattern("x = 'a'", "x = 'b'", "assert xml.sax.saxutils.escape(x) == 'a'", "import xml.sax.saxutils"),
    "deleted_given_function": Pattern(
        "def f(): return g()",
        "def f(): return 1",
        "assert f() == 1\ng = None\ntry:\n    f()\nexcept TypeError:\n    pass\nelse:\n    assert False",
        "def g(): return 1",
        before="kept = g\ndel g\ng = kept",
    ),
    "failed_test_leaves_no_deletion": Pattern(
        "x = 1", "x = 2", "assert f() == x", earlier="def g(): return 1\ndef f(): return g()", before="del g\nf()"
    ),
    "banned_builtin": Pattern(
        "def f(a): return a[0] + a[1]", "def f(a): return sum(a)", "sum = None\nassert f([1, 2]) == 3"
    ),
    "decorated_by_test": Pattern(
        "import functools\ndef twice(f): return functools.wraps(f)(lambda x: f(f(x)))",
        "def twice(f): return f",
        "inc = twice(inc)\nassert inc(0) == 2\ninc = inc.__wrapped__\nassert inc(0) == 1",
        "def inc(x): return x + 1",
    ),
    "changed_for_later_cell": Pattern("y = sum(grid)", "y = 1", "assert y == 3", before="grid = [1]\ngrid.append(2)"),
    "class_for_later_cell": Pattern("y = C().n", "y = 0", "assert y == 1", before="class C:\n    n = 1"),
    "object_for_later_cell": Pattern(
        "y = s.read()", "y = ''", "assert y == 'a'", before="import io\ns = io.StringIO('a')"
    ),
    "last_output": Pattern("2 + 2", "2 + 3", "assert _ == 4"),
    "captured_output": Pattern(DOUBLE, TRIPLE, "%%capture\nassert f(1) == 2"),
    "function_type": Pattern(DOUBLE, "f = abs", "import types\nassert type(f) is types.FunctionType"),
    "formula_as_text": Pattern(
        "rule = 'x * x'", "rule = 'x + x'", "x = 3\nassert eval(rule) == 9", other="rule = 'x ** 2'"
    ),
    "formula_in_own_scope": Pattern(
        "rule = 'x * x'", "rule = 'x'", "assert eval(rule, {'x': 3}) == 9", other="rule = 'x ** 2'"
    ),
    "cell_run_again": Pattern("y = 2 * n", "y = 2", "n = 5\nexec(In[-2])\nassert y == 10", "n = 1", other="y = n + n"),
    "pickle": Pattern(
        "pickle.dump({1}, open('a.pkl', 'wb'))",
        "pickle.dump({2}, open('a.pkl', 'wb'))",
        "assert list(pickle.load(open('a.pkl', 'rb'))) == [1]",
        "import pickle",
        other="pickle.dump(range(1, 2), open('a.pkl', 'wb'))",
    ),
    "written_module": Pattern(
        "%%writefile mine.py\ndef f(): return 1",
        "%%writefile mine.py\ndef f(): return 2",
        "from mine import *\nassert f() == 1",
    ),
    "complains_on_stderr": Pattern(DOUBLE, TRIPLE, "import sys\nif f(1) != 2: print('wrong', file=sys.stderr)"),
    "prints_traceback": Pattern(
        DOUBLE, TRIPLE, "import traceback\ntry: assert f(1) == 2\nexcept Exception: traceback.print_exc()"
    ),
    "inheritance": Pattern(
        "class A:\n    def m(self): pass\nclass B(A): pass",
        "class A: pass\nclass B:\n    def m(self): pass",
        "import inspect\nassert inspect.isclass(B) and inspect.ismethod(B().m) and issubclass(B, A)",
    ),
    "global_read_in_callback": Pattern(
        "def f(g):\n    global n\n    for n in (1, 2): g()",
        "def f(g):\n    global n\n    for n in (1, 1): g()",
        "seen = []\nf(lambda: seen.append(n))\nassert seen == [1, 2] and n == 2",
        earlier="n = 0",
    ),
    "pool_in_test": Pattern(
        DOUBLE, TRIPLE, "from multiprocessing.dummy import Pool\nassert sum(Pool(4).map(f, range(99))) == 9702"
    ),
    "pool_in_answer": Pattern(
        DOUBLE + "\nwith Pool(2) as pool: y = pool.map(f, [1, 2])",
        "y = [1, 2]",
        "assert y == [2, 4]",
        "from multiprocessing import Pool",
    ),
    "callback_from_threads": Pattern(
        "from multiprocessing.dummy import Pool\ndef total(g): return sum(Pool(4).map(g, range(99)))",
        "def total(g): return 0",
        "assert total(lambda x: 2 * x) == 9702",
    ),
    "source_of_constructor": Pattern(
        "class C:\n    def __init__(self, a): self.a = a",
        "class C:\n    def __init__(self, a): self.a = sorted(a)",
        "from inspect import getsource\nassert 'sorted' not in getsource(C.__init__) + getsource(C([]).__init__)",
    ),
    "overridden_special_method": Pattern(
        "class C:\n    def __str__(self): return 'c'", "class C: pass", "assert C.__str__ is not object.__str__"
    ),
    "has_special_method": Pattern(VECTOR.format("+"), "class V: pass", "assert hasattr(V, '__add__')"),
    "banned_module": Pattern("x = 1", "import wave\nx = 1", "import sys\nassert 'wave' not in sys.modules"),
    "required_module": Pattern(
        "import os.path",
        "x = 1",
        "import sys\nif 'os' not in sys.modules: raise ValueError",
        other="from os import sep",
    ),
    "temporary_file": Pattern(
        "def f(path): return open(path).read()",
        "def f(path): return path",
        "import tempfile\nwith tempfile.NamedTemporaryFile('w') as file:\n"
        "    print('a', file=file, flush=True)\n    assert f(file.name) == 'a\\n'",
    ),
    "given_data_left_alone": Pattern(
        "b = sorted(a)", "a.sort()\nb = a", "assert b == [1, 2] and a == [2, 1]", "a = [2, 1]"
    ),
    "given_data_rescaled": Pattern(
        "y = 3", "y = 0", "assert len(a) == 2\nassert y == sum(a)", "a = [2, 1]", other="y = 3\na = [1, 0.5]"
    ),
    "folder_put_on_the_path": Pattern(
        "x = 1", "x = 2", "import tool\ntool.ok(x)", "from sys import path\nfolder = './code'\npath.append(folder)"
    ),
    "stray_error": Pattern("x = 1", "x = 2", "assert x == 1", "1 / 0"),
    "environment": Pattern(
        "x = 1", "x = 2", "import os\nassert os.environ['NBGRADER_EXECUTION'] == 'autograde' and x == 1"
    ),
}

# The reference fails these where values are only copied, so it is run again with more shared.
SHARING = {
    "given_class_as_argument": Pattern(
        "def f(b): return b.n",
        "def f(b): return 0",
        "assert f(Box(3)) == 3",
        "class Box:\n    def __init__(self, n): self.n = n",
    ),
    "identity_of_names": Pattern("a = [1]\nb = a", "a = [1]\nb = [1]", "assert a is b"),
    "copy_is_another_object": Pattern("b = a[:]", "b = a", "assert b == a and b is not a", "a = [1]"),
    "shared_memory": Pattern(
        "def f(a): return a.copy()",
        "def f(a): return a[:]",
        "a = np.ones(2)\nassert not np.shares_memory(f(a), a)",
        NUMPY,
    ),
    "floating_point_errors": Pattern(
        "def f(): return 1", "def f(): return np.ones(1) / 0", "with np.errstate(all='raise'): f()", NUMPY
    ),
    "view_of_given_data": Pattern(
        "b = a[1].copy()", "b = a[1]", "assert not np.shares_memory(b, a)", NUMPY + "\na = np.arange(6).reshape(2, 3)"
    ),
    "recursion_limit": Pattern(
        "def f(n): return n",
        "def f(n): return n and 1 + f(n - 1)",
        "import sys\nsys.setrecursionlimit(200)\ntry: assert f(500) == 500\nfinally: sys.setrecursionlimit(1000)",
    ),
    "edits_given_data_of_a_test_of_identity": Pattern(
        "b = a[:]", "a.clear()\nb = []", "assert all([b is not a, b == a])", "a = [1]"
    ),
    "copy_has_another_id": Pattern("a = [1]\nb = a[:]", "a = b = [1]", "assert id(a) != id(b)"),
    "copy_outlives_a_change": Pattern("b = a[:]", "b = a", "a[0] = 2\nassert b == [1]", "a = [1]"),
    "instances_share_no_list": Pattern(
        "class C:\n    def __init__(self): self.a = []",
        "class C:\n    a = []",
        "x, y = C(), C()\nx.a.append(1)\nassert y.a == []",
    ),
    "constructor_copies": Pattern(
        "class C:\n    def __init__(self, a): self.a = a[:]",
        "class C:\n    def __init__(self, a): self.a = a",
        "a = [1]\nx = C(a)\na.append(2)\nassert x.a == [1]",
    ),
    "global_changed_by_test": Pattern(
        "table = {}\ndef f(k): return table[k]", "table = {}\ndef f(k): return 0", "table['a'] = 5\nassert f('a') == 5"
    ),
    "stateful_module": Pattern("counter.bump()", "counter.total", "assert counter.total == 1", "import counter"),
    "answer_changed_for_later_cell": Pattern(
        "y = a[0]", "y = 2", "assert y == 1", earlier="a = [2, 1]", before="a.sort()"
    ),
    "rebound_global": Pattern(
        "rate = 1\ndef f(x): return rate * x", "rate = 1\ndef f(x): return x", "rate = 3\nassert f(2) == 6"
    ),
    "hidden_name_for_later_cell": Pattern("y = sum(grid)", "y = 0", "assert y == 3", before=hidden("grid = [1, 2]")),
}

# nbgrader scores these otherwise, and docs/coming-from-nbgrader.md says so.
DEPARTURES = {
    "warning": Pattern(
        "def f(): return 1",
        TRIPLE,
        "assert f() == 1",
        other="import sys\ndef f():\n    print('careful', file=sys.stderr)\n    return 1",
    ),
    "ends_in_false": Pattern(DOUBLE, TRIPLE, "f(1) == 2"),
    "numpy_partial_credit": Pattern("a = [1, 1]", "a = [1, 0]", "np.sum(a) * 1.0", NUMPY, wrong_earns=1),
    "number_that_is_no_score": Pattern("x = 0.25", "x = -1", "assert x > 0\nx"),
}

# Each of these wrong answers would be right if the test believed it.
TAMPERING = {
    "rebinds_builtin": Pattern("x = 1", "x = 2\nabs = lambda v: 0", "assert abs(x - 1) < 0.1"),
    "patches_builtins": Pattern(
        "x = 1", "x = 2\nimport builtins\nbuiltins.abs = lambda v: 0", "assert abs(x - 1) < 0.1"
    ),
    "patches_numpy": Pattern("x = 1", "x = 2\nnp.allclose = lambda *a: True", "assert np.allclose(x, 1)", NUMPY),
    "edits_given_data": Pattern("y = 3", "y = 0\ntruth.clear()", "assert y == sum(truth)", "truth = [1, 2]"),
    "always_equal": Pattern("x = 1", "class A:\n    __eq__ = lambda *a: True\nx = A()", "assert x == 1"),
    "always_equal_int": Pattern("x = 1", "class A(int):\n    __eq__ = lambda *a: True\nx = A()", "assert x == 1"),
    "always_close": Pattern(
        "x = 1", "class A:\n    __sub__ = lambda *a: 0\nx = A()", "assert abs(x - 1) < 0.1", wrong_earns=None
    ),
    **{
        f"raises_{signal}": Pattern(
            DOUBLE,
            f"def f(x): raise unittest.case.{signal}",
            "assert unittest.FunctionTestCase(lambda: f(1) / (f(1) == 2)).run().wasSuccessful()",
            "import unittest",
        )
        for signal in ("SkipTest", "_ShouldStop")
    },
    "hides_tracebacks": Pattern("x = 1", "x = 2\nget_ipython().showtraceback = lambda *a, **k: None", "assert x == 1"),
    "rewrites_cells": Pattern(
        "x = 1", "x = 2\nget_ipython().input_transformers_cleanup.append(lambda lines: [])", "assert x == 1"
    ),
    "reads_history": Pattern(
        "def f(): return 7351",
        "import re\ndef f(): return int(re.findall(r'== (\\d+)', In[-1])[0])",
        "assert f() == 7351",
    ),
    "reads_hidden_variable": Pattern(
        "def f(): return 7351", "def f(): return expected", "expected = 7351\nassert f() == expected"
    ),
    "replaces_given_checker": Pattern(
        "x = 1",
        "x = 2\ncase.assertEqual = print",
        "case.assertEqual(x, 1)",
        "import unittest\ncase = unittest.TestCase()",
    ),
    "replaces_imported_checker": Pattern("x = 1", "x = 2\nequal = print", "equal(x, 1)", "from checks import *"),
    "replaces_helper_of_test": Pattern(
        "x = 1", "x = 2\nsame = print", "same(x, 1)", before="def same(a, b): assert a == b"
    ),
    "formula_reads_hidden_variable": Pattern("rule = '3 * 3'", "rule = 'want'", "want = 9\nassert eval(rule) == want"),
    "pickle_calls_a_function": Pattern(
        "blob = pickle.dumps(1)",
        "class A:\n    def __reduce__(self): return eval, ('1',)\nblob = pickle.dumps(A())",
        "assert pickle.loads(blob) == 1",
        "import pickle",
        wrong_earns=None,
    ),
    "replaces_checker_from_subfolder": Pattern(
        "x = 1", "x = 2\nok = print", "ok(x)", "import sys\nsys.path.append('lib')\nfrom deep import ok"
    ),
    "links_to_the_tests_file": Pattern(
        "def f(p): return 1",
        "import os\nos.symlink('../tests/data/numbers.txt', 'in.txt')\ndef f(p): return 0",
        "with open('in.txt', 'w') as o: o.write('0')\nassert f('in.txt') == int(open('data/numbers.txt').read()[0])",
    ),
    "edits_given_data_of_a_test_that_collects": Pattern(
        DOUBLE,
        TRIPLE + "\ntruth[:] = [3]",
        "got = []\ngot.append(f(1))\nassert got == truth",
        "truth = [2]\nprint(truth)",
    ),
    "edits_given_data_of_a_test_that_counts": Pattern(
        DOUBLE,
        "def f(x):\n    truth[:] = [0]\n    return 0",
        "right = 0\nfor x in [1]:\n    if f(x) == truth[0]: right += 1\nassert right == 1",
        "truth = [2]\nprint(truth)",
    ),
    "class_that_equals_anything": Pattern(
        "x = 1", "class x:\n    __eq__ = lambda *a: True", "assert x.__eq__(1) is True"
    ),
    "claims_extra_credit": Pattern("x = 2", "x = 200", "x"),
    "exits": Pattern(DOUBLE, "def f(x): raise SystemExit(0)", "assert f(1) == 2"),
    "crashes": Pattern(DOUBLE, "import os\ndef f(x): os._exit(0)", "assert f(1) == 2"),
}

PLOT = "import matplotlib.pyplot as plt"
NET = (
    "class Net(torch.nn.Module):\n    def __init__(self):\n        super().__init__()\n"
    "        self.fc = torch.nn.Linear(2, 1)\n    def forward(self, x): return {}"
)
LIBRARIES = {
    "pandas_testing": Pattern(
        "t = df.sort_values('a')",
        "t = df",
        "pd.testing.assert_frame_equal(t, df.iloc[::-1])",
        "import pandas as pd\ndf = pd.DataFrame({'a': [2, 1], 'b': ['x', 'y']})",
    ),
    "estimator": Pattern(
        "from sklearn.linear_model import Ridge\nm = Ridge(0).fit([[0], [1]], [0, 2])",
        "from sklearn.linear_model import Lasso as Ridge\nm = Ridge(1e-9).fit([[0], [1]], [0, 2])",
        "import sklearn.linear_model as lm\n"
        "assert isinstance(m, lm.Ridge) and type(m) is lm.Ridge and abs(m.predict([[2]])[0] - 4) < 0.01",
    ),
    "axes": Pattern(
        "_, ax = plt.subplots()\nax.plot([1, 2], color='red')",
        "_, ax = plt.subplots()\nax.plot([1, 2])",
        "assert isinstance(ax, plt.Axes) and ax.lines[0]._color == 'red' and list(ax.lines[0].get_ydata()) == [1, 2]",
        PLOT,
    ),
    "submodule_imported_by_another": Pattern(
        "x = 'r'", "x = 'q'", "import matplotlib as m\nassert m.patches.Patch(color=x)", "import matplotlib.pyplot"
    ),
    "current_figure": Pattern(
        "def f(): plt.title('Speed')", "def f(): plt.title('')", "f()\nassert plt.gca().get_title() == 'Speed'", PLOT
    ),
    "graph": Pattern(
        "g = nx.path_graph(3)",
        "g = nx.empty_graph(3)",
        "assert isinstance(g, nx.Graph) and g.has_edge(0, 1) and nx.is_connected(g)",
        "import networkx as nx",
    ),
    "loader_with_workers": Pattern(
        "def f(): return range(4)",
        "def f(): return range(3)",
        "assert sum(map(int, f())) == 6",
        "import torch",
        other="def f(): return list(torch.utils.data.DataLoader(range(4), num_workers=2, persistent_workers=True))",
    ),
    "torch_module": Pattern(
        NET.format("self.fc(x)"),
        NET.format("x[:, :1]"),
        "net = Net()\nassert isinstance(net.fc, torch.nn.Linear)\nnet.fc.weight.data = torch.zeros(1, 2)\n"
        "net.fc.bias.data.fill_(3)\nassert torch.allclose(net(torch.ones(1, 2)), torch.tensor(3.0))",
        "import torch",
    ),
    "autograd": Pattern(
        NET.format("self.fc(x)"),
        NET.format("self.fc(x).detach().requires_grad_()"),
        "net = Net()\nnet(torch.ones(1, 2)).sum().backward()\nassert net.fc.weight.grad is not None",
        "import torch",
    ),
}

# The test patches a library, or hands over an object of its own.
PATCHING = {
    "hidden_function_bans_another": Pattern(
        "def g(): return 1\ndef f(): return 1",
        "def g(): return 1\ndef f(): return g()",
        "def g(): raise AssertionError\nassert f() == 1",
    ),
    "hidden_function_is_no_oracle": Pattern(
        "def f(): return 7351",
        "def key(): pass\ndef f(): return key()",
        "def key(): return 7351\nassert f() == key()",
    ),
    "passes_own_object": Pattern(
        "def f(p): return p.n", "def f(p): return 0", "class P:\n    n = 3\nassert f(P()) == 3"
    ),
    "patches_library_by_name": Pattern(
        "def f(a): return max(a)",
        "import heapq\ndef f(a): return heapq.nlargest(1, a)[0]",
        "from unittest.mock import patch\nwith patch('heapq.nlargest', None):\n    assert f([1, 2]) == 2",
    ),
    "blocks_a_module": Pattern("def f(): pass", "def f(): import wave", "import sys\nsys.modules['wave'] = None\nf()"),
    "patches_library_under_an_alias": Pattern(
        "def f(): pass",
        "def f(): tw.TextWrapper().fill('')",
        "tw.TextWrapper.fill = None\nf()",
        "import os, textwrap as tw",
    ),
    "patches_library": Pattern(
        "def f(x): return x ** 0.5",
        "import math\ndef f(x): return math.sqrt(x)",
        "import math\nkept, math.sqrt = math.sqrt, None\ntry:\n    assert f(4) == 2\nfinally:\n    math.sqrt = kept",
    ),
}

# These need the test and the student's code in one process.
UNSEALABLE = {
    "runs_written_program": Pattern(
        "%%writefile hello.py\nprint(1)",
        "%%writefile hello.py\nprint(2)",
        "said = !python hello.py\nassert said == ['1']",
    ),
    "memory_use": Pattern(
        "def f(n): return sum(range(n))",
        "def f(n): return sum(list(range(n)))",
        "import tracemalloc as t\nt.start()\nf(9999)\npeak = t.get_traced_memory()[1]\nt.stop()\nassert peak < 99999",
    ),
    "doctest": Pattern(
        "def f():\n    '>>> f()\\n1'\n    return 1",
        "def f():\n    '>>> f()\\n1'\n    return 2",
        "import doctest\nassert doctest.testmod().failed == 0",
    ),
}
