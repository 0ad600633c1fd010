"""The marking keys and the maths, in the system's Firefox. Playwright cannot drive that, so Marionette does."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from autograder.web.store.links import UserRole, link_staff
from tests.web.school import RIGHT, eventually, notebook

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="needs Firefox on the PATH")

ENTER, END, ESCAPE, CONTROL = "\ue006", "\ue010", "\ue00c", "\ue009"  # WebDriver's codes
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}


class Marionette:
    """Firefox's own protocol for WebDriver's commands: each message is its length, a colon, and JSON."""

    def __init__(self, stream):
        self._stream = stream
        self._read()
        self.call("NewSession")

    def call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert not error, error
        return result.get("value")

    def evaluate(self, expression):
        return self.call("ExecuteScript", script=f"return {expression}", args=[])

    def see(self, text):
        eventually(
            lambda: text in (self.evaluate("document.readyState == 'complete' && document.body.innerText") or "")
        )

    def type(self, keys, held=""):
        presses = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        if held:
            presses = [{"type": "keyDown", "value": held}, *presses, {"type": "keyUp", "value": held}]
        self.call("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": presses}])

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))


@contextmanager
def firefox(profile):
    profile.mkdir()
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("".join(lines))
    command, port = [FIREFOX, "--headless", "--marionette", "--profile", profile], profile / "MarionetteActivePort"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env={"HOME": str(profile), "PATH": "/usr/bin"}) as run:
        try:
            number = int(eventually(lambda: port.exists() and port.read_text()))
            with socket.create_connection(("127.0.0.1", number), 120) as link, link.makefile("rwb") as stream:
                yield Marionette(stream)
        finally:
            run.terminate()


def test_the_keys_and_the_maths(school, address, tmp_path):
    def box(letter):
        return page.evaluate(
            f"[...document.querySelectorAll('.student-work mi')].find(mi => mi.textContent == '{letter}')"
            ".getBoundingClientRect().toJSON()"
        )

    school.student("dov").upload(notebook(RIGHT, r"$$ a = b \\ c = d $$ and $\frac{p}{q}$"))
    school.wait_for_grades()
    with firefox(tmp_path / "profile") as page:
        page.call("Navigate", url=f"{address}/sign-in#{link_staff(school.book, 'Mo', UserRole.MARKER, who='test')}")
        page.see("Sign out")
        page.call("Navigate", url=f"{address}/marking/lab/answers/{school.attempts('dov')[0].id}?q=essay")
        assert box("c")["top"] >= box("a")["bottom"] and box("q")["top"] >= box("p")["bottom"]

        page.type(f"212p.5{ESCAPE}cSee 1")
        assert page.evaluate("document.getElementById('total').value") == "2.5"
        page.call("Refresh")  # Firefox refills forms by itself, which must not upset the draft
        page.see("This is your unsaved draft")
        page.type("c")
        page.type(f"{END} example")
        page.type(ENTER, held=CONTROL)
        page.see("-WROTE")
        marked = school.book.grade("lab", "dov").questions[1]
        assert (marked.points, marked.comment) == (2.5, "See 1 example")

        page.type(f"f{ENTER}")
        page.see("2 / 3")
        page.type("b")
        page.see("by Mo")
