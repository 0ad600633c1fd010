"""LTI 1.3, against a stand-in for the LMS on loopback."""

import re
import threading
import time
from contextlib import ExitStack
from functools import cache
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
import pytest
from flask import Response, request
from playwright.sync_api import expect
from pylti1p3.dynamic_registration import generate_key_pair

import autograder
from autograder.errors import AutograderError
from autograder.gradebook.model import Student
from autograder.lms.lti.grades import last_delivery
from autograder.lms.lti.records import LtiRecords
from tests.web.lti_platform import CLAIM, CLIENT, ROLE, SPEC, StandInLms, listening, member
from tests.web.pages import follow, press, see
from tests.web.school import PATIENCE, RIGHT, Browser, eventually, notebook, open_school

pytestmark = pytest.mark.filterwarnings("ignore:Passing a key that is not a jwt.Key")
one_key_pair = cache(generate_key_pair)


class Campus:
    """Our server and the LMS. To a browser they are two sites: 127.0.0.1 and localhost."""

    def __init__(self, course, lms, server):
        self.course, self.lms, self.url, self._server = course, lms, f"http://127.0.0.1:{server.port}", server
        self.running = ExitStack()
        self.restart()

    def restart(self):
        self.running.close()
        self.school = self.running.enter_context(open_school(self.course, url=self.url, lti=True))
        self.book, self.prof, self._server.app = self.school.book, self.school.instructor(), self.school.app

    def invitation(self, **asked):
        address = re.search(r"/lti/register/\w+", self.prof.post("/lms/invite") and self.prof.text("/lms/"))[0]
        query = {"openid_configuration": f"{self.lms.url}/configuration", "registration_token": "may-register"}
        return f"{address}?{urlencode(query | asked)}"

    def connect(self):
        assert "is registered" in Browser(self.school.app).text(self.invitation())
        code = re.search(r"<code>(\w+)</code>", self.launch("prof", choosing=True)[1].text)[1]
        self.prof.agree("/lms/connect", "Connect", code=code)
        assert self.launch("prof")[1].status_code == 200  # which tells where the class list is
        self.wait_for_class_list()
        return self

    def wait_for_class_list(self):
        """Until the server has read it in the background, a change of the LMS's members could fall between pages."""
        sync, course = self.school.app.extensions["lti"].sync, LtiRecords(self.book).course()
        eventually(lambda: (job := sync._schedules.get("")) and job.seen == course and not job.failures)

    def log_in(self, browser):
        """The state and nonce that the LMS is asked to answer."""
        login = {"iss": self.lms.url, "client_id": CLIENT, "login_hint": "someone"}
        asked = dict(parse_qsl(urlsplit(browser.client.post("/lti/login", data=login).location).query))
        return asked["state"], asked["nonce"]

    def deliver(self, browser, state, token):
        return browser.client.post("/lti/launch", data={"state": state, "id_token": token}, follow_redirects=True)

    def launch(self, who, **message):
        """A new browser, and the page on which its launch ends."""
        browser = Browser(self.school.app)
        state, nonce = self.log_in(browser)
        return browser, self.deliver(browser, state, self.lms.message(who, nonce, **message))

    def give(self, student, points, **options):
        autograder.override("lab", student, points, reason="test", course=self.course, **options)

    def delivery(self):
        return last_delivery(LtiRecords(self.book), "lab")

    def report(self, containing):
        def look():
            page = self.prof.text("/lms/grades/lab")
            return page if containing in page else time.sleep(0.15)  # rendering it all the time would slow the sender

        return eventually(look)

    def enrolled(self):
        return {student.id for student in self.book.students.all().values() if student.enrolled}


