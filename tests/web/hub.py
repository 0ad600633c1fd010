"""A real JupyterHub on loopback, set up with the manual's own lines."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import requests

from tests.web.school import PATIENCE, eventually

PROJECT = Path(__file__).parents[2]
PATH = os.pathsep.join(
    [str(Path(sys.executable).parent), str(PROJECT / "build/proxy/node_modules/.bin"), os.environ["PATH"]]
)
HAS_PROXY = shutil.which("configurable-http-proxy", path=PATH)
ADMIN_TOKEN = "the-token-of-the-tests-own-service"

# What an administrator has set up before autograder comes: here, any password will do, and one account runs everything.
THE_HUB_ITSELF = """
c.JupyterHub.bind_url = "http://127.0.0.1:{public}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{hub}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{proxy}"
c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allow_all = True
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = "{root}/home/{{username}}"
c.Spawner.args = ["--allow-root", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
c.Spawner.http_timeout = c.Spawner.start_timeout = {patience}
c.JupyterHub.services[0].pop("user")
c.JupyterHub.services[0]["command"] += ["--jobs", "1"]
c.JupyterHub.services.append({{"name": "tests", "api_token": "{token}"}})
scopes = ["admin:users", "admin:servers", "groups", "tokens"]
c.JupyterHub.load_roles.append({{"name": "tests", "services": ["tests"], "scopes": scopes}})
"""


class Hub:
    def __init__(self, address, root):
        self.address, self.service, self.root = address, f"{address}/services/ml", root

    def api(self, method, path, **body):
        headers = {"Authorization": f"token {ADMIN_TOKEN}"}
        response = requests.request(method, f"{self.address}/hub/api/{path}", json=body, headers=headers)
        response.raise_for_status()
        return response.json() if response.content else None

    def token(self, user, scopes=("access:services!service=ml",)):
        return self.api("POST", f"users/{user}/tokens", scopes=scopes)

    def browser(self, user):
        """Signed in to the Hub, and not yet to the service."""
        browser = requests.Session()
        browser.get(f"{self.address}/hub/login")
        form = {"username": user, "password": "any", "_xsrf": browser.cookies["_xsrf"]}
        assert browser.post(f"{self.address}/hub/login", form, allow_redirects=False).status_code == 302
        return browser


@contextmanager
def running_hub(root, course):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(4)]
        public, hub, proxy, service = (each.getsockname()[1] for each in listeners)
    address = f"http://127.0.0.1:{public}"
    (lines,) = re.findall(r"```python\n(.*?)```", (PROJECT / "docs/jupyterhub.md").read_text(), re.DOTALL)
    ours = {"https://hub.example.edu": address, ":8765": f":{service}", "/srv/ml": str(course)}
    lines = re.sub("|".join(map(re.escape, ours)), lambda found: ours[found[0]], lines)
    rest = THE_HUB_ITSELF.format(public=public, hub=hub, proxy=proxy, root=root, patience=PATIENCE, token=ADMIN_TOKEN)
    (root / "jupyterhub_config.py").write_text(lines + rest)

    log, environment = root / "hub.log", os.environ | {"PATH": PATH}
    with log.open("w") as output:
        command = [sys.executable, "-m", "jupyterhub"]
        process = psutil.Popen(command, cwd=root, env=environment, stdout=output, stderr=subprocess.STDOUT)

    def is_up():
        assert process.poll() is None, "the Hub has stopped"
        with suppress(requests.ConnectionError):
            is_running = "JupyterHub is now running" in log.read_text()
            return (
                is_running and requests.get(f"{address}/services/ml/base.css", allow_redirects=False).status_code == 200
            )

    try:
        eventually(is_up)
        yield Hub(address, root)
    finally:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]  # each starts a session of its own
            for each in family:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()
        print(log.read_text())  # pytest shows it if a test has failed
