"""Running the checks a second time, beside each student's code, to find where sealing changed a verdict.

Code that runs beside a check can read it and forge its outcome. So this happens only after the sealed scores are
stored, only one status is kept for each check, and nothing but `review` ever reads that.
"""

from __future__ import annotations

from collections.abc import Mapping

from autograder.batch.waiting import Progress
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Grade
from autograder.grading.base_grader import BaseGrader
from autograder.results import Status


def cross_check_class(
    book: Gradebook, grader: BaseGrader, grades: Mapping[str, Grade], progress: Progress | None = None
) -> list[str]:
    """Cross-check each counted result that has not been yet. Returns a problem if some could not be."""
    counted = {
        attempt.result: attempt
        for grade in grades.values()
        if (attempt := grade.attempt) and attempt.result and not grade.stale
    }
    done = book.runs.cross_checks(counted)
    ids = [number for number in counted if number not in done]
    results = zip(ids, book.runs.results(ids), strict=True)
    waiting = [number for number, result in results if any(question.checks for question in result.questions)]
    if not waiting:
        return []
    failed = []
    submissions = book.attempts.submissions(counted[number].digest for number in waiting)
    work = ((number, submission.files) for number, (_, submission) in zip(waiting, submissions, strict=True))
    report = progress or (lambda done, total: None)
    report(0, len(waiting))
    statuses: dict[str, Status]
    for finished, ((number, _), statuses) in enumerate(grader.map(lambda item: grader.cross_check(item[1]), work), 1):
        grader.require_open()
        if statuses:
            book.runs.add_cross_check(number, statuses)
        else:
            failed.append(counted[number].student)
        report(finished, len(waiting))
    return [f"The cross-check could not be run for {', '.join(sorted(failed))}. Try it again."] if failed else []
