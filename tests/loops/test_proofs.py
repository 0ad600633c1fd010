"""No program that ends is ever stopped, and the usual endless loops are."""

import json
import os
import subprocess
import sys
from pathlib import Path


def trial(*arguments):
    command = [sys.executable, Path(__file__).with_name("trial.py"), *map(str, arguments)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # its threads' stacks would count as memory
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, env=environment).stdout)


def test_the_usual_endless_loops_are_proved():
    unseen = ("for that appends",) if sys.version_info >= (3, 15) else ()  # a `for` no longer has an iterator object
    assert [name for name in trial("missed") if not name.startswith(unseen)] == []


def test_a_loop_that_waits_on_hidden_state_runs_to_its_end():
    assert trial("disturbed") == []


def test_a_loop_that_can_see_a_fresh_address_has_no_proof():
    assert trial("proved_by_address") == []


def test_a_loop_has_no_way_out_only_if_nothing_can_change_its_condition():
    assert trial("without_exit", "WITHOUT_EXIT") == ["number", "length", "truth"]
    assert trial("without_exit", "WITH_AN_EXIT") == []


def test_no_random_program_that_ends_is_stopped_or_changed():
    found = trial("random_programs", 0, 120)
    assert found["disturbed"] == []
    assert found["ending"] > 100 and found["proved"] > 20
