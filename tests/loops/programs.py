"""Programs with loops: some that never end, some that only seem not to, and random ones."""

import random

# Each is the body of a function, and also a whole module.
ENDLESS = {
    "one line": "while True: pass",
    "forgotten step": "items, i = [1, 2], 0\nwhile i < len(items):\n    if items[i] == 2:\n        i += 1",
    "continue": "i = 0\nwhile i < 3:\n    if i == 1:\n        continue\n    i += 1",
    "long condition": "i = 0\nwhile (i <\n       len([1, 2])):\n    j = i",
    "cycle": "n = 1\nwhile n != 3:\n    n = n // 2 if n % 2 == 0 else 3 * n + 1",
    "rotation": "items = [1, 2, 3]\nwhile items:\n    items.append(items.pop(0))",
    "inner loops": "a = [3, 1]\nwhile a:\n    for x in a:\n        b = [y for y in a if y > x]",
    "ends with a for": "a = [3, 1]\nwhile a:\n    for x in a:\n        if x > 5:\n            y = x",
    "unread list": "a, out = [1, 2], []\nwhile a:\n    out.append(max(a))",
    "in a with": "import os\nout = []\nwith open(os.devnull):\n    while True:\n        out.append(1)",
    "unread count": "n, count = 5, 0\nwhile n > 0:\n    count += 1",
    "unread product": "n, product = 5, 1\nwhile n > 0:\n    product = product * n",
    "unread text": "n, text = 5, ''\nwhile n:\n    text = str(n % 2) + text",
    "unread float": "n, total = 5, 0.0\nwhile n:\n    total += n / 3",
    "counts away": "n, total = 5, 0\nwhile n > 0:\n    total += n\n    n += 1",
    "steps over": "i = 1\nwhile i != 10:\n    i += 2",
    "both move": "low, high = 0, 5\nwhile low < high:\n    low += 1\n    high += 1",
    "prints": "i = 0\nwhile True:\n    i += 1\n    print('turn', i, f'of {i}')",
    "for that appends": "items = [1, 2]\nfor x in items:\n    items.append(x)",
    "helper": "def is_done(n):\n    return n > 3\nn = 0\nwhile not is_done(n):\n    m = n + 1",
    "math": "import math\nx = 2.0\nwhile math.sqrt(x) > 0.5:\n    x = math.sqrt(x)",
    "nan": "x = float('nan')\nwhile x != 0:\n    x = x + 1",
    "catches": "while True:\n    try:\n        n = int('x')\n        break\n    except ValueError:\n        pass",
    "deque and set": "import collections\nq, seen = collections.deque([1]), set()\nwhile q:\n    seen.add(q[0])",
    "float steps over": "x = 1.0\nwhile x != 0:\n    x -= 0.3",
    "float moves away": "x, goal, fee = 1.5, 9, 0.5\nwhile x < goal:\n    x = x - fee",
    "attribute count": "class A: n = 0\na = A()\na.left, a.log = 3, []\nwhile a.left:\n    a.n += 1\n"
    "    a.log.append(a.left)",
    "getter": "class A:\n    def get(self):\n        return self\na = A()\na.n = 0\nwhile a != None:\n"
    "    a.n = a.n + 1\n    a.get()",
    "tally": "d, w = {}, 'a'\nwhile w:\n    d[w] = d.get(w, 0) + 1",
    "tally with a test": "d, w = {}, 'a'\nwhile w:\n    if w in d:\n        d[w] += 1\n    else:\n        d[w] = 1",
    "array total": "import numpy as np\na, i, s = np.arange(4.0)[1:], 0, 0\nwhile i < a.shape[0]:\n    s += a[i]",
    "array newton": "import numpy as np\nx = np.ones(2)\nwhile np.linalg.norm(x * x - 3) > 1e-9:\n    x = 3 / x\n"
    "    y = np.abs(x).sum()",
    "linked list": """
class Node:
    def __init__(self, value):
        self.value, self.next = value, None
node, text = Node(1), ''
while node is not None:
    text += str(node.value)""",
}

