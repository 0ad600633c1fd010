import hashlib
import io
import zipfile
from datetime import timedelta

import msgspec
import pytest

import autograder
from autograder.gradebook.times import now
from autograder.web.store.regrades import regrades_of
from tests.web.school import RIGHT, SECRETS, VISIBLE, WRONG, eventually, notebook


def test_an_upload_gets_a_receipt_its_visible_results_and_a_hidden_grade(school):
    dov, work = school.student("dov"), notebook(WRONG)
    receipt = dov.upload(work, "C:\\Users\\dov\\lab (1).ipynb").location
    (attempt,) = school.attempts("dov")
    page = dov.text(receipt)
    assert attempt.digest in page and hashlib.sha256(work).hexdigest() in page
    assert dov.get(f"{receipt}/files").data == work
    checks = dov.checks(receipt)
    assert all(text in checks for text in ("0 of 1 passed", "The example.", "0 == 4", "Hidden checks remain"))
    assert "1 of 1 passed" in dov.checks(dov.upload(RIGHT.encode(), "lab.py").location)
    school.wait_for_grades()
    assert (school.book.grade("lab", "dov").points, len(school.attempts("dov"))) == (4, 2)

    assert "cannot be graded as it is" in dov.checks(dov.upload(b"%PDF", "lab.pdf").location)
    assert "Cannot be graded" in dov.text("/work/lab")

    # An edit of the visible tests takes effect, and a broken one stops nobody from handing in.
    served, tests = school.site.assignment("lab"), school.course / "assignments/lab/test_lab_visible.py"
    tests.write_text(VISIBLE.replace("The example.", "Reworded."))
    served.source.reload()
    assert "Reworded." in dov.checks(dov.upload(notebook(WRONG + " ")).location)
    assert "new work waits for the regrade" in eventually(lambda: served.queue.problem)
    school.instructor().post("/class/lab/grade")
    job = eventually(lambda: not served.queue.job.is_running and served.queue.job)
    if job.plan:
        served.queue.decide(job.plan.token, apply=True)
    school.wait_for_grades()
    eventually(lambda: not served.queue.problem)
    (school.course / "solutions/lab/rubric.toml").write_text("MODEL-ANSWER")
    assert "Attempt 5 is handed in" in dov.text(dov.upload(notebook(RIGHT)).location)
    eventually(lambda: served.queue.problem)
    assert "Uploads are kept, but not graded" in school.instructor().text("/class/lab")


def test_the_release_holds_nothing_of_the_solutions(idle_school):
    with zipfile.ZipFile(io.BytesIO(idle_school.student("dov").get("/work/lab/release").data)) as release:
        names = [".autograder-release.json", "assignment.toml", "lab.ipynb", "test_lab_visible.py"]
        assert release.namelist() == [f"lab/{name}" for name in names]
        assert not any(secret.encode() in release.read(name) for name in release.namelist() for secret in SECRETS)


def test_deadlines_extensions_and_the_limit_on_attempts_apply(idle_school):
    school, dov, options = idle_school, idle_school.student("dov"), {"course": idle_school.course}
    autograder.deadline("lab", due=now() - timedelta(hours=2), penalty=10, attempts=1, **options)
    first = dov.upload(notebook(WRONG)).location
    assert "2h" in dov.text(first) and "late" in dov.text(first)
    assert dov.upload(notebook(WRONG)).location == first, "sending it twice uses no attempt"
    assert "the limit of 1 attempt is used up" in dov.upload(notebook(RIGHT)).text
    autograder.extend("lab", "dov", attempts=5, reason="test", **options)
    autograder.deadline("lab", cutoff="1h", **options)
    assert "the assignment closed" in dov.upload(notebook(RIGHT)).text
    autograder.extend("lab", "dov", by="1d", reason="test", **options)
    assert dov.upload(notebook(RIGHT)).status_code == 303
    assert len(school.attempts("dov")) == 2 and not school.book.grade("lab", "dov").late


