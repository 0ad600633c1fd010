"""The real commands, over HTTP on the loopback interface."""

import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest
from click.testing import CliRunner

import autograder
from autograder.cli import main
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Student
from autograder.gradebook.times import now
from autograder.student.client import Server
from autograder.web.store import uploads
from autograder.web.store.links import link_students
from tests.web.school import RIGHT, Browser, eventually, notebook, open_school, serving

INSTRUCTORS_PACKAGES = ["flask", "werkzeug", "jinja2", "sqlalchemy", "waitress", "requests", "urllib3"]


def test_every_receipt_outlives_a_kill_during_uploads_and_is_graded(course):
    students, receipts = [f"s{number}" for number in range(40)], {}
    work = {
        student: {"lab.ipynb": notebook(f"{RIGHT}  # {student}"), "pad.bin": bytes(200_000)} for student in students
    }

    def upload(student):
        try:
            receipts[student] = Server.from_link(f"{link.partition('#')[0]}#{tokens[student]}").hand_in(
                "lab", work[student]
            )
        except autograder.AutograderError:
            return
        if len(receipts) >= 8:
            server.kill()

    with Gradebook(course) as book:
        book.students.put(map(Student, students))
        tokens = link_students(book, students, who="test")
    with serving(course) as (server, link), ThreadPoolExecutor(6) as pool:
        list(pool.map(upload, students))
    assert 8 <= len(receipts) < len(students), "the kill came in the middle"

    with Gradebook(course) as book:
        assert uploads.ungraded(book, "lab") and uploads.unchecked(book, "lab")
        with serving(course) as (server, _):
            eventually(lambda: not uploads.ungraded(book, "lab") and not uploads.unchecked(book, "lab"))
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
        for student, grade in book.grades("lab", students).items():
            if grade.attempt or student in receipts:  # one without a receipt is there whole, or not at all
                assert book.attempts.submission(grade.attempt.digest).files == work[student]
                assert grade.points == 4
        assert all(book.grade("lab", student).attempt.digest == receipts[student].hash for student in receipts)


def test_only_an_instructor_may_start_to_send_a_large_body(course):
    def status(token, sent):
        cookie = Browser(school.app, token).client.get_cookie(school.app.config["SESSION_COOKIE_NAME"])
        with socket.create_connection(("127.0.0.1", urlsplit(link).port), 60) as connection:
            signed = f"Cookie: {cookie.key}={cookie.value}\r\n" if cookie else ""
            connection.sendall(
                f"POST /class/lab/grade HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size}\r\n{signed}\r\n".encode()
            )
            connection.sendall(bytes(sent))
            return int(connection.recv(12)[-3:])

    size = 4 * 2**20
    with open_school(course) as school, serving(course, "--max-upload-mb", "1") as (_, link):
        for token in (None, school.student("ada").token, school.staff("Mo").token):
            assert status(token, sent=0) == 413
        assert status(school.instructor().token, sent=size) == 400  # from the app, which finds no form in it


@pytest.mark.parametrize("whole_class", [False, True])
def test_stopping_cuts_an_endless_loop_short_and_stores_no_result_for_it(course, monkeypatch, whole_class):
    endless, started = notebook("import time\ntime.sleep(600)"), threading.Event()
    (course / "assignments/lab/assignment.toml").write_text('title = "Lab"\ntime_limit = 600')
    monkeypatch.setattr("autograder.web.services.grading_queue.GradingQueue._pause", lambda *_: started.set())
    with open_school(course) as school:
        if whole_class:
            uploads.hand_in(school.book, "lab", "dov", {"lab.ipynb": endless}, now())
            monkeypatch.setattr("autograder.web.services.grading_queue.ungraded", lambda *_, **__: set())
            school.instructor().post("/class/lab/grade")
        else:  # with the new limit, an upload would wait for the others to be graded again
            school.book.attempts.withdraw("lab", sum(school.book.attempts.of("lab").values(), []))
            school.student("dov").upload(endless)
        assert started.wait(60)
    with Gradebook(course) as book:
        assert book.grade("lab", "dov").attempt.scores is None
        assert "grader_error" not in {grade.status for grade in book.grades("lab").values()}


def test_submit_on_the_light_install_and_from_python_under_a_prefix(course, tmp_path, monkeypatch, capsys):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    (folder := tmp_path / "my copy").mkdir()
    (folder / "lab.ipynb").write_bytes(notebook("import mine\n\ndef double(x):\n    return mine.TWO * x"))
    (folder / "mine.py").write_text("TWO = 2")
    (folder / "diary.py").write_text("private = True")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    base = f"http://127.0.0.1:{port}/ml"
    with serving(course, "--port", str(port), "--url", base) as (_, instructor), Gradebook(course) as book:
        assert instructor.startswith(f"{base}/sign-in#")
        with urlopen(f"{base}/") as page:
            assert page.url == f"{base}/sign-in" and b'href="/ml/static/app.css"' in page.read()

        link = f"{base}/sign-in#{link_students(book, ['dov'], who='test')['dov']}"
        light = f"import sys; sys.modules.update(dict.fromkeys({INSTRUCTORS_PACKAGES})); import autograder.cli as c"
        options = {"cwd": folder, "capture_output": True, "text": True, "start_new_session": True}
        run = subprocess.run([sys.executable, "-c", f"{light}; c.main()", "submit"], input=link, **options)
        attempt = book.grade("lab", "dov").attempt
        assert run.returncode == 0, run.stderr
        assert all(text in run.stdout for text in (attempt.digest, "double: 1 of 1 passed", "Hidden checks remain"))
        assert sorted(book.attempts.submission(attempt.digest).files) == ["lab.ipynb", "mine.py"]
        assert os.stat(tmp_path / "config/autograder/links.json").st_mode & 0o077 == 0

        (folder / "mine.py").write_text("TWO = 3")
        submitted = autograder.submit(folder=folder)  # the link is remembered
        assert (submitted.receipt.number, submitted.preview.questions[0].verdict) == (2, "0 of 1 passed")
        assert "6 == 4" in capsys.readouterr().out

        monkeypatch.chdir(folder)
        for arguments, given, message in [
            (["diary.py", "--assignment", "lab"], link, "cannot be graded as it is"),
            (["diary.py"], link, "--assignment: lab."),
            (["--assignment", "next"], link, "no open assignment 'next'"),
            (["lab.py"], link, "There is no file"),
            ([], link[:-1], "ask for a new one"),
            ([], "my password", "not a personal link"),
        ]:
            outcome = CliRunner().invoke(main, ["submit", *arguments], env={"AUTOGRADER_LINK": given})
            assert (outcome.exit_code, message in outcome.output) == (1, True), outcome.output
        with pytest.raises(autograder.AutograderError, match="Choose another with --port"):
            autograder.serve(course=course, port=port)
