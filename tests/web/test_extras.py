"""A command that lacks an optional package names the extra to install."""

import sys

import pytest
from click.testing import CliRunner

from autograder.cli import lacking, main


@pytest.mark.parametrize(
    ("options", "extras"), [("", "instructor"), ("--lti", "lti"), ("--jupyterhub --lti", "jupyterhub,lti")]
)
def test_serve_names_all_that_its_options_need(options, extras, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.delitem(sys.modules, "autograder.web.server", raising=False)
    monkeypatch.setitem(sys.modules, "waitress.adjustments", None)
    result = CliRunner().invoke(main, f"serve {options}")
    assert result.exit_code == 1
    assert f'needs the package waitress. Run `pip install ".[{extras}]"`' in result.output


def test_a_package_names_its_own_extra():
    assert '".[instructor,nbgrader]"' in lacking(ModuleNotFoundError(name="nbclient.client")).message
