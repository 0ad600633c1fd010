import unittest
from unittest import mock

from gradescope_utils.autograder_utils.decorators import weight
from shop.cart import pay
from shop.pricing import with_tax


class TestPricing(unittest.TestCase):
    @weight(2)
    def test_adds_the_tax(self):
        for price, expected in [(0, 0), (10, 12)]:
            with self.subTest(price=price):
                self.assertAlmostEqual(with_tax(price), expected)

    def test_refuses_a_negative_price(self):
        self.assertRaises(ValueError, with_tax, -0.5)


class TestCart(unittest.TestCase):
    def test_withdraws_the_total(self):
        pay([10, 40], bank := mock.Mock())
        bank.withdraw.assert_called_once()
        self.assertAlmostEqual(bank.withdraw.call_args.args[0], 60)
