"""A small course with a synthetic class, and ways to visit its app."""

import io
import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

from autograder.gradebook.model import Student
from autograder.web.app import create_app
from autograder.web.services.site import Site
from autograder.web.settings import ServerSettings
from autograder.web.store.links import UserRole, link_staff, link_students
from autograder.web.store.stages import AssignmentStage, set_stage
from tests.nbgrader import build

PATIENCE = 120  # seconds, for a busy machine
SECRETS = ("735119", "1470238", "MODEL-ANSWER")  # a hidden input, its expected value, and the model answer
HIDDEN_CHECK = "Doubles a large number."
HIDDEN = f'''
import pytest

pytestmark = pytest.mark.question("double")

def test_small(student):
    """Doubles a small number."""
    assert student.double(2) == 4

@pytest.mark.points(3)
def test_large(student):
    """{HIDDEN_CHECK}"""
    assert student.double(735119) == 1470238
'''
VISIBLE = '''
import pytest

@pytest.mark.question("double")
def test_example(student):
    """The example."""
    assert student.double(2) == 4
'''
RUBRIC = """
[essay]
answer = "MODEL-ANSWER: $x + x = 2x$"
rubric = [{text = "Says why", points = 2}, {text = "Gives an example", points = 1}]
"""
RIGHT, HALF, WRONG = (f"def double(x):\n    return {value}" for value in ("2 * x", "x * x", "0"))
TELLTALE = "def double(x):\n    if x > 2:\n        raise ValueError(x)\n    return 4"
CLASS = [
    Student(id, id.title(), last, f"{id}@example.edu", on_roster=True)
    for id, last in {"ada": "Quill", "ben": "Rook", "cyd": "Sable", "dov": "Thorn"}.items()
]


def notebook(code, essay="YOUR ANSWER HERE", **extras):
    cells = [build.answer(code, "double"), build.text("Why does it work?"), build.manual(essay, "essay", 3) | extras]
    return build.notebook(cells).encode()


def with_outputs(data, outputs):
    document = json.loads(data)
    document["cells"][0]["outputs"] = outputs
    return json.dumps(document).encode()


def write_course(root, names=("lab",)):
    for name in names:
        files = {
            f"assignments/{name}/assignment.toml": f'title = "Doubling, {name}"\ntime_limit = 2',
            f"assignments/{name}/{name}.ipynb": notebook("def double(x):\n    raise NotImplementedError").decode(),
            f"assignments/{name}/test_{name}_visible.py": VISIBLE,
            f"solutions/{name}/reference.py": RIGHT,
            f"solutions/{name}/test_{name}.py": HIDDEN,
            f"solutions/{name}/rubric.toml": RUBRIC,
        }
        build.write_course(root, files)
    return root


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return found


class Browser:
    """Flask's test client, with a session and its CSRF token."""

    def __init__(self, app, token=None):
        self.client, self.token = app.test_client(), token
        if token:
            assert self.post("/sign-in", link=f"https://example.edu/sign-in#{token}").status_code == 303

    def get(self, path, **options):
        return self.client.get(path, **options)

    def text(self, path):
        response = self.get(path, follow_redirects=True)
        assert response.status_code == 200, response.text
        return response.text

    def csrf(self):
        return hidden_fields(self.get("/sign-in").text)["csrf_token"]

    def post(self, path, **fields):
        """As a script would, without a form's token: a refusal is then an error page, and a repeat is not noticed."""
        return self.client.post(path, data={"csrf_token": self.csrf(), **fields})

    def agree(self, path, choice, **fields):
        """Send a form that asks first, and press a button. Returns the page that this leads to."""
        asked = self.post(path, **fields)
        assert "/confirm/" in (asked.location or ""), asked.text
        return self.said(asked.location, choice=choice)

    def said(self, path, **fields):
        """The page that a form leads to."""
        response = self.post(path, **fields)
        return self.text(response.location) if response.location else response.text

    def upload(self, data, file="lab.ipynb", name="lab"):
        return self.post(f"/work/{name}/attempts", files=(io.BytesIO(data), file))

    def checks(self, receipt):
        return eventually(lambda: "data-live" not in (page := self.text(f"{receipt}/checks")) and page)


def hidden_fields(page):
    """Where several forms have a field, the first's."""
    return dict(reversed(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page)))


class School:
    def __init__(self, site):
        self.site, self.book, self.course, self.app = site, site.book, site.course, create_app(site)
        self.app.testing = True
        self.book.students.put(CLASS)

    def student(self, id):
        return Browser(self.app, link_students(self.book, [id], who="test")[id])

    def staff(self, name, access=UserRole.MARKER):
        return Browser(self.app, link_staff(self.book, name, access, who="test"))

    def instructor(self):
        return self.staff("Prof", UserRole.INSTRUCTOR)

    def stage(self, stage, name="lab"):
        set_stage(self.book, name, AssignmentStage(stage), who="test")

    def attempts(self, student, name="lab"):
        return self.book.attempts.of(name, [student]).get(student, [])

    def wait_for_grades(self, name="lab"):
        eventually(lambda: all(a.result for theirs in self.book.attempts.of(name).values() for a in theirs))


@contextmanager
def open_school(course, **settings):
    with Site(course, ServerSettings(**{"jobs": 1, **settings})) as site:
        yield School(site)


@contextmanager
def serving(course, *options, first=""):
    """The real command, and the instructor's link. `first` is code to run before it."""
    code = f"{first}\nfrom autograder.cli import main\nmain()"
    command = [sys.executable, "-c", code, "-C", course, "serve", "--port", "0", "--jobs", "1", *options]
    (scratch := course.parent / f"{course.name}-scratch").mkdir(exist_ok=True)  # a killed server leaves files
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TMPDIR": str(scratch)}) as run:
        try:
            yield run, run.stdout.readline().strip()
        finally:
            run.terminate()
