"""A project with a package, a script, and a suite that uses what real suites use."""

from textwrap import dedent

from tests.grading.courses import NAME, write

PRICING = '''
    """Prices."""
    import random
    from shop.stock import lookup

    RATE = 0.2

    class PriceError(ValueError):
        pass

    def with_tax(price):
        """
        >>> with_tax(10)
        12.0
        >>> with_tax(-1)
        Traceback (most recent call last):
        pricing.PriceError: negative
        """
        if price < 0:
            raise PriceError("negative")
        return round(price * (1 + RATE), 2)

    def receipt(item):
        print(item, lookup(item))

    def first_line(path):
        with open(path) as file:
            return file.readline().strip()

    def lucky():
        return random.randint(1, 10**9)

    def charge(bank, amount):
        return bank.withdraw(amount + 1)
'''
STOCK = """
    def lookup(item):
        return len(item)

    class Cart:
        def __init__(self):
            self.items = []
        def add(self, item):
            self.items.append(item)
        def __len__(self):
            return len(self.items)
"""
TIP = """
    import sys
    if __name__ == "__main__":
        bill = float(input("Bill? "))
        print(f"Tip:  {bill * int(sys.argv[1]) / 100:.2f}")
        if len(sys.argv) > 2:
            open("copy.txt", "w").write(open(sys.argv[2]).read().upper())
            sys.exit(3)
"""
SOLVED = {"pricing.py": PRICING, "shop/__init__.py": "", "shop/stock.py": STOCK, "tip.py": TIP}
STARTERS = {
    "pricing.py": PRICING[: PRICING.index("        if price < 0")] + "        raise NotImplementedError\n",
    "shop/__init__.py": "",
    "shop/stock.py": "def lookup(item):\n    raise NotImplementedError\n",
    "tip.py": "",
}
UNITTEST = """
    import unittest
    from unittest import mock
    import pricing
    from pricing import PriceError, with_tax
    from shop.stock import Cart
    from cases import PRICES

    class Bank:
        def withdraw(self, amount):
            self.taken = amount
            return "ok"

    class TestPricing(unittest.TestCase):
        def test_sub_tests(self):
            for price, expected in PRICES:
                with self.subTest(price=price):
                    self.assertAlmostEqual(with_tax(price), expected)
        def test_raises(self):
            with self.assertRaises(PriceError):
                with_tax(-1)
        def test_raises_anything(self):
            self.assertRaises(Exception, with_tax, "a")
        def test_patched_open(self):
            with mock.patch("pricing.open", mock.mock_open(read_data="a\\nb")) as opened:
                self.assertEqual(pricing.first_line("x"), "a")
            opened.assert_called_once_with("x")
        @mock.patch("pricing.random.randint", return_value=4)
        def test_patched_library(self, _):
            self.assertEqual(pricing.lucky(), 4)
        def test_fake(self):
            self.assertEqual((pricing.charge(bank := Bank(), 2), bank.taken), ("ok", 3))
        @unittest.skip("not yet")
        def test_skipped(self):
            self.fail()

    class TestCart(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cls.shared = Cart()
        def setUp(self):
            self.cart = Cart()
        def test_a_add(self):
            self.cart.add("x")
            self.shared.add("y")
            self.assertEqual((len(self.cart), self.cart.items), (1, ["x"]))
        def test_b_lasts(self):
            self.assertIsInstance(self.shared, Cart)
            self.assertEqual(self.shared.items, ["y"])
"""
PYTEST = """
    import doctest, io, runpy, subprocess, sys
    import pytest
    import pricing

    @pytest.mark.parametrize("price, expected", [(10, 12), (0, 0)])
    def test_cases(price, expected):
        assert pricing.with_tax(price) == pytest.approx(expected)
    @pytest.mark.slow
    def test_fixture(cart):
        assert len(cart) == 1
    def test_capsys(capsys, monkeypatch):
        monkeypatch.setattr(pricing, "lookup", lambda item: 7)
        pricing.receipt("tea")
        assert capsys.readouterr().out == "tea 7\\n"
    def test_tmp_path(tmp_path):
        (tmp_path / "a").write_text("one\\ntwo")
        assert pricing.first_line(tmp_path / "a") == "one"
    def test_doctests():
        assert doctest.testmod(pricing) == (0, 2)
    def test_exec(caplog):
        exec(open("pricing.py").read(), found := {})
        assert found["first_line"]("tip.py") == "" and pricing.RATE and caplog.messages == []
    def test_source():
        assert "while" not in open("pricing.py").read() and pricing.RATE
    def test_subprocess():
        done = subprocess.run([sys.executable, "tip.py", "10"], input="50", capture_output=True, text=True)
        assert (done.stdout, done.returncode) == ("Bill? Tip:  5.00\\n", 0)
    def test_runpy(monkeypatch, capsys):
        monkeypatch.setattr(sys, "argv", ["tip.py", "20"])
        monkeypatch.setattr(sys, "stdin", io.StringIO("10\\n"))
        assert runpy.run_path("tip.py", run_name="__main__")["bill"] == 10
        assert capsys.readouterr().out.endswith("2.00\\n")
    def test_run_script(run_script):
        from autograder.testing import assert_output
        run = run_script("tip.py", 10, "in.txt", stdin="50", files={"in.txt": "abc"})
        assert_output(run, "tip: 5.00", ignore=["spacing", "case", "prompts"])
        assert (run.exit_code, run.files) == (3, {"copy.txt": b"ABC"})
"""
CONFTEST = """
    import pytest
    from shop import stock

    @pytest.fixture
    def cart():
        cart = stock.Cart()
        cart.add("tea")
        return cart
"""
# Tests that do nothing on import are collected once. These use the student's code there.
ACTIVE = """
    import doctest, importlib.util, pathlib
    import pytest
    import pricing
    from pricing import *

    HERE = pathlib.Path(__file__).parent
    TWELVE = with_tax(10)

    def load_tests(loader, tests, pattern):
        tests.addTests(doctest.DocTestSuite(pricing))
        return tests
    def test_computed_on_import():
        assert abs(TWELVE - 12) < 1e-9
    @pytest.mark.parametrize("function", [with_tax])
    def test_function_as_case(function):
        assert function(5) == 6
    def test_loaded_by_path():
        spec = importlib.util.spec_from_file_location("theirs", HERE / "pricing.py")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        assert module.with_tax(20) == 24
"""
TESTS = {
    "test_unit.py": UNITTEST,
    "more_test.py": PYTEST,
    "conftest.py": CONFTEST,
    "cases.py": "PRICES = [(10, 12), (1, 1.2), (0, 0)]",
}


def program_course(folder, starters, solutions, settings=None):
    files = {f"assignments/{NAME}/{path}": text for path, text in starters.items()}
    files |= {f"solutions/{NAME}/{path}": text for path, text in solutions.items()}
    write(folder, files | ({} if settings is None else {f"assignments/{NAME}/assignment.toml": settings}))
    return folder


def submission(*edits, **files):
    """The solved files with each edit made: a file, a text in it, and what replaces that."""
    texts = {path: dedent(text) for path, text in SOLVED.items()}
    for path, old, new in edits:
        assert old in texts[path]
        texts[path] = texts[path].replace(old, new)
    return {path: text.encode() for path, text in texts.items()} | files


def lost(result):
    """The status of each check that was not passed, by its function's name."""
    assert not result.problem
    checks = (check for question in result.questions for check in question.checks)
    return {check.id.rpartition("::")[2]: str(check.status) for check in checks if check.status != "passed"}