@pytest.fixture
def campus(course, monkeypatch):
    monkeypatch.setattr("autograder.lms.lti.records.generate_key_pair", one_key_pair)
    monkeypatch.setattr("autograder.web.services.lti_sync.LOOK_SECONDS", 0.1)
    monkeypatch.setattr("autograder.web.services.lti_sync.RETRY_SECONDS", 0.1)
    monkeypatch.setattr("autograder.web.services.lti_sync.LONGEST_RETRY_SECONDS", 0.4)
    monkeypatch.setattr("autograder.lms.lti.transport.TIMEOUT_SECONDS", PATIENCE)
    monkeypatch.setattr("autograder.web.services.previewer.Previewer.warm_up", lambda self: None)
    lms = StandInLms()
    with listening(lms.app) as theirs, listening(Response(status=503)) as ours:
        lms.url = f"http://localhost:{theirs.port}"
        campus = Campus(course, lms, ours)
        with campus.running:
            yield campus


def is_signed_out(browser):
    return browser.get("/").location.endswith("/sign-in")


def test_lti_needs_a_public_https_address(course):
    for url, cause in (("", "needs --url"), ("http://grades.example.edu", "not an https://")):
        with pytest.raises(AutograderError, match=cause), open_school(course, url=url, lti=True):
            pass


def test_only_an_invited_administrator_can_register_and_only_once(campus):
    stranger, lms = Browser(campus.school.app), campus.lms
    replaced, address = campus.invitation(), campus.invitation()
    for tried in (replaced, re.sub(r"register/\w+", "register/0", address), address.partition("?")[0]):
        assert stranger.get(tried).status_code == 403
    assert "not an https://" in stranger.get(campus.invitation(openid_configuration="file:///nothing")).text
    assert lms.asked == []

    address = campus.invitation()
    lms.trouble["configuration"] = lambda: lms.configuration() | {"issuer": f"{lms.url}/other"}
    assert "is at another address" in stranger.get(address).text
    lms.trouble["configuration"] = lambda: "<p>Down for maintenance"
    assert "cannot be read" in stranger.get(address).text
    assert "register" not in lms.asked
    lms.trouble.clear()
    assert "is registered" in stranger.text(address)
    assert "used already" in stranger.get(address).text
    assert lms.asked.count("register") == 1

    for browser in (stranger, campus.school.student("ada"), campus.school.staff("Mo")):
        for rule in campus.school.app.url_map.iter_rules():
            if rule.endpoint.startswith("lti."):
                send = browser.post if "POST" in rule.methods else browser.get
                assert send(rule.rule.replace("<name>", "lab")).status_code in (401, 403)


def test_registering_by_hand_learns_the_deployment_when_the_course_is_connected(campus):
    lms, prof = campus.lms, campus.prof
    canvas = Browser(campus.school.app).get("/lti/canvas.json").json
    lms.tool = {"jwks_uri": canvas["public_jwk_url"], "scope": " ".join(canvas["scopes"])}
    addresses = {"login_url": f"{lms.url}/authorise", "token_url": f"{lms.url}/token", "keys_url": f"{lms.url}/keys"}
    assert "sso.canvaslms.com" in prof.text("/lms/")
    assert "not an https://" in prof.said("/lms/register", issuer=lms.url, client_id=CLIENT)
    prof.post("/lms/register", issuer=lms.url, client_id=CLIENT, **addresses)
    assert "<code>" not in campus.launch("ada")[1].text
    code = re.search(r"(?s)Connect your course.*<code>(\w+)</code>", campus.launch("prof")[1].text)[1]
    assert "wrong or has expired" in prof.said("/lms/connect", code="0")
    prof.agree("/lms/connect", "Connect", code=code)
    ada, page = campus.launch("ada")
    assert page.request.path == "/work/lab"
    assert campus.launch("ada", claims={CLAIM + "deployment_id": "8"})[1].status_code == 403
    prof.agree("/lms/disconnect", "Disconnect")
    assert is_signed_out(ada) and campus.launch("ada")[1].status_code == 403


