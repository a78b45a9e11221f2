"""The bytes on the wire, both ways, from an empty browser cache until a page is live.

Ours is the app that needs most. The baseline is one slider, as Voila serves it.
"""

import select
import socket
import socketserver
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import nbformat

from apps.catalogue import APPS
from tests import hosts

NAMES = ["live_bytes"]


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(self.server.target) as behind, suppress(OSError):
            other = {self.request: behind, behind: self.request}
            while True:
                for source in select.select(list(other), [], [])[0]:
                    if not (chunk := source.recv(2**16)):
                        return
                    self.server.sizes.append(len(chunk))
                    other[source].sendall(chunk)


@contextmanager
def counted(address):
    """Another address for the same page, and the sizes of all that has passed through it."""
    parts = urlsplit(address)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads, relay.target, relay.sizes = True, (parts.hostname, parts.port), []
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield (
                parts._replace(netloc=f"127.0.0.1:{relay.server_address[1]}").geturl(),
                relay.sizes,
            )
        finally:
            relay.shutdown()


def kilobytes(browser, address, live):
    with counted(address) as (address, sizes), hosts.offline_page(browser) as page:
        page.goto(address, wait_until="commit")
        page.locator(live).wait_for()
        return sum(sizes) / 1000


def ours(browser, apps):
    live = "[data-lab-state=ready]:not(:has(footer :text('Starting Python')))"
    with hosts.apps_server("--offline") as home:
        return {app: kilobytes(browser, hosts.app_address(home, app), live) for app in apps}


def bare_voila(browser):
    cell = nbformat.v4.new_code_cell("import ipywidgets\n\nipywidgets.IntSlider()")
    notebook = nbformat.v4.new_notebook(cells=[cell])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    command = [sys.executable, "-m", "voila", "bare.ipynb", "--no-browser"]
    command += ["--Voila.ip=127.0.0.1", f"--port={hosts.free_port()}"]
    # Otherwise it would also load every extension that the lab installs, such as plotly's.
    needed = ["@jupyter-widgets/jupyterlab-manager", "@voila-dashboards/widgets-manager8"]
    command += [f"--VoilaConfiguration.extension_allowlist={name}" for name in needed]
    with tempfile.TemporaryDirectory() as folder:
        nbformat.write(notebook, Path(folder, "bare.ipynb"))
        with hosts.server(command, cwd=folder) as address:
            return kilobytes(browser, address, ".widget-slider")


def measure(toy=False):
    with hosts.chromium() as browser:
        each, baseline = ours(browser, ["evidence"] if toy else APPS), bare_voila(browser)
    most = max(each.values())
    found = {"ratio": baseline / most, "ours": most, "baseline": baseline, "unit": "kB"}
    return {"live_bytes": found | {"each": each}}
