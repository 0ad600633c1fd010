"""A deadline at the web app, and how soon a student hears back.

    python -m benchmarks.load [rush] [latency] [--students 300] [--seconds 60]

rush:    synthetic students upload `metrics` at random times within the minute and wait for their visible results,
         while a marker marks. Afterwards every receipt is checked against the gradebook.
latency: the same notebooks of an nbgrader course go to a warm server, and to `nbgrader validate`.

It starts its own server on the loopback interface, and exits 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import random
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener

from autograder.course import load_assignment
from autograder.course.model import Files
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Standing, Student
from autograder.student.client import Server
from autograder.student.replies import SIGN_IN, Preview, Receipt
from autograder.web.store import uploads
from autograder.web.store.links import link_students
from autograder.web.store.stages import AssignmentStage, set_stage
from benchmarks.measuring import Table, measure, workplace
from benchmarks.synthetic import COURSE, submissions
from benchmarks.workloads import hand_in_to_nbgrader, make_workload, write_nbgrader_course

EARLY = 20  # students who hand in beforehand, so that there is something to mark
WORKLOADS = ("numpy", "libraries")
REPEATS = 7
PATIENCE = 900
RESPONSIVE = 1.0  # seconds for 95% of marking pages


class Class:
    """The students of one assignment, with a server of their own."""

    def __init__(self, book: Gradebook, name: str, instructor: str, students: Sequence[str]) -> None:
        self.book, self.name, self.instructor = book, name, instructor
        self.address = instructor.partition(SIGN_IN)[0]
        book.students.put(map(Student, students))
        self._tokens = link_students(book, students, who="benchmark")
        set_stage(book, name, AssignmentStage.OPEN, who="benchmark")

    def hand_in(self, student: str, files: Files) -> tuple[Receipt, Preview, float, float]:
        """With the seconds until the receipt, and until the visible results."""
        server, started = Server.from_link(self.address + SIGN_IN + self._tokens[student]), time.perf_counter()
        receipt = server.hand_in(self.name, files)
        received = time.perf_counter() - started
        preview = server.preview(self.name, receipt, PATIENCE)
        if not (preview and preview.questions):
            raise RuntimeError(f"no visible results: {preview}")
        return receipt, preview, received, time.perf_counter() - started

    def wait_for_grades(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while uploads.ungraded(self.book, self.name) and time.monotonic() < deadline:
            time.sleep(0.5)


@contextmanager
def serving(course: Path, name: str, students: Sequence[str]) -> Iterator[Class]:
    command = [sys.executable, "-m", "autograder", "-C", course, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            link = server.stdout.readline().strip() or sys.exit("`autograder serve` did not start.")
            with Gradebook(course) as book:
                yield Class(book, name, link, students)
        finally:
            server.terminate()


class Marker:
    def __init__(self, link: str, address: str, name: str, question: str) -> None:
        self._opener, self._address = build_opener(HTTPCookieProcessor(CookieJar())), address
        self._next = f"{address}/marking/{name}/next?q={question}"
        self._visit(f"{address}/sign-in")
        self._visit(self._url, link=link)
        self._visit(self._next, after="")
        self._first = self._url

    def _visit(self, url: str, **fields: str) -> None:
        hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self._page)) if fields else {}
        with self._opener.open(url, urlencode(hidden | fields).encode() if fields else None) as response:
            self._url, self._page = response.url, response.read().decode()

    def mark_while(self, condition: Callable[[list[float]], bool]) -> list[float]:
        """Marks twice a second. Each time is from saving a mark to having the next answer's page."""
        times: list[float] = []
        while condition(times):
            if "/answers/" not in self._url:
                self._visit(self._first)
            started = time.perf_counter()
            self._visit(self._url, points=str(len(times) % 3))
            times.append(time.perf_counter() - started)
            time.sleep(0.5)
        return times


def percentile(times: Sequence[float], share: float) -> float:
    return sorted(times)[min(len(times) - 1, int(share * len(times)))]


def spread(times: Sequence[float]) -> str:
    return f"median {statistics.median(times):.3f} s, 95% {percentile(times, 0.95):.3f} s, most {max(times):.3f} s"