def test_a_launch_that_is_wrong_in_any_way_signs_nobody_in(campus, monkeypatch):
    lms = campus.connect().lms
    elsewhere = "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"
    wrong = [
        ("ada", {"key": "another"}, "Signature verification failed"),
        ("ada", {"claims": {"exp": int(time.time()) - 1}}, "expired"),
        ("ada", {"claims": {"exp": None}}, "not valid"),
        ("ada", {"claims": {"iss": "https://other.example.edu"}}, "another issuer"),
        ("ada", {"claims": {"aud": "client-2"}}, "another tool"),
        ("ada", {"claims": {"aud": [CLIENT, "client-2"], "azp": "client-2"}}, "another tool"),
        ("ada", {"claims": {"nonce": "made up"}}, "used already"),
        ("ada", {"claims": {"sub": None}}, "not valid"),
        ("ada", {"claims": {CLAIM + "version": "1.1"}}, "not valid"),
        ("ada", {"claims": {CLAIM + "deployment_id": "8"}}, "another deployment"),
        ("ada", {"claims": {CLAIM + "context": {"id": "art"}}}, "not in the course"),
        ("prof", {"claims": {CLAIM + "context": {"id": "art"}}}, "not in the course"),
        ("ada", {"claims": {CLAIM + "roles": [ROLE + "Instructor"]}}, "does not have you as one"),
        ("ada", {"claims": {CLAIM + "roles": [ROLE + "Instructor"]}, "choosing": True}, "does not have you as one"),
        ("ada", {"claims": {CLAIM + "roles": [elsewhere]}}, "only for the course"),
        ("ada", {"choosing": True}, "Only the course"),
        ("ada", {"claims": {"sub": "77"}}, "does not have you as one"),
    ]
    for who, message, cause in wrong:
        browser, page = campus.launch(who, **message)
        assert (page.status_code, cause in page.text, is_signed_out(browser)) == (403, True, True), message
        assert "Doubling" not in page.text

    browser, other = Browser(campus.school.app), Browser(campus.school.app)
    state, nonce = campus.log_in(browser)
    token = lms.message("ada", nonce)
    claims = jwt.decode(token, options={"verify_signature": False})
    unsigned = jwt.encode(claims, None, "none", {"kid": lms.key})
    for sent in ("", "a.b.c", unsigned, jwt.encode(claims, "k" * 32, "HS256", {"kid": lms.key})):
        assert campus.deliver(browser, state, sent).status_code == 403
    assert campus.deliver(browser, state, token).status_code == 200
    assert "used already" in campus.deliver(browser, state, token).text
    assert "used already" in campus.deliver(other, campus.log_in(other)[0], token).text

    state, nonce = campus.log_in(browser)
    assert "did not begin the sign-in" in campus.deliver(other, state, lms.message("ada", nonce)).text
    state, nonce = campus.log_in(other)
    with monkeypatch.context() as patch:
        patch.setattr("autograder.lms.lti.launch.LOGIN_SECONDS", -1)
        assert "has expired" in campus.deliver(other, state, lms.message("ada", nonce)).text
    assert is_signed_out(other)
    campus.restart()
    assert campus.deliver(Browser(campus.school.app), state, token).status_code == 403


def test_each_role_lands_on_its_own_page_and_keeps_it_only_while_the_lms_agrees(campus):
    lms = campus.connect().lms
    lms.members["ta"] = member("91", "Mo Helper", "Instructor")
    lms.members["ta"]["roles"].append(ROLE.replace("#", "/") + "Instructor#TeachingAssistant")
    lms.key = "second"
    landed = {who: campus.launch(who) for who in ("ada", "ta", "prof")}
    assert [page.request.path for _, page in landed.values()] == ["/work/lab", "/marking/", "/class/lab"]
    assert "Ada Quill" in landed["ada"][1].text
    both = campus.launch("ada", claims={CLAIM + "roles": [ROLE + "Instructor", ROLE + "Learner"]})[0]
    assert both.get("/class/").status_code == landed["ta"][0].get("/class/").status_code == 403
    assert campus.launch("ada", claims={CLAIM + "custom": {"assignment": "next"}})[1].request.path == "/work/"

    del lms.members["ta"], lms.members["ada"]
    campus.launch("prof")
    assert [is_signed_out(browser) for browser, _ in landed.values()] == [True, True, False]
    assert campus.book.grade("lab", "ada").attempt


