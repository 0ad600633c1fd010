def pay(prices, bank):
    """Call `bank.withdraw` once, with the sum of the prices with tax."""
    raise NotImplementedError
