"""What a suite of checks works with during one notebook's run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Protocol

from autograder.examiner.endpoint import Bridge
from autograder.examiner.messages import (
    KEEPS_GRAPHS,
    SHARED_STATE,
    Calibration,
    Check,
    CheckPolicy,
    Event,
    Job,
    Purpose,
    Step,
)
from autograder.examiner.remarks import Printed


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
    printed: Printed  # by the current check
    candidate_folder: str = ""
    policy: CheckPolicy = field(default_factory=CheckPolicy)  # of the current check
    names_used: set[str] = field(default_factory=set)  # the student's globals that it has read
    lasting_breaches: Any = ()  # uses of forbidden names that count for every check

    @property
    def recording(self) -> bool:
        return self.job.purpose is Purpose.RECORD

    def begin(self, step: Step, seed: int | None = None) -> None:
        if self.bridge:
            self.bridge.begin(
                None if self.recording else self.policy.operations,
                seed=seed,
                lasting=self.policy.level >= SHARED_STATE,
                graphs=self.policy.level >= KEEPS_GRAPHS,
                isolated=step.check in self.job.isolated,
            )


@dataclass
class Running:
    """For the functions that tests call with no context at hand. An examiner runs one notebook, and then exits."""

    bridge: Bridge | None = None
    sources: Sequence[str] = ()  # of the cells that have run


RUNNING = Running()


class Suite(Protocol):
    checks: list[Check]
    guards_arguments: bool  # whether a pass must also hold with the arguments as the test built them

    def is_test_file(self, filename: str) -> bool: ...

    def start(self, context: Context) -> None: ...

    def run(self, step: Step) -> Fraction | None:
        """Raises where the check fails. Returns the share earned, where it is not the whole."""