def test_a_non_editing_teacher_of_moodles_is_a_marker_from_their_first_launch(campus):
    campus.lms.members["mo"] = member("91", "Mo Helper")
    teaching = {CLAIM + "roles": [ROLE + "Instructor"]}
    in_moodle = teaching | {CLAIM + "tool_platform": {"product_family_code": "moodle"}}
    campus.connect()
    for who, claims in (("mo", teaching), ("ada", in_moodle)):  # Ada has handed in
        assert campus.launch(who, claims=claims)[1].status_code == 403
    assert {"ada", "mo@example.edu"} <= campus.enrolled()

    for _ in range(2):
        mo, page = campus.launch("mo", claims=in_moodle)
        campus.launch("prof")  # which reads the class list
        assert page.request.path == "/marking/" and mo.get("/class/").status_code == 403
        assert campus.enrolled() == {"ada", "ben", "cyd", "dov"}

    assert campus.launch("mo")[1].request.path == "/work/lab"
    assert is_signed_out(mo) and "mo@example.edu" in campus.enrolled()


def test_the_class_follows_the_lms_but_a_name_alone_gives_nobody_a_students_place(campus):
    lms = campus.lms
    lms.members["ben"] = member("2", "Ben Rook", email=None)
    lms.members["twin"] = member("5", "Ada Quill", email="other-ada@example.edu")
    lms.members["posing"] = member("6", "Eve Vane", email="cyd@example.edu")
    lms.members["gone"] = member("7", "Gus Wren", status="Inactive")
    del lms.members["cyd"]
    campus.connect()
    assert campus.enrolled() == {"ada", "ben", "cyd", "dov", "other-ada@example.edu"}
    assert "Attempt 1" in campus.launch("ada")[1].text
    assert "Attempt 1" not in campus.launch("twin")[1].text
    for who in ("ben", "posing"):
        assert "must first confirm" in campus.launch(who)[1].text
    assert "you must confirm it: Ben Rook, Eve Vane" in campus.prof.text("/lms/")

    del lms.members["posing"]
    asked = campus.prof.post("/lms/class").location
    assert "is taken to be ben (Ben Rook)" in campus.prof.text(asked)
    campus.prof.post(asked, choice="Apply")
    campus.wait_for_class_list()
    assert "Attempt 1" in campus.launch("ben")[1].text
    assert "cyd" not in campus.enrolled()

    lms.members["new"] = member("8", "Nia Late", ext_user_username="nlate")
    assert "Nia Late" in campus.launch("new")[1].text
    everyone, lms.members = campus.enrolled(), {"prof": lms.members["prof"]}
    campus.launch("prof")
    assert "nlate" in everyone and campus.enrolled() == everyone
    assert "The LMS lacks 5 of 5 students" in campus.prof.text("/lms/")


def test_a_class_list_that_arrives_after_a_newer_one_puts_nobody_out(campus):
    lms, was_asked, may_answer = campus.connect().lms, threading.Event(), threading.Event()
    before = {"members": list(lms.members.values())}

    def answer_late():
        del lms.trouble["roster"]
        was_asked.set()
        may_answer.wait(PATIENCE)
        return before

    lms.trouble["roster"] = answer_late
    campus.school.app.extensions["lti"].sync.wake(again="")
    assert was_asked.wait(PATIENCE)
    lms.members |= {"new": member("8", "Nia Late"), "co": member("92", "Col League", "Instructor")}
    browsers = [campus.launch(who)[0] for who in ("new", "co")]
    may_answer.set()
    campus.wait_for_class_list()
    assert [is_signed_out(browser) for browser in browsers] == [False, False]


