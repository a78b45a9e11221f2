"""Every change to Voila and Jupyter for which they have no setting, each with its reason.

These override methods that their makers do not document, so `pyproject.toml` caps their versions.
The browser's patches are in `widgets/static/frame/patches.js`.
"""

import asyncio
import mimetypes
import socket
from collections.abc import Callable
from typing import Any

import jinja2
import tornado.httpserver
import tornado.ioloop
import tornado.web
from jupyter_server.services.kernels.websocket import KernelWebsocketHandler
from voila.app import Voila

Route = tuple[Any, ...]  # a pattern, its handler, and perhaps the handler's options

_ERRORS = jinja2.Environment(
    loader=jinja2.FunctionLoader(lambda _: "{{ status_code }}: {{ status_message }}"),
    autoescape=True,
)
_TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}
_WANTED_ROUTES = (
    "api/kernels/",
    "voila/static/",
    "voila/templates/",
    "voila/labextensions/",
    "voila/api/themes/",
)


class Channels(KernelWebsocketHandler):
    """A page that is closed as it connects ends its kernel too. Jupyter would wait a minute for
    that kernel to come alive, and then print a traceback."""

    async def pre_get(self) -> None:
        preparing = asyncio.ensure_future(super().pre_get())  # type: ignore[no-untyped-call]
        while not (await asyncio.wait([preparing], timeout=0.1))[0]:
            if self.kernel_id not in self.kernel_manager:
                preparing.cancel()
                if self.connection:  # there is none if the kernel had gone before the request
                    self.connection.disconnect()
                raise tornado.web.HTTPError(404)
        await preparing

    async def open(self, kernel_id: str) -> None:
        """Or an answer would wait, for up to 40 ms, until the message before it is acknowledged."""
        self.set_nodelay(True)
        await super().open(kernel_id)  # type: ignore[no-untyped-call]


class TrimmedVoila(Voila):  # type: ignore[misc]
    routes: Callable[["TrimmedVoila"], list[Route]]
    sockets: list[socket.socket]
    when_listening: Callable[[], None]

    def start(self) -> None:
        """Python takes types from Windows' registry, where some programs map .js to text/plain.
        A browser runs no such script."""
        for ending, kind in _TYPES.items():
            mimetypes.add_type(kind, ending)
        super().start()

    def init_settings(self) -> dict[str, Any]:
        """Jupyter's and Voila's error pages need files and routes that this server leaves out."""
        return {**super().init_settings(), "jinja2_env": _ERRORS, "voila_jinja2_env": _ERRORS}

    def init_handlers(self) -> list[Route]:
        """Voila would list its folder, run any notebook in it, and serve files with no token."""
        wanted = tuple(self.base_url + route for route in _WANTED_ROUTES)
        kept = [each for each in super().init_handlers() if each[0].startswith(wanted)]
        # Voila's own handler never returns from a picture if a proxy has dropped the subprotocol.
        own = [*self.routes(self), (r"api/kernels/(?P<kernel_id>[\w-]+)/channels", Channels)]
        return [*((self.base_url + route, *rest) for route, *rest in own), *kept]

    def listen(self) -> None:
        """Voila takes no sockets that are already bound, and no limit on a request's size."""
        self.app.add_transform(
            tornado.web.GZipContentEncoding
        )  # Voila sets options too late for it
        listener = tornado.httpserver.HTTPServer(
            self.app,
            xheaders="allow_origin" in self.tornado_settings,  # so it is behind a proxy
            max_body_size=self.tornado_settings["websocket_max_message_size"],
            idle_connection_timeout=30,  # each is an open file, and a browser keeps six
        )
        listener.add_sockets(self.sockets)
        self.when_listening()
        self.ioloop = tornado.ioloop.IOLoop.current()
        # On Windows, Ctrl-C does not wake a loop that is waiting.
        tornado.ioloop.PeriodicCallback(lambda: None, 500).start()
        try:
            self.ioloop.start()
        except KeyboardInterrupt:
            pass
        finally:
            self.stop()
