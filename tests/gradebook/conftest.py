import pytest
from click.testing import CliRunner

from autograder.cli import main
from autograder.gradebook.book import Gradebook


@pytest.fixture
def book(tmp_path):
    with Gradebook(tmp_path, create=True) as opened:
        yield opened


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command line in the course, checks its exit code, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AUTOGRADER_USER", "prof")

    def invoke(*arguments, code=0):
        outcome = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert outcome.exit_code == code, outcome.output
        return outcome.output

    return invoke
