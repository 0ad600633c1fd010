import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from fractions import Fraction
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener

from autograder.gradebook.book import Gradebook
from autograder.student.client import Server
from autograder.web.store import marking
from autograder.web.store.grade_cache import GradeCache
from autograder.web.store.links import link_students
from tests.gradebook.records import outline, record, result
from tests.web.school import RIGHT, hidden_fields, notebook, serving

NEXT = "/marking/lab/next?q=essay"


def page_of(school, student):
    return f"/marking/lab/answers/{school.attempts(student)[-1].id}?q=essay"


def essay(school, student):
    return school.book.grade("lab", student).questions[1]


def mark(marker, path, page=None, **fields):
    """Returns the page that follows."""
    return marker.said(path, **hidden_fields(page or marker.text(path)) | fields)


def test_markers_get_different_answers_never_a_blank_one_and_see_no_names(idle_school, monkeypatch):
    school, markers = idle_school, [idle_school.staff(name) for name in ("Mo", "Nia", "Oz")]
    given = [marker.post(NEXT).location for marker in markers]
    assert sorted(given[:2]) == [page_of(school, "ada"), page_of(school, "ben")]
    assert "Nothing is left" in markers[2].text(given[2])
    assert markers[0].post(NEXT).location == given[0]
    assert "Mo is marking this answer now" in markers[2].text(given[0])
    pages = [markers[0].text(path) for path in (*given, given[0].replace("answers", "notebooks"))]
    assert "MODEL-ANSWER" in pages[0] and "<math" in pages[0]
    assert not any(name in page for page in pages for name in ("Quill", "Rook", ">ada", "=ada", ">ben", "=ben"))
    assert "Ada Quill" in markers[0].said("/marking/lab/names?q=essay", show="yes")

    later = marking.now() + marking.CLAIM_LASTS + timedelta(seconds=1)
    monkeypatch.setattr(marking, "now", lambda: later)
    assert markers[2].post(NEXT).location in given[:2]


def test_the_second_to_save_overwrites_nothing_unseen_and_loses_nothing_typed(idle_school):
    school, mo, nia = idle_school, idle_school.staff("Mo"), idle_school.staff("Nia")
    path = page_of(school, "ada")
    seen = nia.text(path)
    mark(mo, path, item=["1"], comment="Fine")
    refusal = mark(nia, path, seen, points="0.5", comment="Typed at length")
    assert all(text in refusal for text in ("Mo got to", "Typed at length"))
    assert (essay(school, "ada").points, essay(school, "ada").comment) == (2, "Fine")

    mark(mo, path, item=["1"], comment="Only the comment changes")
    assert "Not saved" in (refusal := mark(nia, path, refusal, points="0.5"))
    assert "Not saved" not in mark(nia, path, refusal, points="0.5")
    assert (essay(school, "ada").points, essay(school, "ada").mark.who) == (0.5, "Nia")


def test_an_excusal_does_not_let_a_stale_page_overwrite_a_mark(idle_school):
    school, nia, path = idle_school, idle_school.staff("Nia"), page_of(idle_school, "ada")
    seen = nia.text(path)
    mark(school.staff("Mo"), path, points="3")
    school.instructor().post("/class/lab/student/excuse?id=ada", reason="ill")
    assert "excused" in nia.get(nia.post(path, **hidden_fields(seen), points="0").location).text
    assert essay(school, "ada").mark.who == "Mo"


def test_a_slip_saves_no_mark(idle_school):
    mo, path = idle_school.staff("Mo"), page_of(idle_school, "ada")
    for fields in ({}, {"points": "two"}, {"points": "4"}, {"points": "-1"}, {"item": "9"}, {"comment": "Alone"}):
        assert 'role="alert"' in mark(mo, path, **fields)
    assert essay(idle_school, "ada").points is None


def test_an_answer_that_changes_is_marked_again(school):
    mo, path = school.staff("Mo"), page_of(school, "ada")
    for student in ("ada", "ben"):
        mark(mo, page_of(school, student), points="1")
    seen = mo.text(path)
    for student, text in {"ada": "Rewritten", "ben": "BEN-WROTE"}.items():
        school.student(student).upload(notebook(RIGHT + "  # again", text))
    school.wait_for_grades()
    assert "has changed in the meantime" in mark(mo, path, seen, points="3")
    assert mo.post(NEXT).location == page_of(school, "ada")
    assert "Look again" in mo.text(path) and "Rewritten" in mo.text(path)
    assert "Nothing is left" in mark(mo, path, points="1")


def test_many_markers_at_once_mark_each_answer_exactly_once(tmp_path):
    students = [f"s{number}" for number in range(40)]

    def work(marker):
        rng, marked, last = random.Random(marker), [], None
        while answer := marking.MarkingQueue(book, "lab", "essay", cache.current()).claim_next(marker, last):
            last, seen = answer.student, {"version": answer.version, "digest": answer.grade.answer_digest}
            if rng.random() < 0.8:  # the rest are skipped
                marking.save_mark(
                    book, "lab", "essay", last, marking.EnteredMark(Fraction(1), [], ""), marker=marker, **seen
                )
                marked.append(last)
        return marked

    with Gradebook(tmp_path, create=True) as book, ThreadPoolExecutor(4) as pool:
        record(book, outline(essay=2, manual=["essay"]), {student: result(essay=student) for student in students})
        cache = GradeCache(book, "lab")
        assert sorted(sum(pool.map(work, "ABCD"), [])) == sorted(students)


def test_marking_and_handing_in_work_without_fork_or_a_sandbox(course):
    bare = "import os, sys\ndel os.fork\nsys.modules.update(dict.fromkeys(['resource', 'fcntl', 'pyseccomp']))"
    opener = build_opener(HTTPCookieProcessor(CookieJar()))

    def visit(url, page=None, **fields):
        with opener.open(url, page and urlencode(hidden_fields(page) | fields).encode()) as response:
            return response.url, response.read().decode()

    with serving(course, first=bare) as (_, link), Gradebook(course) as book:
        base = link.partition("/sign-in")[0]
        _, page = visit(f"{base}/sign-in", visit(f"{base}/sign-in")[1], link=link)
        visit(*visit(base + NEXT, page), item="1")
        assert [grade.questions[1].points for grade in book.grades("lab").values()].count(2) == 1

        dov = Server.from_link(f"{base}/sign-in#{link_students(book, ['dov'], who='test')['dov']}")
        assert dov.preview("lab", dov.hand_in("lab", {"lab.ipynb": notebook(RIGHT)}), 60).not_run
        assert book.grade("lab", "dov").attempts == 1
        assert "no sandbox" in visit(f"{base}/class/lab")[1]
