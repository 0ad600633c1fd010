"""The settings that both ends compare at every message."""

import sys

import matplotlib

from autograder.bridge.state import ProcessState


def test_a_look_at_the_plot_settings_runs_none_of_matplotlibs_code():
    state, files = ProcessState(), []
    sys.setprofile(lambda frame, event, _: files.append(frame.f_code.co_filename))
    try:
        assert state.changes() == []
    finally:
        sys.setprofile(None)
    assert files and not [file for file in files if "matplotlib" in file]
    with matplotlib.rc_context({"lines.linewidth": 7}):
        assert [name for name, _ in state.changes()] == ["plot settings"]
