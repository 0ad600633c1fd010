"""A stand-in for Canvas on the loopback interface, written from its API documentation and its source code.

A second server plays the file store, which is another origin and must never see the token.
"""

import itertools
import re
import threading
from datetime import datetime
from math import ceil
from urllib.parse import urlencode

from flask import Flask, abort, jsonify, redirect, request
from werkzeug.serving import WSGIRequestHandler, make_server

TOKEN = "1234~stand-in"
COURSE = "/api/v1/courses/12"
SUBMISSIONS = f"{COURSE}/assignments/7002/submissions"


class Quiet(WSGIRequestHandler):
    def log(self, *args):
        pass


class Canvas:
    def __init__(self):
        self.users = []
        self.assignment = {"id": 7002, "course_id": 12, "name": "Lab 2 (loops)", "points_possible": 20.0}
        self.assignment |= {"published": True, "grading_type": "points", "group_category_id": None}
        self.assignment |= {"grade_group_students_individually": False, "post_manually": False, "due_at": None}
        self.assignment |= {"moderated_grading": False, "grades_published": True}
        self.scheme = {}  # from a band's name to the percentage that it stands for
        self.late_policy = None
        self.due_dates = {}  # overrides, by user
        self.groups = {}  # from a group's name to its members
        self.visible = None  # the users whom a token that is limited to a section may see
        self.submissions = {}
        self.files = {}
        self.page_size = 2  # Canvas caps per_page at a number of its own choosing
        self.refusals = []  # (status, body) for the next calls
        self.dropped = set()  # users whom a grading job cannot find
        self.failing = None  # a path that answers with a server's fault
        self.polls_needed = 2
        self.upload_status = 302
        self.writes = []
        self.tokens_at_store = []
        self._jobs = {}
        self._ids = itertools.count(900_000)
        self._servers = [
            make_server("127.0.0.1", 0, app, request_handler=Quiet) for app in (self._api(), self._store())
        ]
        self.origin, self.store = (f"http://127.0.0.1:{server.server_port}" for server in self._servers)
        self.url = f"{self.origin}/courses/12"
        for server in self._servers:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def enrol(self, user, name, login=None):
        self.users.append({"id": user, "sortable_name": name} | ({"login_id": login} if login else {}))
        self.submissions[user] = {
            "user_id": user,
            "assignment_id": 7002,
            "attempt": None,
            "submitted_at": None,
            "late_policy_status": None,
            "posted_at": None,
            "grader_id": None,
            "score": None,
            "entered_score": None,
            "excused": None,
            "workflow_state": "unsubmitted",
            "submission_history": [],
            "submission_comments": [],
            "group": {"id": None, "name": None},  # until they hand in or are graded
        }

    def hand_in(self, user, at, files):
        """For the user's whole group, as it is now."""
        attachments = [self._keep(name, data) for name, data in files.items()]
        group, members = self._group_of(user)
        for submission in (self.submissions[member] for member in members):
            attempt = {"attempt": (submission["attempt"] or 0) + 1, "submitted_at": at, "group": group}
            submission.update(attempt, attachments=attachments, workflow_state="submitted", late_policy_status=None)
            late = self._days_late(submission) > 0
            submission["submission_history"].append(attempt | {"attachments": attachments, "late": late})

    def grade_by_hand(self, user, score):
        self.submissions[user].update(entered_score=score, grader_id=2)

    def set_groups(self, **groups):
        self.assignment["group_category_id"], self.groups = 5, groups

    def set_late_policy(self, percent_a_day=0, missing_percent=0):
        self.late_policy = {
            "late_submission_deduction_enabled": bool(percent_a_day),
            "late_submission_deduction": percent_a_day,
            "missing_submission_deduction_enabled": bool(missing_percent),
            "missing_submission_deduction": missing_percent,
        }

    def scores(self):
        """As students get them, after the late policy."""
        return {user: "EX" if s["excused"] else self._json(s)["score"] for user, s in self.submissions.items()}

    def _group_of(self, user):
        for number, (name, members) in enumerate(self.groups.items()):
            if user in members:
                return {"id": number, "name": name}, members
        return {"id": None, "name": None}, [user]

    def _sees(self, user):
        return self.visible is None or user in self.visible

    def _due(self, submission):
        return self.due_dates.get(submission["user_id"], self.assignment["due_at"])

    def _days_late(self, submission):
        at, due = submission["submitted_at"], self._due(submission)
        if not (at and due) or submission["late_policy_status"] in ("none", "extended"):
            return 0
        return max(0, ceil((datetime.fromisoformat(at) - datetime.fromisoformat(due)).total_seconds() / 86400))

    def _json(self, submission):
        days, entered = self._days_late(submission), submission["entered_score"]
        percent = (self.late_policy or {}).get("late_submission_deduction", 0) * days
        deducted = min(entered, self.assignment["points_possible"] * percent / 100) if entered and percent else None
        computed = {"late": days > 0, "cached_due_date": self._due(submission), "points_deducted": deducted}
        return submission | computed | {"score": entered and round(entered - (deducted or 0), 2)}

    def _keep(self, name, data):
        file = next(self._ids)
        self.files[file] = (name, data)
        return {"id": file, "display_name": name, "size": len(data), "url": f"{self.origin}/files/{file}/download"}

    def _page(self, items):
        page, size = request.args.get("page", 1, int), min(request.args.get("per_page", 10, int), self.page_size)
        response = jsonify(items[(page - 1) * size : page * size])
        query = [(key, value) for key, value in request.args.items(multi=True) if key != "page"]
        links = {"current": page} | ({"next": page + 1} if page * size < len(items) else {})
        response.headers["link"] = ",".join(
            f'<{request.base_url.lower()}?{urlencode([*query, ("page", to)])}>; rel="{rel}"'
            for rel, to in links.items()
        )
        return response

    def _score(self, posted):
        """A band's name wins over the number that it looks like."""
        if posted.endswith("%"):
            return self.assignment["points_possible"] * float(posted[:-1]) / 100
        if self.assignment["grading_type"] in ("letter_grade", "gpa_scale") and posted in self.scheme:
            return self.assignment["points_possible"] * self.scheme[posted] / 100
        return float(posted)

    def _apply(self, grades):
        """A grade goes to the student's present group, less its excused members. An excusal goes to one student."""
        unknown = {user for user, _ in grades if user in self.dropped or not self._sees(user)}
        for (user, field), value in grades.items():
            group, members = self._group_of(user)
            alone = field == "excuse" or self.assignment["grade_group_students_individually"]
            for member in () if user in unknown else [user] if alone else members:
                submission = self.submissions[member]
                if member == user or not submission["excused"]:
                    score = None if field == "excuse" else self._score(value)
                    submission.update(excused=score is None, entered_score=score, workflow_state="graded")
                    submission.update(group=group, grader_id=1)
                    if not self.assignment["post_manually"]:
                        submission["posted_at"] = "2026-03-09T00:00:00Z"
        return sorted(unknown)

    def _api(self):
        app = Flask("canvas")

        @app.before_request
        def admit():
            if request.headers.get("Authorization") != f"Bearer {TOKEN}":
                return {"errors": [{"message": "Invalid access token."}]}, 401, {"WWW-Authenticate": "Bearer"}
            if self.refusals and (refusal := self.refusals.pop(0)):
                return refusal[1], refusal[0]
            if request.method != "GET":
                self.writes.append(request.path)
            return ("", 500) if request.path == self.failing else None

        @app.get(f"{COURSE}/users")
        @app.get(f"{COURSE}/search_users")
        def users():
            teacher = [] if request.args.get("enrollment_type[]") == "student" else [{"id": 1, "sortable_name": "T"}]
            return self._page(teacher + [user for user in self.users if self._sees(user["id"])])

        @app.get(f"{COURSE}/enrollments")
        def enrolments():
            assert request.args["user_id"] == "self"
            limited = self.visible is not None
            return self._page([{"type": "TeacherEnrollment", "limit_privileges_to_course_section": limited}])

        @app.get(f"{COURSE}/late_policy")
        def late_policy():
            return {"late_policy": self.late_policy} if self.late_policy else abort(404)

        @app.get("/api/v1/group_categories/5/groups")
        def groups():
            listed = enumerate(self.groups.items())
            return self._page([{"id": at, "name": name, "members_count": len(users)} for at, (name, users) in listed])

        @app.get("/api/v1/groups/<int:group>/users")
        def members(group):
            return self._page([{"id": user} for user in list(self.groups.values())[group] if self._sees(user)])

        @app.get(f"{COURSE}/assignments")
        def assignments():
            ours = dict(self.assignment)
            if request.args.get("override_assignment_dates") != "false":
                ours["due_at"] = max(filter(None, [ours["due_at"], *self.due_dates.values()]), default=None)
            return self._page([ours | {"id": 7001, "name": "Lab 20"}, ours])

        @app.get(SUBMISSIONS)
        def submissions():
            hidden = {"submission_history", "submission_comments", "group"} - set(request.args.getlist("include[]"))
            visible = [self._json(submission) for user, submission in self.submissions.items() if self._sees(user)]
            return self._page([{k: v for k, v in submission.items() if k not in hidden} for submission in visible])

        @app.post(f"{SUBMISSIONS}/update_grades")
        def update_grades():
            if not (self.assignment["published"] and self.assignment["grades_published"]):
                return {"errors": [{"message": "user not authorized to perform that action"}]}, 401
            fields = {re.fullmatch(r"grade_data\[(\d+)\]\[(\w+)\]", key): value for key, value in request.form.items()}
            job = next(self._ids)
            self._jobs[job] = [self.polls_needed, {(int(key[1]), key[2]): value for key, value in fields.items()}]
            return {"id": job, "workflow_state": "queued", "url": f"{self.origin}/api/v1/progress/{job}"}

        @app.get("/api/v1/progress/<int:job>")
        def progress(job):
            self._jobs[job][0] -= 1
            if self._jobs[job][0] > 0:
                return {"id": job, "workflow_state": "running"}
            if unknown := self._apply(self._jobs[job][1]):
                return {
                    "id": job,
                    "workflow_state": "failed",
                    "message": f"Couldn't find User(s) with API ids {unknown}",
                }
            return {"id": job, "workflow_state": "completed"}

        @app.post(f"{SUBMISSIONS}/<int:user>/comments/files")
        def upload_slot(user):
            if user in self.dropped:
                abort(404)
            return {"upload_url": f"{self.store}/upload", "upload_params": {"filename": request.form["name"]}}

        @app.get("/api/v1/files/<int:file>")
        def confirm(file):
            return {"id": file}

        @app.put(f"{SUBMISSIONS}/<int:user>")
        def update(user):
            submission, form = self.submissions[user], request.form
            if user in self.dropped:
                abort(404)
            if status := form.get("submission[late_policy_status]"):
                submission["late_policy_status"] = status
            if text := form.get("comment[text_comment]"):
                files = [{"id": f, "display_name": self.files[f][0]} for f in form.getlist("comment[file_ids][]", int)]
                comment = {"comment": text, "attachments": files, "attempt": form.get("comment[attempt]", None, int)}
                submission["submission_comments"].append(comment)
            return self._json(submission)

        @app.get("/files/<int:file>/download")
        def download(file):
            return redirect(f"{self.store}/{file}")

        return app

    def _store(self):
        app = Flask("store")

        @app.before_request
        def watch():
            self.tokens_at_store += request.headers.getlist("Authorization")

        @app.get("/<int:file>")
        def file(file):
            return self.files[file][1] if file in self.files else abort(404)

        @app.post("/upload")
        def upload():
            file = self._keep(request.form["filename"], request.files["file"].read())["id"]
            return "", self.upload_status, {"Location": f"{self.origin}/api/v1/files/{file}"}

        return app
