"""A real JupyterHub on loopback, set up with the manual's own lines."""

import os
import random
import re
import shutil
import socket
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
PROXY = shutil.which("configurable-http-proxy", path=PATH)
ADMIN_TOKEN = "the-token-of-the-tests-own-service"

# What an administrator has set up before autograder comes: here, any password will do, and one account runs everything.
THE_HUB_ITSELF = """
c.JupyterHub.bind_url = "http://127.0.0.1:{public}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{hub}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{proxy}"
c.ConfigurableHTTPProxy.should_start = False
c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allow_all = True
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = "{root}/home/{{username}}"
c.Spawner.port = {server}  # only one student starts a server
c.Spawner.args = ["--allow-root", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
c.Spawner.http_timeout = c.Spawner.start_timeout = {patience}
c.JupyterHub.services[0].pop("user")
c.JupyterHub.services[0]["timeout"] = {patience}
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


def reserve_port(stack):
    """A free port below those that the system hands out, so that no other test takes it while the Hub starts."""
    holder = stack.enter_context(socket.socket())
    for port in random.SystemRandom().sample(range(10_000, 32_000), 100):
        with suppress(OSError):
            holder.bind(("127.0.0.1", port))
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # lets the server bind it too
            return port
    raise AssertionError("no port is free")


def answers(url):
    with suppress(requests.ConnectionError):
        return requests.get(url, allow_redirects=False, timeout=PATIENCE).status_code


@contextmanager
def running(command, root):
    environment = os.environ | {"PATH": PATH, "CONFIGPROXY_AUTH_TOKEN": ADMIN_TOKEN}
    with (root / "hub.log").open("a") as log:
        process = psutil.Popen(command, cwd=root, env=environment, stdout=log, stderr=log)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:  # each starts a session of its own
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()


@contextmanager
def running_hub(root, course):
    with ExitStack() as stack:
        ports = {name: reserve_port(stack) for name in ("public", "hub", "proxy", "service", "server")}
        address, log = f"http://127.0.0.1:{ports['public']}", root / "hub.log"
        (lines,) = re.findall(r"```python\n(.*?)```", (PROJECT / "docs/jupyterhub.md").read_text(), re.DOTALL)
        ours = {"https://hub.example.edu": address, ":8765": f":{ports['service']}", "/srv/ml": str(course)}
        lines = re.sub("|".join(map(re.escape, ours)), lambda found: ours[found[0]], lines)
        rest = THE_HUB_ITSELF.format(**ports, root=root, patience=PATIENCE, token=ADMIN_TOKEN)
        (root / "jupyterhub_config.py").write_text(lines + rest)
        stack.callback(lambda: print(log.read_text()))  # pytest shows it if a test has failed

        # The Hub would start the proxy itself, but gives it only 15 seconds.
        options = f"--ip 127.0.0.1 --port {ports['public']} --api-ip 127.0.0.1 --api-port {ports['proxy']}"
        stack.enter_context(running([PROXY, *options.split()], root))
        eventually(lambda: answers(f"http://127.0.0.1:{ports['proxy']}/api/routes"))
        hub = stack.enter_context(running([sys.executable, "-m", "jupyterhub"], root))
        for sign in ("Starting managed service", "JupyterHub is now running"):
            eventually(lambda sign=sign: sign in log.read_text() or hub.poll() is not None)
        assert answers(f"{address}/services/ml/base.css") == 200
        yield Hub(address, root)
