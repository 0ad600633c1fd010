"""Decides whether to stop a loop that the candidate has told of, before its time limit does."""

from __future__ import annotations

import sys
from collections.abc import Callable

from autograder.candidate.loops import LoopClaim
from autograder.candidate.loops.outside import may_be_interrupted, may_catch
from autograder.examiner.context import Context
from autograder.examiner.messages import Event, Job, Looping, printable


class LoopJudge:
    """A loop that is proved endless is stopped at once.

    One that only an error can end is stopped if it has used up the limit of an earlier check. It might yet have
    raised that error, but then the check would fail all the same. So a right but slow answer loses nothing.
    """

    def __init__(self, job: Job, context: Context, report: Callable[[Event], None]) -> None:
        self._context, self._report = context, report
        self._exhausted = set(job.exhausted_loops)
        self._suspects: list[tuple[str, int]] | None = None  # in the current check

    def begin_check(self) -> None:
        self._suspects = []

    def end_check(self, error: BaseException | None) -> None:
        if isinstance(error, KeyboardInterrupt):
            self._exhausted.update(self._suspects or ())
        self._suspects = None

    def should_stop(self, claim: LoopClaim) -> bool:
        """Not if the test could break in on the loop, or make something of an error that it raises."""
        claim = claim._replace(filename=printable(claim.filename, 1000), line=claim.line % (1 << 30))
        may_expect_error = self._suspects is not None and (self._context.policy.raises or may_catch(sys._getframe()))
        if may_be_interrupted() or (claim.may_raise and may_expect_error):
            return False
        if self._suspects is not None:  # a proof uses up no limit
            self._suspects = [] if claim.is_proved else [*self._suspects, claim[:2]]
        elif not claim.is_proved:  # in a cell, an error costs only its statement, so it matters whether one comes
            return False
        stops = claim.is_proved or claim[:2] in self._exhausted
        self._report(Looping(claim, stops))
        return stops
