def with_tax(price):
    if price < 0:
        raise ValueError("a price cannot be negative")
    return price * 1.2