# Each ends after some tens of turns, though its variables look the same, or seem only to pile up.
ENDING = {
    "clock": "import time\nend = time.thread_time() + 0.003\nwhile time.thread_time() < end:\n    pass",
    "generator": "g = (i < 60 for i in range(99))\nwhile next(g):\n    pass",
    "iterator": "it = iter([1] * 60 + [0])\nwhile next(it):\n    pass",
    "bound next": "step = iter([1] * 60 + [0]).__next__\nwhile step():\n    pass",
    "count": "import itertools\nc = itertools.count()\nwhile next(c) < 60:\n    pass",
    "file": "import io\nfile = io.StringIO('x' * 60)\nwhile file.read(1):\n    pass",
    "descriptor": "import os\nr, w = os.pipe()\nos.write(w, bytes(60))\nos.close(w)\nwhile os.read(r, 1):\n    pass",
    "random": "import random\nrandom.seed(1)\nwhile random.random() > 0.005:\n    pass",
    "random subclass": "import random\nclass R(random.Random): pass\nr = R(1)\nwhile r.random() > 0.005:\n    pass",
    "array": "import array\na = array.array('i', [0])\nwhile a[0] < 60:\n    a[0] += 1",
    "cache": "import functools\nf = functools.cache(abs)\nwhile f.cache_info().hits < 60:\n    f(1)",
    "import inside": "import sys\nsys.n = 0\nwhile True:\n    import sys as s\n    s.n += 1\n    if s.n > 60: break",
    "module": "import math\nmath.n = 0\nwhile math.n < 60:\n    math.n += 1",
    "getattr": "import math\nmath.n = 0\nwhile getattr(math, 'n') < 60:\n"
    "    setattr(math, 'n', getattr(math, 'n') + 1)",
    "global": "def f():\n    global g\n    g += 1\n    return g < 60\nglobals()['g'] = 0\nwhile f():\n    pass",
    "default": "def f(seen=[]):\n    seen.append(1)\n    return len(seen) < 60\nwhile f():\n    pass",
    "closure": "def m(n=0):\n    def f():\n        nonlocal n\n        n += 1\n        return n < 60\n    return f\n"
    "f = m()\nwhile f():\n    pass",
    "function attribute": "def f(): pass\nf.n = 0\nwhile f.n < 60:\n    f.n += 1",
    "docstring": "def f(): ''\nwhile len(f.__doc__) < 60:\n    f.__doc__ += 'x'",
    "name": "def f(): pass\nwhile len(f.__name__) < 60:\n    f.__name__ += 'x'",
    "class attribute": "class A: n = 0\nwhile A.n < 60:\n    A.n += 1",
    "private attribute": "class A:\n    __n = 0\n    def f(self):\n        self.__n += 1\n"
    "        return self.__n < 60\n"
    "a = A()\nwhile a.f():\n    pass",
    "slot": "class A: __slots__ = ['n']\na = A()\na.n = 0\nwhile a.n < 60:\n    a.n += 1",
    "list subclass": "class A(list): pass\na = A()\nwhile len(a) < 60:\n    a.append(1)",
    "own append": "class A:\n    n = 0\n    def append(self, x):\n        self.n += 1\n        1 / (60 - self.n)\n"
    "a = A()\nwhile True:\n    a.append(1)",
    "exception attribute": "e = ValueError(0)\nwhile e.args[0] < 60:\n    e.args = (e.args[0] + 1,)",
    "alias": "a = []\nb = a\nwhile len(b) < 60:\n    a.append(1)",
    "nested alias": "a = []\nb = {1: (a,)}\nwhile len(b[1][0]) < 60:\n    a += [1]",
    "bound alias": "a = []\ncount = a.count\nwhile count(1) < 60:\n    a.append(1)",
    "view": "d = {}\nkeys = d.keys()\nwhile len(keys) < 60:\n    d[len(d)] = 1",
    "read by a helper": "n = 0\ndef f():\n    return n < 60\nwhile f():\n    n += 1",
    "read by a lambda": "n = 0\nwhile (lambda:\n       n < 60)():\n    n += 1",
    "read by eval": "n = 0\nwhile eval('n') < 60:\n    n += 1",
    "reflected": "class A:\n    def __radd__(self, n):\n        1 / (60 - n)\n        return n + 1\n"
    "a, n = A(), 0\nwhile True:\n    n += a",
    "passed on and read": "n, a = 0, []\nwhile True:\n    n += 1\n    a.append(n)\n    if a.pop() > 60: break",
    "own print": "def print(n):\n    1 / (60 - n)\nn = 0\nwhile True:\n    n += 1\n    print(n)",
    "too long to print": "n = 1\nwhile True:\n    n *= 10**70\n    print(n)",
    "no such character": "n = 0\nwhile True:\n    n += 20000\n    print(f'{n:c}'[:0])",
    "counts towards": "n = 0\nwhile n != 60:\n    n += 1",
    "zigzags towards": "n, up = 0, True\nwhile n != 40:\n    if up:\n        n += 3\n    else:\n"
    "        n -= 2\n    up = not up",
    "catches up": "low, high = 0, 60\nwhile low < high:\n    low += 2\n    high += 1",
    "accelerates": "n, step = 1, 30\nwhile n > 0:\n    n += step\n    step -= 1",
    "underflow": "x = 1e-300\nwhile x > 0:\n    x /= 2",
    "signed zeros": "import math\nz = [0.0] * 60\nwhile math.copysign(1, z[0]) > 0:\n    z = z[1:] + [-0.0]",
    "signed nans": "import math\nz = [math.nan] * 60\nwhile math.copysign(1, z[0]) > 0:\n    z = z[1:] + [-math.nan]",
    "one and true": "z = [1] * 60\nwhile z[0] is not True:\n    z = z[1:] + [True]",
    "one and 1.0": "z = [1] * 60\nwhile not isinstance(z[0], float):\n    z = z[1:] + [1.0]",
    "equal lists": "goal = []\nz = [[] for _ in range(60)]\nwhile z[0] is not goal:\n    z = z[1:] + [goal]",
    "equal texts": "z = [''.join('ab') for _ in range(60)]\nwhile z[0] is not 'ab':\n    z = z[1:] + ['ab']",
    "order of a dict": "d = dict.fromkeys(range(60))\nwhile next(iter(d)) != 59:\n    k = next(iter(d))\n"
    "    d[k] = d.pop(k)\n    k = 0",
    "a set's finger": "s, full = set(range(60)), range(60)\nwhile s.pop() != 59:\n    for x in full:\n        s.add(x)",
    "addresses": "class A: pass\nkept = []\nwhile True:\n    a = A()\n    kept.append(a)\n"
    "    if str(a).endswith(('010>', '000>', '020>', '030>')): break",
    "for that runs dry": "items = [60]\nfor x in items:\n    if x:\n        items.append(x - 1)",
    "for over equals": "items, other = [1] * 60, []\nfor x in items:\n    if x == 2:\n        items.append(x)",
    "for over another list": "items = [1] * 60\nfor x in items:\n    items = items + [x]",
    "outer for": "for _ in [0] * 60:\n    n = 2\n    while n:\n        n -= 1",
    "comprehension in one line": "n = 1\nwhile n: n = sum([0 for _ in [0] * 60])",
    "yields": "def g():\n    while True:\n        yield 1\nfor _ in zip(g(), range(60)):\n    pass",
    "out of memory": "kept = []\ntry:\n    while True:\n        kept.append(bytes(2**23))\n"
    "except MemoryError:\n    kept = []",
    "suppressed": "import contextlib\nkept = []\nwith open('/dev/null'), contextlib.suppress(MemoryError):\n"
    "    while True:\n        kept.append(bytes(2**23))\nkept = []",
    "recursion": "def f():\n    while True:\n        f()\nf()",
    "finalizer": "class A:\n    def __del__(self):\n        done.append(1)\n"
    "done, a, kept = [], A(), []\na.me = a\ndel a\n"
    "while not done:\n    kept.append([])",
    "released at once": "import weakref\nclass A: pass\na, n = A(), 0\nref = weakref.ref(a)\n"
    "while n < 60:\n    n += 1\n"
    "del a\nassert ref() is None",
    "added in front": "class A:\n    def __add__(self, n):\n        1 / (60 - n)\n        return n + 1\n"
    "a, n = A(), 0\nwhile True:\n    n = a + n",
    "attribute read by a method": "class A:\n    def go(self):\n        return self.n < 60\na = A()\na.n = 0\n"
    "while a.go():\n    a.n += 1",
    "attribute of an alias": "class A: pass\na = b = A()\na.n = 0\nwhile b.n < 60:\n    a.n += 1",
    "attribute in a dict": "class A: pass\na = A()\na.n, d = 0, vars(a)\nwhile d['n'] < 60:\n    a.n += 1",
    "attribute's list": "class A: pass\na = A()\na.log = b = []\nwhile len(b) < 60:\n    a.log.append(1)",
    "attribute's setter": "class A:\n    n = property(lambda a: a.m, lambda a, n: a.put(n))\n    def put(self, n):\n"
    "        self.m = n\n        1 / (60 - n)\na = A()\na.m = 0\nwhile True:\n    a.n += 1",
    "attribute read by numpy": "import numpy as np\nclass A: pass\na, f = A(), np.ndim\na.ndim = 0\n"
    "while f(a) < 60:\n    a.ndim += 1",
    "tally read": "d = {1: 0}\nwhile d[1] < 60:\n    d[1] += 1",
    "tally of an alias": "d = e = {1: 0}\nwhile 60 not in e.values():\n    d[1] += 1",
    "tally's keys": "d, k = {}, 0\nwhile 60 not in d:\n    k = 0\n    while k in d:\n        k += 1\n"
    "    d[k] = 1\n    k = 0",
    "searched list": "a, n = [], 0\nwhile 60 not in a:\n    n += 1\n    a.append(n)",
    "float counts towards": "x = 30.0\nwhile x != 0:\n    x -= 0.5",
    "float is caught up": "x, y = 30.0, 0.0\nwhile x > y:\n    x += 0.5\n    y += 1",
    "float overflows": "x, top = 1e308, 1e999\nwhile x != top:\n    x += 1e306",
    "array item": "import numpy as np\nz = np.zeros(1)\nwhile z[0] < 60:\n    z[0] += 1",
    "array view": "import numpy as np\nz = np.zeros(2)\nv = z[:1]\nwhile z[0] < 60:\n    v += 1",
    "array's buffer": "import numpy as np\nm = bytearray(1)\nv = np.frombuffer(m, 'u1')\nwhile m[0] < 60:\n    v += 1",
    "array of objects": "import numpy as np\nz = np.empty(1, object)\nz[0] = []\nwhile len(z[0]) < 60:\n"
    "    z[0].append(1)",
    "array's iterator": "import numpy as np\nf = np.arange(99).flat\nwhile next(f) < 60:\n    pass",
    "scalar wraps": "import numpy as np\nn = np.int8(60)\nwhile n > 0:\n    n += 1",
    "scalar overflows": "import numpy as np\nn = np.int8(60)\ntry:\n    with np.errstate(all='raise'):\n"
    "        while True:\n            n += 1\nexcept FloatingPointError:\n    pass",
    "numpy's random": "import numpy as np\nnp.random.seed(1)\nwhile np.random.rand() > 0.005:\n    pass",
    "numpy's callback": "import numpy as np\nz, it = np.zeros(1), iter(range(60))\n"
    "with np.errstate(all='call', call=lambda *_, it=it: next(it)):\n    while True:\n        1 / z",
    "thread": "import threading\ndone = []\nt = threading.Timer(0.02, done.append, [1])\nt.start()\n"
    "while not done:\n    pass\nt.join()",
    "alarm": "import signal\ndone = []\nsignal.signal(signal.SIGALRM, lambda *_: done.append(1))\n"
    "signal.setitimer(signal.ITIMER_REAL, 0.02)\nwhile not done:\n    pass\n"
    "signal.signal(signal.SIGALRM, signal.SIG_DFL)",
}

