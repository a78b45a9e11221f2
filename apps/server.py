"""Voila, serving the home page, the apps and the tours, and nothing else, behind a token."""

import io
import logging
import os
import re
import secrets
import sys
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import nullcontext
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import segno
import tornado.httpserver
import tornado.ioloop
import tornado.netutil
import tornado.web
from traitlets.config import Config

from apps import pages
from apps.catalogue import APPS, FOLDER
from apps.classroom import classroom, network_addresses
from apps.first_download import FirstDownload
from apps.kernels import Kernels, OwnKernelsOnly, ThisPython
from apps.open_files import make_room
from apps.patches import Route, TrimmedVoila
from apps.ports import LOOPBACK, bind
from lab import visitors
from lab.errors import LabError, quoted
from widgets.frame import assets
from widgets.frame.tour_file import read_tour
from widgets.frame.tour_library import find_tour

_WIDGET_EXTENSIONS = [
    "anywidget",
    "@jupyter-widgets/jupyterlab-manager",  # Voila's manager takes the base widgets from it
    "@voila-dashboards/widgets-manager8",
]
_OLDEST_MAJOR = {"ipywidgets": 8, "jupyter_client": 8}  # notebooks also work with Colab's


def _routes(server: TrimmedVoila) -> list[Route]:
    plotly_folder = str(assets.plotly_file().parent)
    rendering = {
        "template_paths": [str(pages.TEMPLATES), *server.template_paths],
        "config": server.config,
        "voila_configuration": server.voila_configuration,
    }
    return [
        ("?", pages.Home),
        ("login", pages.NoToken),
        (f"({'|'.join(APPS)})", pages.AppPage, rendering),
        ("tours/([^/]+)", pages.TourPage, rendering),
        (f"{pages.Script.folder()}(.+)", pages.Script),
        (r"(plotly\.min\.js)", tornado.web.StaticFileHandler, {"path": plotly_folder}),
        ("voila/api/(?P<action>hold|shutdown)/(?P<kernel_id>.*)", pages.KernelAction),
        ("api/download(?:/(start|stop))?", pages.Download),
        *[("join", pages.Join)] * (server.tornado_settings["classroom"] is not None),
    ]


def _begin(server: TrimmedVoila, greeting: str) -> None:
    settings = server.tornado_settings
    print(greeting, flush=True)
    settings["download"].start()
    if server.open_browser:
        threading.Thread(target=webbrowser.open, args=(settings["link"],), daemon=True).start()
    if settings["classroom"]:
        tornado.ioloop.PeriodicCallback(server.kernel_manager.end_swollen, 2000).start()


def serve(
    port: int | None = None,
    *,
    open_browser: bool = True,
    share: bool = False,
    host: str | None = None,
    url: str | None = None,
    kernels: int | None = None,
    tours: Sequence[str] = (),
) -> None:
    """Run until interrupted. With no `port`, take the usual one or else any that is free.

    `url` is the address of a proxy in front, and `tours` are offered besides the usual ones.
    """
    if not share and (host or kernels is not None):
        raise LabError("--host and --kernels are for a shared server: add --share.")
    if kernels is not None and kernels < 1:
        raise LabError(f"The number of kernels is {kernels}: give 1 or more.")
    _check_versions()
    most_kernels = make_room(kernels)
    given = {file.stem: file.resolve() for file in map(find_tour, tours) if read_tour(file)}
    origin, base = _proxy(url) if url else ("", "/")
    token = _token()
    sockets = bind(port, host or ("0.0.0.0" if share else LOOPBACK))
    bound, port = sockets[0].getsockname()[:2]
    hosts = [f"[{bound}]" if ":" in bound else bound]
    if bound in ("0.0.0.0", "::"):
        hosts = network_addresses() or [LOOPBACK]
    origins = [origin] if origin else [f"http://{each}:{port}" for each in hosts]
    links = [f"{each}{base}?token={token}" for each in origins]

    # Threads that spin while they wait would fight the browser, and each other, for few cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")  # enough to bridge two steps of a layer
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's products here are small
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")  # or each thread's heap keeps its own leftovers
    logging.getLogger("tornado").setLevel(logging.ERROR)
    with classroom() if share else nullcontext() as room:
        largest = 2 * visitors.UPLOAD_BYTES if share else 2**28
        settings: dict[str, Any] = {"websocket_max_message_size": largest}
        settings["websocket_compression_options"] = {"compression_level": 1}
        settings["download"] = FirstDownload()
        settings |= {"allow_origin": origin} if origin else {}
        server = TrimmedVoila(
            config=_config(share, most_kernels),
            root_dir=str(FOLDER),
            port=port,
            token=token,
            base_url=base,
            authorizer_class=OwnKernelsOnly,
            open_browser=open_browser,
            log_level="ERROR",
            tornado_settings=settings | {"classroom": room, "tours": given, "link": links[0]},
        )
        greeting = _greeting(links, most_kernels if share else None)
        server.routes, server.sockets = _routes, sockets
        server.when_listening = lambda: _begin(server, greeting)
        server.initialize([])
        server.start()


def _config(share: bool, most_kernels: int) -> Config:
    config = Config()
    config.VoilaConfiguration.update(
        allow_template_override="NO",
        allow_theme_override="NO",
        prelaunch_hook=lambda handler, notebook, cwd: handler.fill_in(notebook),
        kernel_spec_manager_class=ThisPython,
        multi_kernel_manager_class=Kernels,
        extension_allowlist=_WIDGET_EXTENSIONS,
    )
    # A tab that crashed cannot say goodbye. Kernels with an open tab are never culled.
    config.MappingKernelManager.update(
        cull_idle_timeout=120 if share else 600, cull_interval=15, cull_busy=share
    )
    config.MappingKernelManager.transport_encryption = "auto"
    config.Kernels.most = most_kernels
    return config


def _check_versions() -> None:
    for name, major in _OLDEST_MAJOR.items():
        if int(version(name).partition(".")[0]) < major:
            raise LabError(
                f"The apps need {name} {major}, and this Python has {version(name)}: use the views "
                "in a notebook, or install the lab by itself with python3 -m apps.install."
            )


def _token() -> str:
    token = os.environ.get("TRANSFER_LAB_TOKEN") or secrets.token_urlsafe(18)
    if not re.fullmatch(r"[\w-]{16,}", token, re.ASCII):
        raise LabError("TRANSFER_LAB_TOKEN needs 16 or more letters, digits and hyphens.")
    return token


def _proxy(url: str) -> tuple[str, str]:
    """Its origin, and the path under which it passes requests on."""
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.@%~-]+)*/?", url, re.ASCII):
        raise LabError(f"{quoted(url)} is no address for --url: write https://HOST/PATH/.")
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}", f"{parts.path.rstrip('/')}/"


def _greeting(links: list[str], most_kernels: int | None) -> str:
    lines = [f"Transfer Lab is at {links[0]}"]
    if most_kernels:
        lines += [f"On this computer's other network, it is at {each}" for each in links[1:]]
        if "utf" in (sys.stdout.encoding or "").lower():
            segno.make_qr(links[0]).terminal(drawing := io.StringIO(), border=2, compact=True)
            lines.append(drawing.getvalue())
        lines.append(
            f"Anyone with the link may visit, on up to {most_kernels} pages at once. The home page "
            "has a large QR code.\nVisitors' uploads and runs are deleted when the server stops."
        )
    return "\n".join([*lines, "Press Ctrl-C to stop it."])