def test_only_final_and_published_grades_are_sent_and_changes_follow(campus):
    lms, prof = campus.connect().lms, campus.prof
    campus.give("ada", 3.5)
    campus.give("dov", 1)
    campus.school.student("dov").upload(notebook(RIGHT))
    campus.school.student("cyd").upload(b"%PDF-1.4", "lab.pdf")
    lms.members["eli"] = member("8", "Eli Marsh")
    campus.launch("eli")[0].upload(b"%PDF-1.4", "lab.pdf")
    campus.school.wait_for_grades()
    autograder.extend("lab", "cyd", until="2999-01-01 12:00Z", reason="test", course=campus.course)
    assert campus.book.grade("lab", "dov").unconfirmed
    assert campus.book.grade("lab", "eli@example.edu").status == "held"
    lms.members["fay"] = member("9", "Fay North")
    assert "items" not in lms.asked

    prof.agree("/class/lab/stage", "Publish", stage="published")
    campus.report("has no graded activity for lab")
    lms.add_column("next")
    lms.add_column("lab", maximum=14)
    page = campus.report("final grade of 1 of 6")
    assert lms.shown(1) == {"ada": 7}
    for cause in ("held: eli@", "unmarked: ben", "after an override: dov", "still running: cyd", "no files: fay@"):
        assert cause in page
    assert "1 of 6" in prof.text("/class/lab")

    campus.book.students.put([Student("gwest", "Gil", "West"), Student("g2", "Gil", "West")])
    campus.school.stage("open")
    campus.school.student("gwest").upload(notebook(RIGHT))
    campus.school.wait_for_grades()
    lms.members["gil"] = member("10", "Gil West")
    campus.school.stage("published")
    prof.post("/lms/grades/lab", missing_zero="on")
    campus.report("work may be theirs: gil@")
    campus.give("ben", 8, above_max=True)
    campus.report("cut these to its maximum of 14: ben")
    autograder.excuse("lab", "ada", reason="test", course=campus.course)
    campus.report("excuse them in the LMS: ada")
    assert lms.shown(1) == {"ben": 14, "fay": 0}
    assert lms.posted == [("1", 7), ("9", 0), ("2", 16), ("1", None)]

    lms.grades[1, "2"] = 13
    campus.give("ben", 6)
    page = campus.report("ben (13 there, 12 here)")
    shown = re.search(r'name="by_hand" value="(.*?)"', page)[1]
    lms.grades[1, "2"] = 11
    prof.post("/lms/grades/lab", replace_changed="on", by_hand=shown)
    campus.report("ben (11 there, 12 here)")
    prof.post("/lms/grades/lab", replace_changed="on", by_hand=shown.replace(" 13", " 11"))
    eventually(lambda: lms.shown(1)["ben"] == 12)
    assert lms.shown(0) == {}

    autograder.extend("lab", "fay@example.edu", until="2999-01-01 12:00Z", reason="test", course=campus.course)
    campus.give("ben", None, clear=True)
    campus.report("still shows an earlier grade from here for ben (12)")
    assert lms.shown(1) == {"ben": 12}


def test_sending_outlasts_an_lms_that_fails_or_hangs_and_a_restart(campus, monkeypatch):
    lms, released = campus.connect().lms, threading.Event()
    lms.add_column("lab")
    campus.give("ada", 3.5)
    campus.give("ben", 5)
    lms.trouble["scores"] = lambda: ("Down", 503)
    campus.school.stage("published")
    assert "Not sent" in campus.report("answered 503")

    def trickle():
        while not released.wait(0.05):
            yield " "

    with monkeypatch.context() as patch, ExitStack() as cleanup:
        cleanup.callback(released.set)
        lms.trouble["scores"] = lambda: Response(trickle())
        patch.setattr("autograder.lms.lti.transport.TIMEOUT_SECONDS", 0.5)
        campus.report("did not answer in time")
        assert campus.launch("ada")[1].request.path == "/work/lab"

    def lose_the_answer():
        lms.scores(0)
        lms.trouble["token"] = lambda: ("Down", 500)
        return "Bad gateway", 502

    lms.trouble["scores"] = lose_the_answer
    assert "gave us no access token" in campus.report("answered 500")
    assert lms.shown()["ada"] == 3.5
    campus.give("ada", 4)
    campus.running.close()
    lms.trouble = {"scores": lambda: ({"error": "Locked"}, 422) if request.json["userId"] == "1" else None}
    campus.restart()
    campus.report("Not taken for ada")
    assert lms.shown() == {"ada": 3.5, "ben": 5, "cyd": 1}
    lms.trouble.clear()
    campus.report("final grade of 3 of 4")
    assert lms.shown() == {"ada": 4, "ben": 5, "cyd": 1} and not campus.delivery().problems