# Each could end on account of where a fresh object happens to lie, so none may be proved.
BY_ADDRESS = {
    "bound method": "kept = []\nwhile 'never' not in str([].append):\n    kept.append([])",
    "nan": "big = 1e999\nwhile len([*{big - big, 1, 2}]):\n    pass",
    "exception": "s = {1}\nwhile [*s.union([ValueError()])]:\n    pass",
}

# No proof covers these, since they draw random numbers.
WITHOUT_EXIT = {
    "number": "import random\nn = 3\nwhile n > 0:\n    random.random()",
    "length": "import random\na, i = [1, 2], 0\nwhile i < len(a):\n    x = a[i] + max(a) * random.random()",
    "truth": "import random\na = [1, 2]\nwhile a:\n    for x in a:\n        if x in a and random.random(): break",
}
WITH_AN_EXIT = {
    "break": "import random\nwhile True:\n    if random.random() > 1: break",
    "break in an else": "while True:\n    for _ in [1]:\n        pass\n    else:\n        if id(0) == 0: break",
    "caught": "it = iter(range(99))\ntry:\n    while True:\n        next(it)\nexcept StopIteration:\n    pass",
    "shrinks": "a = [1] * 99\nwhile a:\n    a.pop()",
    "deletes": "a = [1] * 99\nwhile len(a) > 1:\n    del a[0]",
    "alias": "a = [1] * 99\nb = {1: a}\nwhile a:\n    b[1].pop()",
    "bound method": "a = [1] * 99\ntake = a.pop\nwhile a:\n    take()",
    "library object": "import functools\na = [1] * 99\ntake = functools.partial(list.pop, a)\nwhile a:\n    take()",
    "helper": "global g\na = g = [1] * 99\ndef take(): g.pop()\nwhile a:\n    take()",
    "holds itself": "a = [1] * 99\na[0] = a\nwhile len(a) > 1:\n    a[0].pop()",
    "contents": "a, goal = [[0]], [[99]]\nwhile a != goal:\n    a[0][0] += 1",
}


