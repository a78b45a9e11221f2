"""A real nginx and a real JupyterHub on loopback, set up as docs/sharing.md says."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
import venv
from contextlib import contextmanager

import platformdirs
import psutil
import pytest

from tests import hosts

HUB_PACKAGES = ["jupyterhub==6.1.1", "jupyter-server-proxy==4.6.1"]
_NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port} ssl; ssl_certificate own.pem; ssl_certificate_key own.key;
    {location}
  }}
}}"""
_HUB = """c.JupyterHub.bind_url = "http://127.0.0.1:{ports[0]}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{ports[1]}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{ports[2]}"
c.JupyterHub.authenticator_class = "shared-password"
c.SharedPasswordAuthenticator.user_password = {password!r}
c.Authenticator.allowed_users = {{"ada"}}
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = {home!r}
c.Spawner.args = ["--allow-root"]
c.Spawner.http_timeout = 120
"""


def from_manual(holding):
    """The block of code that holds these words."""
    page = (hosts.ROOT / "docs" / "sharing.md").read_text()
    (block,) = [
        each for each in re.findall(r"```\w+\n(.*?)```", page, re.DOTALL) if holding in each
    ]
    return block


@contextmanager
def _listening(command, port, folder, env=None):
    process = psutil.Popen(command, cwd=folder, env=env)
    try:
        deadline = time.monotonic() + 120
        while not _is_open(port):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.2)
        yield
    finally:
        hosts.end_with_children(process)


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(folder, behind):
    """Its origin. It serves HTTPS, with a certificate of its own."""
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if not (program and shutil.which("openssl")):
        pytest.skip("nginx or openssl is not installed")
    signing = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout own.key -out own.pem"
    )
    subprocess.run(signing.split(), cwd=folder, check=True, capture_output=True)
    port, location = hosts.free_port(), from_manual("proxy_pass").replace("8866", str(behind))
    (folder / "nginx.conf").write_text(_NGINX.format(port=port, location=location))
    with _listening([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port, folder):
        yield f"https://127.0.0.1:{port}"


def _hub_programs():
    """The folders of its programs. They are installed once, apart from the lab's environment."""
    folder = platformdirs.user_cache_path("transfer-lab-tests") / "jupyterhub"
    done = folder / " ".join(HUB_PACKAGES)
    if not done.exists():
        if sys.platform == "win32" or not shutil.which("npm"):
            pytest.skip("JupyterHub needs npm, and does not run on Windows")
        venv.create(folder, clear=True, with_pip=True, symlinks=True)
        pip = [folder / "bin" / "pip", "install", "--quiet", "--no-compile", *HUB_PACKAGES]
        npm = ["npm", "install", "--no-audit", "--prefix", folder, "configurable-http-proxy@5"]
        if subprocess.run(pip).returncode or subprocess.run(npm).returncode:
            pytest.skip("JupyterHub could not be installed")
        done.touch()
    return [folder / "bin", folder / "node_modules" / ".bin"]


@contextmanager
def jupyterhub(folder, port, service):
    """The password of its one user, ada. `service` is the port of a running shared server."""
    programs = _hub_programs()
    ports, password = [port, hosts.free_port(), hosts.free_port()], secrets.token_hex(16)
    config = _HUB.format(ports=ports, password=password, home=str(folder / "ada"))
    config += from_manual("JupyterHub.services").replace("8866", str(service))
    (folder / "jupyterhub_config.py").write_text(config)
    env = os.environ | {"PATH": os.pathsep.join([*map(str, programs), os.environ["PATH"]])}
    with _listening([programs[0] / "jupyterhub"], ports[1], folder, env):
        yield password