def test_grades_go_to_no_column_that_may_be_another_assignments(campus):
    lms = campus.connect().lms
    lms.add_column("lab")
    service = {"lineitems": f"{lms.url}/items", "lineitem": lms.columns[0]["id"]}
    campus.launch("prof", claims={SPEC + "lti-ags/claim/endpoint": service, CLAIM + "custom": {"assignment": "next"}})
    campus.school.stage("published")
    campus.report("was made for lab, but last opened next")
    lms.add_column("lab")
    campus.report("several graded activities")
    assert lms.posted == []


def test_sending_stops_as_soon_as_the_scores_are_hidden_again(campus):
    lms = campus.connect().lms
    lms.add_column("lab")
    campus.give("ada", 3.5)
    lms.trouble["scores"] = lambda: campus.school.stage("hidden")
    campus.school.stage("published")
    campus.report("final grade of 1 of 4")
    assert lms.shown() == {"ada": 3.5}


def test_everything_works_in_a_frame_with_third_party_cookies_blocked(campus, chromium):
    lms = campus.lms
    with chromium.new_context(viewport={"width": 700, "height": 700}) as context:
        context.set_default_timeout(PATIENCE * 1000)
        page, ours = context.new_page(), context.new_page()
        blocking = {"enableThirdPartyCookieRestriction": True}
        blocking |= {"disableThirdPartyCookieMetadata": True, "disableThirdPartyCookieHeuristics": True}
        devtools = context.new_cdp_session(page)
        devtools.send("Network.enable")
        devtools.send("Network.setCookieControls", blocking)

        def framed(address):
            page.goto(f"{lms.url}/page?{urlencode({'src': address})}")
            return page.frame_locator("iframe")

        framed(campus.url + campus.invitation())
        expect(page).to_have_title("org.imsglobal.lti.close")
        probe = "document.cookie = 'probe=1; SameSite=None; Secure'; document.cookie"
        assert page.frames[1].evaluate(probe) == ""

        code = framed("/start?who=prof&kind=choose").locator("code").inner_text()
        ours.goto(f"{campus.url}/sign-in#{campus.prof.token}")
        follow(ours, "LMS")
        ours.get_by_label("Code").fill(code)
        press(ours, "Connect")
        see(ours, "Connect Machine Learning?")
        press(ours, "Connect")
        see(ours, "Connected to Machine Learning")

        frame = framed("/start?who=prof&kind=choose")
        frame.get_by_role("button", name="Doubling, lab").press("Enter")  # a click can miss a frame that has just come
        expect(frame.get_by_text("Added Doubling, lab, which opens lab")).to_be_visible()
        with context.expect_page() as opened:
            framed("/start?who=ben&kind=open").get_by_role("link", name="Open in a new window").press("Enter")
        see(opened.value, "Ben Rook")
        assert opened.value.url == f"{campus.url}/work/lab"
        press(opened.value, "Sign out")
        see(opened.value, "To sign in, open an assignment in your LMS")

        campus.school.stage("published")
        campus.report("final grade of 1 of 4")
        ours.goto(f"{campus.url}/sign-in#{campus.prof.token}")
        see(ours, "Sign out")
        ours.goto(f"{campus.url}/class/lab")
        follow(ours, "What was sent")
        see(ours, "Left out as unmarked: ada, ben")
        assert lms.shown() == {"cyd": 1}