def as_function(body):
    return "def main():\n" + "".join(f"    {line}\n" for line in body.splitlines()) + "main()"


def random_program(seed):
    """A few variables, often aliased, and a loop of small statements. About half never end."""
    choose = random.Random(seed).choice

    def number():
        return choose(["i", "j", "n", "1", "2", "0", "-1", "7", "len(a)", "len(b)", "len(s)", "i % 3", "True", "get()"])

    def condition():
        comparison = f"{choose(['i', 'j', 'n', number()])} {choose(['<', '>', '!=', '==', '<='])} "
        return choose([comparison + number(), comparison + choose(["25", "-25"]), choose(["a", "i", "True", "x"])])

    def statement(depth):
        name, items = choose("ijn"), choose("ab")
        simple = [
            *(f"{name} {choose(['+=', '-='])} {choose([number(), '1', '2'])}" for _ in range(4)),
            f"{name} = {name} + {number()}",
            f"{name} = {number()} - {name}",
            f"{name} *= {choose(['-1', '2', '0', '1'])}",
            f"{name} = {name} // 2",
            f"{items}.append({number()})",
            f"{items} += [{number()}]",
            f"{items} = {items} + [1]",
            f"{items} = {choose(['a', 'b', 'a[1:]', 'b[:2]'])}",
            f"{items}.pop({choose(['', '0'])})",
            f"{name} = {items}[{number()}]",
            f"s += {choose(['str(j)', 'chr(97)'])}",
            f"x {choose(['*= 0.0001', '= -x', '-= 0.25'])}",
            f"print({number()})",
        ]
        if depth > 1 or choose([True, True, False]):
            return [choose(simple + ["break", "continue"] * (depth > 0) * 4)]
        header = choose([f"if {condition()}:"] * 4 + [f"for j in {items}[:3]:", f"while {condition()}:"])
        return [header, *block(depth + 1)]

    def block(depth):
        return [f"    {line}" for _ in range(choose([1, 2, 3])) for line in statement(depth)]

    header = choose([f"while {condition()}:"] * 4 + [f"while {condition()} and {condition()}:", "for j in a:"])
    return "\n".join(
        [
            f"i, j, n, s, x = {choose([0, 1, 20])}, {choose([0, 3])}, {choose([-20, 5, 30])}, '', 5.0",
            f"a = [1, 0, 2]\nb = {choose(['a', '[]', '[1] * 20'])}",
            f"def get():\n    return {choose(['n', 'len(b)', '1'])}",
            header,
            *block(0),
        ]
    )
