"""The manual's set-up behind nginx: TLS, a path prefix, and single sign-on by a header. All of it is on loopback."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

import autograder
from autograder.gradebook.book import Gradebook
from tests.web.pages import file, follow, press, see
from tests.web.school import RIGHT, eventually, notebook, serving

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
pytestmark = pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="needs nginx and openssl")

CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log access.log;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {
        listen 127.0.0.1:%(public)d ssl;
        ssl_certificate     certificate.pem;
        ssl_certificate_key key.pem;
        client_max_body_size 30m;
        proxy_set_header X-Remote-User $remote_user;

        location /ml/ {
            auth_basic "The university";
            auth_basic_user_file users;
            proxy_pass http://127.0.0.1:%(private)d;
        }
        location /ml/api/ {
            proxy_pass http://127.0.0.1:%(private)d;
        }
    }
}
"""


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(folder, public, private):
    folder.mkdir()
    certificate = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 2"
    certificate += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    subprocess.run(certificate.split(), cwd=folder, check=True, capture_output=True)
    (folder / "users").write_text("".join(f"{name}:{{PLAIN}}secret\n" for name in ("dov@example.edu", "staff")))
    (folder / "nginx.conf").write_text(CONFIGURATION % {"public": public, "private": private})
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        try:
            eventually(lambda: proxy.poll() is not None or is_listening(public))
            assert proxy.poll() is None
            yield
        finally:
            proxy.terminate()


def test_every_role_works_through_the_proxy(course, tmp_path, sign_in, monkeypatch):
    def signed_on(user, **headers):
        credentials = {"username": user, "password": "secret"}
        return {"http_credentials": credentials, "ignore_https_errors": True, "extra_http_headers": headers}

    public, private = free_ports()
    base = f"https://127.0.0.1:{public}/ml"
    options = ["--port", str(private), "--url", base, "--user-header", "X-Remote-User"]
    with serving(course, *options) as (_, link), nginx(tmp_path / "nginx", public, private):
        # The proxy replaces the header that a browser sends. `sign_in` checks that no request leaves the prefix.
        dov = sign_in(f"{base}/sign-in", **signed_on("dov@example.edu", **{"X-Remote-User": "ada"}))
        dov.goto(f"{base}/")
        see(dov, "Dov Thorn")
        follow(dov, "Doubling")
        dov.get_by_label("Drop lab.ipynb here").set_input_files(file("lab.ipynb", b""))
        press(dov, "Hand in")
        see(dov, "Nothing was handed in")
        dov.get_by_label("Drop lab.ipynb here").set_input_files(file("lab.ipynb", notebook(RIGHT)))
        press(dov, "Hand in")
        see(dov, "1 of 1 passed")

        prof = sign_in(link, **signed_on("staff"))
        (cookie,) = prof.context.cookies()
        assert (cookie["path"], cookie["secure"], cookie["httpOnly"]) == ("/ml", True, True)
        follow(prof, "People")
        press(prof, "New link for cyd")
        personal = prof.locator("#issued").inner_text()
        assert personal.startswith(f"{base}/sign-in#")

        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "nginx/certificate.pem"))
        (tmp_path / "lab.ipynb").write_bytes(notebook(RIGHT))
        assert autograder.submit(link=personal, folder=tmp_path, wait=0, quiet=True).receipt.number == 2

        follow(prof, "Assignments")
        follow(prof, "Doubling, lab")
        press(prof, "Publish scores")
        press(prof, "Publish")
        see(prof, "Students can now see their scores")
        follow(prof, "Class report")
        follow(prof, "Back")
        see(prof, "Needs you")
    assert link.partition("#")[2] not in (tmp_path / "nginx/access.log").read_text()
    with Gradebook(course) as book:
        assert [book.grade("lab", student).attempts for student in ("ada", "dov")] == [1, 1]
