"""Times every page and frequent action of the web app's three roles, on synthetic classes of `metrics`.

    python -m benchmarks.pages [--students 1 50 500 5000]

The app runs in this process. Each figure is the least of a few tries, in CPU milliseconds, with what the action sets
off in the background but without the sandboxed processes. Between the two largest classes, whatever concerns one
student may take at most 1.5 times as long, and a page about the class, or about a marker's
queue, may grow at most 1.5 times as fast as the class.
Exits 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import io
import re
import time
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import count
from pathlib import Path

from flask import Flask
from werkzeug.test import TestResponse

from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Student
from autograder.results import Status
from autograder.web.app import create_app
from autograder.web.services.site import Site
from autograder.web.settings import ServerSettings
from autograder.web.store import uploads
from autograder.web.store.links import UserRole, link_staff, link_students
from autograder.web.store.rubric import rubric_of
from autograder.web.store.stages import AssignmentStage, set_stage
from benchmarks.measuring import Table, measure, workplace
from benchmarks.workloads import hand_in, make_workload

NAME, QUESTION = "metrics", "why_accuracy_misleads"
TRIES = 5  # a student may upload six times a minute
SLACK = 1.5
LOGIN = "X-Remote-User"

Action = tuple[str, bool, Callable[[], object]]  # its label, and whether it is about the whole class


class Browser:
    def __init__(self, app: Flask, token: str) -> None:
        self.client = app.test_client()
        self.page = self.get("/sign-in")
        self.post("/sign-in", link=token)

    def get(self, path: str, **headers: str) -> TestResponse:
        response = self.client.get(path, headers=headers)
        assert response.status_code == 200, (path, response.status_code, response.text[:2000])
        return response

    def open(self, path: str) -> None:
        self.page = self.get(path)

    def post(self, path: str, **fields: object) -> None:
        """With the hidden fields of the last page, and on to the page that it leads to."""
        hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self.page.text))
        self.page = self.client.post(path, data=hidden | fields, follow_redirects=True)
        if "/confirm/" in self.page.request.path:
            self.post(self.page.request.path, choice="Apply")
        assert self.page.status_code == 200 and 'note bad"' not in self.page.text, (path, self.page.text[-3000:])


def mid_term(book: Gradebook) -> dict[str, str]:
    """Everybody is on the roster with a link, and every other written answer is marked. Returns their tokens."""
    ids = list(book.students.all())
    book.students.put(Student(id, "Synthetic", id, f"{id}@example.edu", on_roster=True) for id in ids)
    with book.edit(NAME, who="benchmark") as edit:
        for student in ids[1::2]:
            for question in edit.grade(student).questions:
                if question.status is Status.UNMARKED:
                    edit.mark(student, question.name, Fraction(1))
                    edit.comment(student, "Say why.", question.name)
    set_stage(book, NAME, AssignmentStage.OPEN, who="benchmark")
    return link_students(book, ids, who="benchmark")


def student_actions(app: Flask, book: Gradebook, id: str, token: str) -> Iterator[Action]:
    student, home, versions = Browser(app, token), f"/work/{NAME}", count(1)
    ((file, content),) = book.attempts.submission(book.grade(NAME, id).attempt.digest).files.items()

    def last() -> int:
        return book.attempts.of(NAME, [id])[id][-1].id

    def upload() -> None:
        student.post(f"{home}/attempts", files=(io.BytesIO(content + b"\n" * next(versions)), file))
        for _ in range(100):
            time.sleep(1.5)  # asking costs CPU time too
            if book.grade(NAME, id).attempt.result and uploads.preview(book, last()):
                return
        raise RuntimeError("the upload was never graded")

    yield "student: home", False, lambda: student.get("/work/")
    yield "  the same, by single sign-on", False, lambda: stranger_visits(app, f"{id}@example.edu")
    yield "  upload, until graded", False, upload
    yield "  assignment", False, lambda: student.get(home)
    yield "  release", False, lambda: student.get(f"{home}/release")
    receipt = f"{home}/attempts/{last()}"
    yield "  receipt", False, lambda: student.get(receipt)
    yield "  visible checks", False, lambda: student.get(f"{receipt}/checks")
    yield "  their files", False, lambda: student.get(f"{receipt}/files")
    set_stage(book, NAME, AssignmentStage.PUBLISHED, who="benchmark")
    yield "  scores", False, lambda: student.get(home)
    yield "  feedback", False, lambda: student.get(f"{home}/feedback")
    questions = (question.name for question in book.grade(NAME, id).questions if question.points is not None)
    yield "  ask for a regrade", False, lambda: student.post(f"{home}/regrades", question=next(questions), reason="See")


def stranger_visits(app: Flask, login: str) -> None:
    assert app.test_client().get("/work/", headers={LOGIN: login}).status_code == 200


def marker_actions(app: Flask, book: Gradebook, id: str) -> Iterator[Action]:
    marker, home = Browser(app, link_staff(book, "Marker", UserRole.MARKER, who="benchmark")), f"/marking/{NAME}"
    attempt, points = book.grade(NAME, id).attempt.id, count()
    answer = f"{home}/answers/{attempt}?q={QUESTION}"

    def mark() -> None:
        if "/answers/" not in marker.page.request.path:  # a small class runs out
            marker.open(answer)
        marker.post(marker.page.request.full_path, points=str(next(points) % 2))

    def change_rubric() -> None:
        marker.open(f"{home}?q={QUESTION}")
        rows = {f"text-{item.id}": item.text for item in rubric_of(book, NAME, QUESTION)}
        rows |= {key.replace("text", "points"): str(next(points) % 3 / 2) for key in rows}
        marker.post(f"{home}/rubric?q={QUESTION}", **rows)

    yield "marker: home", True, lambda: marker.get("/marking/")
    yield "  one question's answers", True, lambda: marker.get(f"{home}?q={QUESTION}")
    yield "  an answer", True, lambda: marker.open(answer)
    yield "  its notebook", True, lambda: marker.get(f"{home}/notebooks/{attempt}?q={QUESTION}")
    yield "  skip to the next", True, lambda: marker.post(f"{home}/next?q={QUESTION}")
    yield "  save a mark, and the next", True, mark
    marker.post(f"{home}/names?q={QUESTION}", show="yes")
    yield "  the same, with names", True, mark
    yield "  change the rubric", True, change_rubric


def instructor_actions(app: Flask, book: Gradebook, id: str) -> Iterator[Action]:
    prof, home = Browser(app, link_staff(book, "Prof", UserRole.INSTRUCTOR, who="benchmark")), f"/class/{NAME}"
    days = count(1)

    def decide(what: str, **fields: object) -> None:
        prof.post(f"{home}/student/{what}?id={id}", reason="benchmark", **fields)

    yield "instructor: home", True, lambda: prof.get("/class/")
    yield "  assignment", True, lambda: prof.get(home)
    yield "  move the deadline", True, lambda: prof.post(f"{home}/deadline", due=f"2030-01-{next(days):02}")
    yield "  one student", False, lambda: prof.get(f"{home}/student?id={id}")
    yield "  their feedback", False, lambda: prof.get(f"{home}/student/feedback?id={id}")
    yield "  override", False, lambda: decide("override", question="mcc", points=next(days) % 2)
    yield "  extend", False, lambda: decide("extend", until=f"2031-01-{next(days):02}")
    yield "  excuse", False, lambda: decide("excuse")
    yield "  people", True, lambda: prof.get("/people/")
    yield "  export", True, lambda: prof.get(f"{home}/export?format=wide&download=1")
    yield "  class report", True, lambda: prof.get(f"{home}/report")


def time_pages(course: Path) -> dict[tuple[str, bool], float]:
    def least(action: Callable[[], object]) -> float:
        times: list[float] = []
        while len(times) < TRIES and sum(times) < 3:
            started = time.process_time()
            action()
            times.append(time.process_time() - started)
        return min(times)

    with Site(course, ServerSettings(jobs=1, user_header=LOGIN)) as site:
        app, book = create_app(site), site.book
        id, token = next(iter(mid_term(book).items()))
        roles = student_actions(app, book, id, token), marker_actions(app, book, id), instructor_actions(app, book, id)
        return {(label, is_linear): least(action) for role in roles for label, is_linear, action in role}


def show(times: dict[int, dict[tuple[str, bool], float]]) -> bool:
    """Returns whether a target was missed."""
    sizes = list(times)
    table = Table(30, *[8] * len(sizes), 28)
    table.row("students", *sizes)
    for key in times[sizes[0]]:
        (label, is_linear), cells = key, [f"{1000 * times[size][key]:.0f}" for size in sizes]
        if len(sizes) < 2 or sizes[-2] < 50:
            table.row(label, *cells)
            continue
        small, large = sizes[-2:]
        growth, target = times[large][key] / times[small][key], SLACK * (large / small if is_linear else 1)
        table.row(label, *cells, f"{growth:.1f} times (target {target:g})", met=growth <= target)
    return table.missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--students", type=int, nargs="+", default=[1, 50, 500, 5000])
    times = {}
    for size in sorted(set(parser.parse_args().students)):
        with workplace(None, "pages") as course:
            workload = make_workload(NAME, course)
            hand_in(workload, workload.students(size))
            measure(course, "autograder", "grade", NAME)
            times[size] = time_pages(course)
    return int(show(times))


if __name__ == "__main__":
    raise SystemExit(main())
