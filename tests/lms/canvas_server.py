"""A stand-in for Canvas on the loopback interface, written from its API documentation.

A second server plays the file store, which is another origin and must never see the token.
"""

import itertools
import re
import threading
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
        self.submissions = {}
        self.files = {}
        self.page_size = 2  # Canvas caps per_page at a number of its own choosing
        self.refusals = []  # (status, body) for the next calls
        self.dropped = set()  # users whom a grading job cannot find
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

    def enrol(self, user, name, login=None, group=None):
        self.users.append({"id": user, "sortable_name": name} | ({"login_id": login} if login else {}))
        self.submissions[user] = {
            "user_id": user,
            "assignment_id": 7002,
            "attempt": None,
            "submitted_at": None,
            "late": False,
            "score": None,
            "entered_score": None,
            "excused": None,
            "workflow_state": "unsubmitted",
            "submission_history": [],
            "submission_comments": [],
            "group": {"id": group, "name": group},
        }

    def hand_in(self, user, at, files, late=False):
        submission = self.submissions[user]
        attempt = {"attempt": (submission["attempt"] or 0) + 1, "submitted_at": at, "late": late}
        attempt["attachments"] = [self._keep(name, data) for name, data in files.items()]
        submission["submission_history"].append(attempt)
        submission.update(attempt, workflow_state="submitted")

    def scores(self):
        return {user: "EX" if s["excused"] else s["entered_score"] for user, s in self.submissions.items()}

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
            f'<{request.base_url}?{urlencode([*query, ("page", to)])}>; rel="{rel}"' for rel, to in links.items()
        )
        return response

    def _apply(self, grades):
        for (user, field), value in grades.items():
            if user in self.dropped:
                continue
            group = self.submissions[user]["group"]["id"]
            shared = group and not self.assignment.get("grade_group_students_individually")
            for other in self.submissions.values():
                if other["user_id"] == user or (shared and other["group"]["id"] == group):
                    score = None if field == "excuse" else float(value)
                    other.update(excused=field == "excuse", entered_score=score, workflow_state="graded")
                    other["score"] = score and score - other.get("points_deducted", 0)
        return sorted({user for user, _ in grades} & self.dropped)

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
            return None

        @app.get(f"{COURSE}/users")
        @app.get(f"{COURSE}/search_users")
        def users():
            teacher = [] if request.args.get("enrollment_type[]") == "student" else [{"id": 1, "sortable_name": "T"}]
            return self._page(teacher + self.users)

        @app.get(f"{COURSE}/assignments")
        def assignments():
            return self._page([self.assignment | {"id": 7001, "name": "Lab 20"}, self.assignment])

        @app.get(SUBMISSIONS)
        def submissions():
            hidden = {"submission_history", "submission_comments", "group"} - set(request.args.getlist("include[]"))
            return self._page([{k: v for k, v in s.items() if k not in hidden} for s in self.submissions.values()])

        @app.post(f"{SUBMISSIONS}/update_grades")
        def update_grades():
            if not self.assignment["published"]:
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
        def comment(user):
            files = request.form.getlist("comment[file_ids][]", int)
            attachments = [{"id": file, "display_name": self.files[file][0]} for file in files]
            comments = self.submissions[user]["submission_comments"]
            comments.append({"comment": request.form["comment[text_comment]"], "attachments": attachments})
            return self.submissions[user]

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
