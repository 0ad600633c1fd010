"""A stand-in for an LMS that speaks LTI 1.3. It checks every signature, and has Moodle's habits."""

import json
import secrets
import threading
import time
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from html import escape

import jwt
import requests
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import Flask, abort, jsonify, request
from werkzeug.serving import make_server

SPEC = "https://purl.imsglobal.org/spec/"
CLAIM = SPEC + "lti/claim/"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership#"
CLIENT = "client-1"


@cache
def private_key(name):
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@contextmanager
def listening(app):
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}).start()
    try:
        yield server
    finally:
        server.shutdown()


def member(user, name, role="Learner", **more):
    first, last = name.split()
    names = {"name": name, "given_name": first, "family_name": last}
    return {"user_id": user, "roles": [role], "email": f"{first.lower()}@example.edu", **names, **more}


def posting(action, fields):
    """A page that sends a form at once."""
    inputs = "".join(f'<input type="hidden" name="{name}" value="{escape(value)}">' for name, value in fields.items())
    return f'<form method="post" action="{escape(action)}">{inputs}</form><script>document.forms[0].submit()</script>'


class StandInLms:
    """One course. `trouble` maps the name of a service to a function that is called first, and may answer for it."""

    def __init__(self):
        self.url, self.tool, self.key = "", {}, "first"
        names = ["Ada Quill", "Ben Rook", "Cyd Sable", "Dov Thorn"]
        self.members = {name[:3].lower(): member(str(number), name) for number, name in enumerate(names, 1)}
        self.members["prof"] = member("90", "Pat Lector", "Instructor")
        self.columns, self.grades, self.posted, self.trouble, self.asked = [], {}, [], {}, []
        self._tokens, self._assertions, self._times = {}, set(), {}
        self.app = app = Flask(__name__)
        app.before_request(self._before)
        for view in (self.configuration, self.keys, self.roster, self.items, self.page, self.start, self.authorise):
            app.get(f"/{view.__name__}")(view)
        for view in (self.register, self.token, self.chosen):
            app.post(f"/{view.__name__}")(view)
        app.get("/items/<int:column>/results")(self.results)
        app.post("/items/<int:column>/scores")(self.scores)

    def add_column(self, assignment, maximum=7):
        address = f"{self.url}/items/{len(self.columns)}?type_id=1"
        self.columns.append({"id": address, "label": assignment, "scoreMaximum": maximum, "resourceId": assignment})

    def shown(self, column=0):
        """The column's grades, by the key in `members`."""
        return {
            who: self.grades[key] for who, m in self.members.items() if (key := (column, m["user_id"])) in self.grades
        }

    def message(self, who, nonce, *, choosing=False, key=None, claims=()):
        """A signed launch. `claims` replace the usual ones, and None leaves one out."""
        person = self.members[who]
        body = {"iss": self.url, "aud": CLIENT, "sub": person["user_id"], "nonce": nonce, "name": person["name"]}
        body |= {"iat": int(time.time()), "exp": int(time.time()) + 600, "email": person.get("email")}
        body |= {
            CLAIM + "version": "1.3.0",
            CLAIM + "deployment_id": "7",
            CLAIM + "context": {"id": "ml", "title": "Machine Learning"},
            CLAIM + "roles": [role if "#" in role else ROLE + role for role in person["roles"]],
            SPEC + "lti-nrps/claim/namesroleservice": {"context_memberships_url": f"{self.url}/roster"},
            SPEC + "lti-ags/claim/endpoint": {"lineitems": f"{self.url}/items?type_id=1"},
            CLAIM + "message_type": "LtiDeepLinkingRequest" if choosing else "LtiResourceLinkRequest",
        }
        if choosing and not self.columns:
            del body[SPEC + "lti-nrps/claim/namesroleservice"]
        if choosing:
            body[SPEC + "lti-dl/claim/deep_linking_settings"] = {
                "deep_link_return_url": f"{self.url}/chosen",
                "accept_types": ["ltiResourceLink"],
                "accept_presentation_document_targets": ["iframe", "window"],
                "data": "opaque",
            }
        else:
            body |= {CLAIM + "resource_link": {"id": "1"}, CLAIM + "custom": {"assignment": "lab"}}
        body = {claim: value for claim, value in (body | dict(claims)).items() if value is not None}
        return jwt.encode(body, private_key(key or self.key), "RS256", {"kid": self.key})

    def configuration(self):
        services = {"authorization_endpoint": "authorise", "token_endpoint": "token", "jwks_uri": "keys"}
        addresses = {
            key: f"{self.url}/{path}" for key, path in (services | {"registration_endpoint": "register"}).items()
        }
        return {"issuer": self.url, SPEC + "lti-platform-configuration": {}, **addresses}

    def register(self):
        if request.headers.get("Authorization") != "Bearer may-register":
            abort(401)
        self.tool = request.json
        return {"client_id": CLIENT, SPEC + "lti-tool-configuration": {"deployment_id": "7"}}

    def keys(self):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(private_key(self.key).public_key(), as_dict=True)
        return {"keys": [key | {"kid": self.key, "alg": "RS256"}]}

    def page(self):
        """A page of the course, with `src` in a frame. Its title shows any message that the frame sends."""
        listen = "<script>onmessage = event => document.title = event.data.subject</script>"
        return f'{listen}<iframe width="600" height="500" src="{escape(request.args["src"])}"></iframe>'

    def start(self):
        target = self.tool[SPEC + "lti-tool-configuration"]
        target = target["messages"][0] if request.args["kind"] == "choose" else target
        login = {"iss": self.url, "client_id": CLIENT, "target_link_uri": target["target_link_uri"]}
        hints = {"login_hint": request.args["who"], "lti_message_hint": request.args["kind"]}
        return posting(self.tool["initiate_login_uri"], login | hints)

    def authorise(self):
        asked = request.args
        fixed = {"scope": "openid", "response_type": "id_token", "response_mode": "form_post", "client_id": CLIENT}
        if not fixed.items() <= asked.to_dict().items() or asked["redirect_uri"] not in self.tool["redirect_uris"]:
            abort(400)
        token = self.message(asked["login_hint"], asked["nonce"], choosing=asked["lti_message_hint"] == "choose")
        return posting(asked["redirect_uri"], {"id_token": token, "state": asked["state"]})

    def chosen(self):
        answer = self._verified(request.form["JWT"], self.url)
        if (answer[SPEC + "lti-dl/claim/data"], answer[CLAIM + "deployment_id"]) != ("opaque", "7"):
            abort(400)
        (item,) = answer[SPEC + "lti-dl/claim/content_items"]
        self.add_column(item["lineItem"]["resourceId"], item["lineItem"]["scoreMaximum"])
        return f"Added {item['title']}, which opens {item['custom']['assignment']}"

    def token(self):
        assertion, scopes = self._verified(request.form["client_assertion"], f"{self.url}/token"), request.form["scope"]
        if assertion["jti"] in self._assertions or not set(scopes.split()) <= set(self.tool["scope"].split()):
            abort(400)
        self._assertions.add(assertion["jti"])
        self._tokens[token := secrets.token_hex()] = scopes.split()
        return {"access_token": token, "expires_in": 3600}

    def roster(self):
        self._require("lti-nrps/scope/contextmembership.readonly")
        return self._paged(list(self.members.values()), lambda some: {"members": some})

    def items(self):
        self._require("lti-ags/scope/lineitem.readonly")
        return self._paged(self.columns, list)

    def results(self, column):
        self._require("lti-ags/scope/result.readonly")
        maximum = self.columns[column]["scoreMaximum"]
        theirs = [(user, points) for (at, user), points in self.grades.items() if at == column]
        return self._paged([{"userId": u, "resultScore": p, "resultMaximum": maximum} for u, p in theirs], list)

    def scores(self, column):
        self._require("lti-ags/scope/score")
        if request.content_type != "application/vnd.ims.lis.v1.score+json" or "type_id" not in request.args:
            abort(400)
        score, maximum = json.loads(request.data), self.columns[column]["scoreMaximum"]
        key, at = (column, score["userId"]), datetime.fromisoformat(score["timestamp"]).timestamp()
        if at <= self._times.get(key, 0):
            abort(409)
        self._times[key] = at
        self.posted.append((score["userId"], score.get("scoreGiven")))
        if "scoreGiven" in score and score["gradingProgress"] == "FullyGraded":
            self.grades[key] = min(score["scoreGiven"] * maximum / score["scoreMaximum"], maximum)
        else:
            self.grades.pop(key, None)
        return ""

    def _before(self):
        self.asked.append(request.endpoint)
        return self.trouble.get(request.endpoint, lambda: None)()

    def _verified(self, token, audience):
        try:
            keys = jwt.PyJWKSet.from_dict(requests.get(self.tool["jwks_uri"]).json())
            key = keys[jwt.get_unverified_header(token)["kid"]]
            return jwt.decode(token, key, ["RS256"], audience=audience, issuer=CLIENT, options={"require": ["exp"]})
        except (jwt.PyJWTError, KeyError):
            abort(401)

    def _require(self, scope):
        if SPEC + scope not in self._tokens.get(request.headers.get("Authorization", "").removeprefix("Bearer "), ()):
            abort(401)

    def _paged(self, entries, wrap):
        first = int(request.args.get("from", 0))
        response = jsonify(wrap(entries[first : first + 3]))
        if entries[first + 3 :]:
            response.headers["Link"] = f'<{request.base_url}?from={first + 3}>; rel="next"'
        return response
