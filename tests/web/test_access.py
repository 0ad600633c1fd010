"""Every route in the app's own URL map, against every kind of visitor."""

import csv
import io
import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace

import autograder
from autograder.web.store.links import working_links
from tests.web.school import CLASS, HIDDEN_CHECK, SECRETS, Browser, open_school

STAFF = {"marker", "instructor"}
# Stated apart from the app's own table. A route under a new prefix fails until it is listed.
ADMITTED = {
    "work": {"student"},
    "api": {"student's token"},
    "marking": STAFF,
    "class": {"instructor"},
    "people": {"instructor"},
    "changes": STAFF,
    "confirm": {"student", *STAFF},
}
PUBLIC = {"", "sign-in", "sign-out", "base.css", "static"}


def requests(school, owner="ada", name="lab"):
    values = {
        "name": name,
        "attempt": school.attempts(owner)[0].id,
        "regrade": 1,
        "id": "x",
        "change": 99,
        "filename": "app.js",
    }
    urls = school.app.url_map.bind("localhost")
    for rule in school.app.url_map.iter_rules():
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            path = urls.build(rule.endpoint, {key: values[key] for key in rule.arguments}, method)
            yield method, f"{path}?q=essay&id={owner}", path.split("/")[1]


def send(browser, method, path, *, bearer=False):
    headers = {"Authorization": f"Bearer {browser.token}"} if bearer else {}
    client = browser.client.application.test_client() if bearer else browser.client
    data = {"csrf_token": browser.csrf()} if method == "POST" else None
    return client.open(path, method=method, data=data, headers=headers)


def contents(school):
    with closing(sqlite3.connect(school.book.database.path)) as connection:
        return list(connection.iterdump())


def visitors(school):
    revoked = school.student("ben")
    school.student("ben")
    browsers = {"student": school.student("ada"), "marker": school.staff("Mo"), "instructor": school.instructor()}
    browsers |= {"nobody": Browser(school.app), "revoked": revoked}
    return [(role + "'s token" * bearer, each, bearer) for role, each in browsers.items() for bearer in (False, True)]


def test_a_route_refuses_everyone_that_it_is_not_for_and_changes_nothing(idle_school):
    school = idle_school
    school.stage("published")
    everyone, before = visitors(school), contents(school)
    for method, path, area in requests(school):
        for role, browser, bearer in everyone:
            if area not in PUBLIC and role not in ADMITTED[area]:
                response = send(browser, method, path, bearer=bearer)
                assert response.status_code in (401, 403), (role, method, path)
                assert "Doubling" not in response.text
    assert contents(school) == before


def test_a_route_serves_those_that_it_is_for_under_a_strict_policy(idle_school, monkeypatch):
    school = idle_school
    monkeypatch.setattr("autograder.web.services.grading_queue.GradingQueue.grade_class", lambda *_, **__: None)
    school.stage("published")
    everyone = visitors(school)
    for method, path, area in sorted(requests(school), key=lambda each: each[0]):
        # The forms are sent empty, so a complaint about that is as good as success.
        expected = (
            {200, 302, 303, *[409] * ("links.csv" in path or "/group" in path)}
            if method == "GET"
            else {200, 303, 400, 404, 409, *[401] * (area == "sign-in")}
        )
        for role, browser, bearer in everyone if area not in PUBLIC else [("", Browser(school.app), False)]:
            if area in PUBLIC or role in ADMITTED[area]:
                with send(browser, method, path, bearer=bearer) as response:
                    assert response.status_code in expected, (role, method, path)
                    policy = response.headers["Content-Security-Policy"]
                    assert policy.startswith("default-src 'none'") and "unsafe" not in policy
                    assert response.headers["X-Content-Type-Options"] == "nosniff"


def test_no_form_works_without_its_token_or_with_another_sessions(idle_school):
    school = idle_school
    everyone, stranger = visitors(school), Browser(school.app).csrf()
    before, tried = contents(school), 0
    for method, path, area in requests(school):
        for role, browser, bearer in everyone:
            if method == "POST" and not bearer and (area in PUBLIC or role in ADMITTED[area]):
                for data in ({}, {"csrf_token": stranger}):
                    response, tried = browser.client.post(path, data=data), tried + 1
                    assert (response.status_code, "out of date" in response.text) == (400, True), (role, path)
    assert tried > 40
    assert contents(school) == before


def all_that_is_shown(school, browser, owner="ada", name="lab"):
    """By address, the status and the body of every page of a student's."""
    shown = {}
    for method, path, area in requests(school, owner, name):
        if method == "GET" and area in ("work", "api"):
            response = send(browser, method, path, bearer=area == "api")
            text = response.data.decode(errors="replace")
            shown[path] = response.status_code, "".join(line for line in text.splitlines() if "csrf" not in line)
    return shown


