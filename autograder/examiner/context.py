"""What a suite of checks works with during one notebook's run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Protocol

from autograder.examiner.endpoint import Bridge, Unsendable
from autograder.examiner.messages import Calibration, Check, CheckPolicy, Event, Job, Purpose, Step
from autograder.examiner.needs import Needs

# How far a check departs from passing copies. Each level is tried only where the reference fails without it.
PLAIN, SHARED_STATE, HIDDEN_NAMES = range(3)


class MissingName(AttributeError):
    """The submission does not define what a test asks for."""


class NothingRecorded(Exception):
    """A check needs a value from the reference's run, which failed before giving it. That is no fault of a student."""


@dataclass
class Context:
    job: Job
    calibration: Calibration
    ask: Callable[..., Any]  # a request to the candidate's shell
    bridge: Bridge | None  # None where the checks run beside the student's code
    namespace: dict[str, Any]  # the student's, in that case
    report: Callable[[Event], None]
    candidate_folder: str = ""
    policy: CheckPolicy = field(default_factory=CheckPolicy)  # of the current check
    names_used: set[str] = field(default_factory=set)  # the student's globals that it has read

    @property
    def recording(self) -> bool:
        return self.job.purpose is Purpose.RECORD

    def begin(self, needs: Needs, seed: int | None = None) -> None:
        if self.bridge:
            permitted, lasting = None if self.recording else self.policy.operations, self.policy.level >= SHARED_STATE
            self.bridge.begin(permitted, seed=seed, lasting=lasting, sharing=needs.sharing, graphs=needs.graphs)
            if needs.meter:
                self.bridge.fault = Unsendable(f"the test uses {needs.meter}, which sees only its own process")


class Suite(Protocol):
    checks: list[Check]

    def is_test_file(self, filename: str) -> bool: ...

    def start(self, context: Context) -> None: ...

    def run(self, step: Step) -> Fraction | None:
        """Raises where the check fails. Returns the share earned, where it is not the whole."""
