import pytest

import autograder


@pytest.fixture
def course(tmp_path, monkeypatch):
    """What `init` gives, as the current folder."""
    monkeypatch.chdir(tmp_path)
    autograder.init()
    return tmp_path