@pytest.mark.parametrize("stage", ["open", "published"])
def test_a_student_reaches_nothing_of_another_student_or_of_a_hidden_assignment(idle_school, stage):
    school, ben = idle_school, idle_school.student("ben")
    school.stage(stage)
    for path, (status, text) in all_that_is_shown(school, ben, owner="ada").items():
        assert status == 404 or "/attempts/" not in path
        assert not any(word in text for word in ("ADA-WROTE", "Quill", "Doubling, next"))
    hidden, unknown = (all_that_is_shown(school, ben, "ben", name) for name in ("next", "none"))
    assert list(hidden.values()) == list(unknown.values())
    assert {status for path, (status, _) in hidden.items() if "next" in path} == {404}
    assert ben.upload(b"work", name="next").status_code == 404


def test_before_publication_no_page_depends_on_the_hidden_run(idle_school):
    school, ada = idle_school, idle_school.student("ada")
    before = all_that_is_shown(school, ada)
    assert not any(HIDDEN_CHECK in text for _, text in before.values())
    autograder.override("lab", "ada", 2.5, question="double", comment="Hm", reason="test", course=school.course)
    assert all_that_is_shown(school, ada) == before
    autograder.undo("lab", course=school.course)
    assert school.attempts("ada")[0].result is None
    assert all_that_is_shown(school, ada) == before


def test_hidden_values_reach_the_instructor_and_never_the_student(idle_school):
    school = idle_school
    autograder.override("lab", "ada", 1, question="essay", reason="PRIVATE-REASON", course=school.course)
    school.stage("published")
    theirs = school.instructor().text("/class/lab/student?id=ada")
    assert f"ValueError: {SECRETS[0]}" in theirs and "PRIVATE-REASON" in theirs
    shown = "".join(text for _, text in all_that_is_shown(school, school.student("ada")).values())
    assert HIDDEN_CHECK in shown
    assert not [secret for secret in (*SECRETS, "PRIVATE-REASON") if secret in shown]


def test_links_come_as_a_mail_merge_and_are_stored_only_as_hashes(idle_school):
    school, prof = idle_school, idle_school.instructor()

    def links(whom):
        if asked := prof.post("/people/links.csv", whom=whom).location:
            prof.post(asked, choice="Replace the links")
        text = prof.get("/people/links.csv").data.decode("utf-8-sig")
        return {row["email"]: row["link"].partition("#")[2] for row in csv.DictReader(io.StringIO(text))}

    (first,) = links("new").items()
    assert first[0] == "dov@example.edu"
    dov, tokens = Browser(school.app, first[1]), links("everyone")
    assert len(tokens) == 4 and dov.get("/work/").status_code == 401
    assert "Dov Thorn" in Browser(school.app, tokens["dov@example.edu"]).text("/")
    stored = b"".join(path.read_bytes() for path in school.course.glob("grades.db*"))
    assert not any(token.encode() in stored for token in (*tokens.values(), prof.token))


def test_revoking_or_leaving_the_class_ends_a_session_at_once(idle_school):
    school, mo, ada = idle_school, idle_school.staff("Mo"), idle_school.student("ada")
    link = next(link for link in working_links(school.book) if link.name == "Mo")
    assert (mo.get("/marking/").status_code, ada.get("/work/").status_code) == (200, 200)
    school.instructor().post("/people/revoke", link=link.id)
    school.book.students.put([replace(CLASS[0], enrolled=False)])
    assert (mo.get("/marking/").status_code, ada.get("/work/").status_code) == (401, 401)
    assert "does not work" in mo.post("/sign-in", link=mo.token).text


def test_a_link_follows_its_student_through_a_merge(idle_school):
    ada = idle_school.student("ada")
    idle_school.book.students.merge("ada", "aquill")
    assert "Attempt 1" in ada.text("/work/lab")


@pytest.mark.parametrize("switched_on", [False, True])
def test_the_header_counts_only_where_switched_on_from_the_proxy_and_for_students(course, switched_on):
    with open_school(course, user_header="X-Remote-User" * switched_on, url="https://example.edu") as school:
        school.staff("Mo")

        def status(login, path="/work/", peer="127.0.0.1"):
            options = {"headers": {"X-Remote-User": login}, "environ_base": {"REMOTE_ADDR": peer}}
            return school.app.test_client().get(path, **options).status_code

        assert status("ada") == status("ADA@example.edu") == (200 if switched_on else 401)
        assert status("ada", peer="127.0.0.2") == status("stranger") == status("Mo", "/marking/") == 401
        assert status("ada", "/api/assignments") == 401
        cookie = school.app.test_client().get("/sign-in").headers["Set-Cookie"]
        assert all(part in cookie for part in ("Secure", "HttpOnly", "SameSite=Lax"))
