from shop.pricing import with_tax


def pay(prices, bank):
    bank.withdraw(sum(map(with_tax, prices)))
