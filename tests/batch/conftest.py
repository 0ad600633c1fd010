from tests.gradebook.conftest import book, run

__all__ = ["book", "run"]