def rush(table: Table, course: Path, count: int, seconds: float) -> None:
    for part in ("assignments", "solutions"):
        shutil.copytree(COURSE / part / "metrics", course / part / "metrics")
    assignment = load_assignment(course, "metrics")
    work = {each.student: each.files for each in submissions(assignment, EARLY + count)}
    early, late = list(work)[:EARLY], list(work)[EARLY:]
    question = next(question.name for question in assignment.questions if question.manual)
    rng = random.Random(0)
    with serving(course, "metrics", list(work)) as students, ThreadPoolExecutor(count) as pool:
        for student in early:
            students.hand_in(student, work[student])
        students.wait_for_grades()
        marker = Marker(students.instructor, students.address, "metrics", question)
        idle = marker.mark_while(lambda times: len(times) < 8)

        def arrive(student: str, delay: float) -> tuple[Receipt, Preview, float, float]:
            time.sleep(max(0, started + delay - time.perf_counter()))
            return students.hand_in(student, work[student])

        started = time.perf_counter()
        arrivals = {student: pool.submit(arrive, student, rng.uniform(0, seconds)) for student in late}
        busy = marker.mark_while(lambda _: not all(arrival.done() for arrival in arrivals.values()))
        students.wait_for_grades()
        finished = time.perf_counter() - started

        errors = [f"{student}: {error}" for student, arrival in arrivals.items() if (error := arrival.exception())]
        done = {student: arrival.result() for student, arrival in arrivals.items() if not arrival.exception()}
        grades = students.book.grades("metrics")
        intact = sum(
            grades[student].attempt.digest == receipt.hash
            and students.book.attempts.submission(receipt.hash).files == work[student]
            and grades[student].status in (Standing.GRADED, Standing.UNMARKED)
            for student, (receipt, *_) in done.items()
        )
    table.row(f"{count} uploads in {seconds:g} s", f"{len(errors)} errors", met=not errors)
    table.fail("uploads", errors)
    table.row("  stored intact and graded", f"{intact} of {count}, after {finished:.0f} s", met=intact == count)
    table.row("  until the receipt", spread([each[2] for each in done.values()]))
    table.row("  until the visible results", spread([each[3] for each in done.values()]))
    table.row("  a mark, beforehand", spread(idle))
    table.row("  a mark, meanwhile", spread(busy), met=percentile(busy, 0.95) <= RESPONSIVE)


def latency(table: Table, folder: Path, name: str) -> None:
    workload, course = make_workload(name, folder / "native"), folder / "nbgrader"
    write_nbgrader_course(workload, course)
    synthetic = list(workload.students(REPEATS + 1))
    hand_in_to_nbgrader(course, name, synthetic)
    ours, theirs, disagreements = [], [], []
    with serving(course, name, [each.student for each in synthetic]) as students:
        for each in synthetic:
            notebook = course / "submitted" / each.student / name / f"{name}.ipynb"
            _, preview, _, seconds = students.hand_in(each.student, {notebook.name: notebook.read_bytes()})
            students.wait_for_grades()  # so that nbgrader has the machine to itself too
            cost = measure(notebook.parent, "nbgrader", "validate", notebook.name)
            ours.append(seconds)
            theirs.append(cost.seconds)
            if ("Success!" in cost.output) == any(question.failures for question in preview.questions):
                disagreements.append(each.student)
    mine, other = statistics.median(ours[1:]), statistics.median(theirs[1:])  # the first warms both up
    outcome = f"{mine:.3f} s; nbgrader validate {other:.2f} s; {other / mine:.0f} times sooner"
    table.row(f"Visible results, {name}", outcome, met=other >= 10 * mine)
    table.fail("the two disagree on whether all checks pass", disagreements)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help="rush or latency; default: both")
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    if set(options.parts) - {"rush", "latency"}:
        parser.error("the parts are rush and latency")
    table = Table(30, 58)
    if "rush" in (options.parts or ["rush"]):
        with workplace(None, "rush") as folder:
            rush(table, folder, options.students, options.seconds)
    for name in WORKLOADS if "latency" in (options.parts or ["latency"]) else ():
        with workplace(None, name) as folder:
            latency(table, folder, name)
    return int(table.missed)


if __name__ == "__main__":
    sys.exit(main())
