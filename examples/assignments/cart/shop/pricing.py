def with_tax(price):
    """The price with 20% added. A negative price raises ValueError."""
    raise NotImplementedError
