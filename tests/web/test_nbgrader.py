"""An nbgrader course, whose hidden tests lie in the very cells that the visible checks come from."""

import io
import json
import zipfile

import pytest
from playwright.sync_api import expect

from tests.nbgrader import build
from tests.reports.markup import PNG
from tests.web.pages import follow, see
from tests.web.school import SECRETS, TELLTALE, hidden_fields, open_school

SOLUTION = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
UNSEALABLE = "import threading\nassert is_free(threading.Lock())"  # a lock cannot cross the bridge
MASTER = [
    build.answer(SOLUTION, "double"),
    build.answer("def is_free(lock):\n    ### BEGIN SOLUTION\n    return not lock.locked()\n    ### END SOLUTION", "w"),
    build.graded("assert double(2) == 4\n" + build.hidden("assert double(735119) == 1470238"), "doubles", 2),
    build.graded(UNSEALABLE, "locks"),
    build.manual("### BEGIN SOLUTION\nprint('MODEL-ANSWER')\n### END SOLUTION", "plot", 2, "code"),
    build.task("Discuss it.\n=== BEGIN MARK SCHEME ===\nMODEL-ANSWER\n=== END MARK SCHEME ===", "discuss", 3),
]
DRAWS = f"import base64, IPython.display\nIPython.display.Image(base64.b64decode({PNG!r}))"


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    course = build.write_course(tmp_path_factory.mktemp("nbgrader"), {"source/ps1/ps1.ipynb": MASTER})
    with open_school(course, allow_unsealed=True) as school:
        school.stage("open", "ps1")
        ada = school.student("ada")
        with zipfile.ZipFile(io.BytesIO(ada.get("/work/ps1/release").data)) as release:
            school.released = release.read("ps1/ps1.ipynb").decode()
        work = json.loads(school.released)
        for place, source in {
            0: TELLTALE,
            1: "def is_free(_):\n    raise ValueError('RAN-UNSEALED')",
            4: DRAWS,
        }.items():
            work["cells"][place]["source"] = source
        work["cells"][0]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "saved"}]
        work["cells"].append(build.text("ADA-DISCUSSES") | ({"id": "new"} if "id" in work["cells"][0] else {}))
        school.checks = ada.checks(ada.upload(json.dumps(work).encode(), "ps1.ipynb", "ps1").location)
        school.wait_for_grades("ps1")
        yield school


def test_the_visible_checks_run_only_visible_lines_and_never_unsealed(school):
    assert "1 of 1 passed" in school.checks and "locks cannot run on the server" in school.checks
    assert not [secret for secret in (*SECRETS, "RAN-UNSEALED") if secret in school.checks + school.released]
    assert "RAN-UNSEALED" in school.instructor().text("/class/ps1/student?id=ada")


def test_manual_and_task_cells_are_marked(school):
    mo = school.staff("Mo")
    for question, shown in {"plot": "b64decode", "discuss": "ADA-DISCUSSES"}.items():
        path = mo.post(f"/marking/ps1/next?q={question}").location
        page = mo.text(path)
        assert shown in page and "MODEL-ANSWER" in page and 'class="figure"' not in page
        assert 'class="figure"' in mo.text(f"{path}&run=1")
        mo.post(path, **hidden_fields(page), points="1.5")
    assert school.book.grade("ps1", "ada").points == 3


def test_a_plot_without_saved_output_can_be_run_though_another_cell_has_output(school, visit):
    nia = visit("Nia", f"/marking/ps1/answers/{school.attempts('ada', 'ps1')[0].id}?q=plot")
    see(nia, "It was saved without outputs")
    follow(nia, "Run it")
    expect(nia.locator(".student-work img.figure")).to_be_visible()
