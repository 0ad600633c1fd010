from unittest.mock import patch


def nbgrader_gradebook(file):
    """A new one, by nbgrader's own API. It would start Alembic, for seconds, only to learn its version stamp."""
    from nbgrader import api

    with patch.object(api, "get_alembic_version", return_value="unstamped"):
        return api.Gradebook(f"sqlite:///{file}")