def test_what_cannot_be_graded_uses_no_attempt_even_before_it_is_graded(idle_school):
    school, dov = idle_school, idle_school.student("dov")
    autograder.deadline("lab", due=now() + timedelta(days=1), attempts=1, course=school.course)
    for data, name in ((b"%PDF-1.7", "lab.pdf"), (notebook(RIGHT)[:99], "lab.ipynb")):
        assert dov.upload(data, name).status_code == 303
        assert "You have 1 attempt left" in dov.text("/work/lab")
    assert "used up" not in dov.text(dov.upload(notebook(RIGHT)).location)
    assert "the limit of 1 attempt is used up" in dov.upload(notebook(WRONG)).text
    assert [attempt.scores for attempt in school.attempts("dov")] == [None] * 3


def test_publishing_ends_handing_in_but_for_a_running_extension_which_sees_no_score(idle_school):
    school, ada, ben = idle_school, idle_school.student("ada"), idle_school.student("ben")
    autograder.deadline("lab", due=now() - timedelta(hours=1), course=school.course)
    autograder.extend("lab", "ada", by="1d", reason="ill", course=school.course)
    autograder.extend("lab", "ben", by="10m", reason="over by now", course=school.course)
    school.stage("published")
    assert "the scores are published" in ben.upload(b"again").text
    assert (ben.get("/work/lab/feedback").status_code, ada.get("/work/lab/feedback").status_code) == (200, 404)
    assert "Your result" not in ada.text("/work/lab") and ada.upload(b"again").status_code == 303


@pytest.mark.parametrize(
    "files",
    [{}, {"lab.py": b""}, *({name: b"x"} for name in ("../lab.py", "/lab.py", "a\0.py", "a\\b.py", "x" * 300))]
    + [{f"{number}.py": b"x" for number in range(101)}, {"lab.py": "text"}, ["lab.py"]],
)
def test_what_cannot_be_stored_is_refused_in_words(idle_school, files):
    dov = idle_school.student("dov")
    headers = {"Authorization": f"Bearer {dov.token}"}
    response = dov.client.post("/api/assignments/lab/attempts", data=msgspec.msgpack.encode(files), headers=headers)
    assert response.status_code in (400, 409) and response.mimetype == "text/plain"
    assert not idle_school.attempts("dov")


def test_size_and_rate_are_limited(idle_school):
    school, dov = idle_school, idle_school.student("dov")
    limit = school.site.settings.max_upload
    for size in (limit + 1, 2 * limit):
        response = dov.upload(bytes(size))
        assert response.status_code == 413 and "25 MB" in response.text
    assert dov.post("/work/lab/regrades", reason="x" * 2**21).status_code == 413
    responses = [dov.upload(b"%d" % number) for number in range(7)]
    assert [each.status_code for each in responses] == [303] * 6 + [429]
    assert 0 < int(responses[-1].headers["Retry-After"]) <= 60 and len(school.attempts("dov")) == 6
    assert school.student("cyd").upload(b"mine").status_code == 303


def test_a_regrade_is_asked_once_after_publication_and_answered_with_an_override(idle_school):
    school, cyd, prof = idle_school, idle_school.student("cyd"), idle_school.instructor()
    request = {"question": "double", "reason": "<b>Squares</b> are fine"}
    assert "after its score is published" in cyd.said("/work/lab/regrades", **request)
    prof.agree("/class/lab/stage", "Publish", stage="published")
    assert "Waiting for a reply" in cyd.said("/work/lab/regrades", **request)
    cyd.post("/work/lab/regrades", **request)
    cyd.post("/work/lab/regrades", question="unknown", reason="x")
    (asked,) = regrades_of(school.book, "lab")
    assert "double: &lt;b&gt;Squares" in prof.text("/class/lab")
    path = f"/class/lab/student/regrades/{asked.id}?id=cyd"
    assert "not between 0 and 4" in prof.said(path, reply="Too much", points="9")
    prof.post(path, reply="Half, then", points="2,5")
    assert "answered already" in prof.said(path, reply="Again", points="4")
    assert school.book.grade("lab", "cyd").points == 2.5
    assert "Half, then" in cyd.text("/work/lab") and "Regrade requests" not in prof.text("/class/lab")
