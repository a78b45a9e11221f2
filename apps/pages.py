"""The server's pages: home, an app, a tour, the class's link, and a notice in place of any."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import segno
import tornado.web
from jupyter_server.auth.decorator import allow_unauthenticated
from jupyter_server.base.handlers import APIHandler, JupyterHandler
from voila.tornado.handler import TornadoVoilaHandler

from apps.catalogue import APPS, FOLDER
from apps.kernels import Kernels, arriving
from lab.errors import LabError, quoted
from lab.storage import fingerprint
from lab.visitors import NotForVisitors
from widgets.frame import assets, tour_library
from widgets.frame.export import standalone_view
from widgets.frame.registry import downloads_needed
from widgets.frame.runners import ManualRunner
from widgets.frame.tour_file import read_tour
from widgets.tour.view import Tour

TEMPLATES = FOLDER / "templates"
_PAGES = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True)


class _Page(JupyterHandler):
    def show(self, template: str, status: int = 200, **values: Any) -> None:
        self.set_status(status)
        query = f"?{self.request.query}" if self.request.query else ""
        common = {"styles": assets.styles(), "base": self.base_url, "query": query}
        self.finish(_PAGES.get_template(template).render(**common, **values))

    @property
    def visitor(self) -> Path | None:
        room = self.settings["classroom"]
        return room.folder_of(self.current_user) if room else None

    @property
    def tours(self) -> dict[str, Path]:
        """A visitor sees their own, and of the server's owner only those that it was given."""
        own = self.visitor / "tours" if self.visitor else tour_library.own_folder()
        given: dict[str, Path] = self.settings["tours"]
        return tour_library.tours_in(tour_library.SHIPPED, own) | given


class Script(JupyterHandler):
    """The front end's modules, whose imports the browser resolves itself."""

    @staticmethod
    @cache
    def texts() -> dict[str, str]:
        names = sorted(f"{file.parent.name}/{file.name}" for file in assets.STATIC.glob("*/*.js"))
        return {name: assets.read(name) for name in names}

    @staticmethod
    @cache
    def folder() -> str:
        """It changes with any module, so a browser may keep them all for good."""
        return f"scripts/{fingerprint(*Script.texts().values())}/"

    @tornado.web.authenticated
    def get(self, name: str) -> None:
        if name not in self.texts():
            raise tornado.web.HTTPError(404)
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.set_header("Cache-Control", "private, max-age=31536000, immutable")
        self.finish(self.texts()[name])


class Home(_Page):
    @tornado.web.authenticated
    def get(self) -> None:
        titles = {name: _title(file) for name, file in self.tours.items()}
        self.show(
            "home.html",
            apps=APPS.values(),
            tours=titles,
            is_shared=bool(self.visitor),
            scripts=self.base_url + Script.folder(),
        )


def _title(file: Path) -> str:
    try:
        return read_tour(file).title
    except LabError:  # its own page names the line
        return f"{file.stem} (has a mistake)"


class Join(_Page):
    @tornado.web.authenticated
    def get(self) -> None:
        link = self.settings["link"]
        code = segno.make_qr(link).svg_inline(omitsize=True, light="#fff", title="The link")
        self.show("join.html", link=link, code=code)


class NoToken(_Page):
    @allow_unauthenticated
    def get(self) -> None:
        whose = "your lecturer gave out" if self.settings["classroom"] else "Transfer Lab printed"
        advice = f"Open the address that {whose}, and then this link will work."
        self.show("notice.html", 403, notice=advice, is_known=False)


class AppPage(_Page, TornadoVoilaHandler):  # type: ignore[misc]
    _has_left = False

    def on_connection_close(self) -> None:
        super().on_connection_close()
        self._has_left = True

    @tornado.web.authenticated
    async def get(self, name: str) -> None:
        arriving.set(self.visitor)
        try:
            await TornadoVoilaHandler.get(self, self.notebook(name))
            if self._has_left:  # perhaps before it knew its kernel, and so without a goodbye
                await self.settings["kernel_manager"].end_undelivered()
        except NotForVisitors as error:
            self.show("notice.html", 503, notice=str(error), is_known=True, tries_again=True)
        except LabError as error:
            self.show("notice.html", 404, notice=str(error), is_known=True)

    def notebook(self, name: str) -> str:
        return f"{name}.ipynb"

    def fill_in(self, notebook: Any) -> None:
        """Give the notebook the picture to show while its kernel starts."""
        notebook.metadata |= _app_opening(self.path_args[0], tuple(downloads_needed()))


class TourPage(AppPage):
    def notebook(self, name: str) -> str:
        if name not in self.tours:
            raise LabError(f"There is no tour {quoted(name)}: choose one on the home page.")
        return "tour.ipynb"

    def fill_in(self, notebook: Any) -> None:
        file = str(self.tours[self.path_args[0]])
        tour = Tour(file, runner=ManualRunner(interactive=True))
        notebook.metadata |= _opening(tour) | {"title": tour.TITLE}
        notebook.cells[0].source = f"import widgets\n\nwidgets.Tour({file!r})"


@cache
def _app_opening(name: str, absent: tuple[str, ...]) -> dict[str, Any]:
    """`absent` only tells the cache when a download has changed what the app opens on."""
    return _opening(APPS[name].view(runner=ManualRunner(interactive=True)))


def _opening(view: Any) -> dict[str, Any]:
    """Its runner is never run, so no model loads in the server."""
    try:
        traits = view._as_it_stands() | {"status": view.status}
        modules = list(traits["spec"].pop("modules"))
        return {"opening": standalone_view(traits), "modules": modules, "scripts": Script.folder()}
    finally:
        view.close()


class Download(APIHandler):
    """The server's download of the usual models. Visitors may watch it, and no more."""

    def check_xsrf_cookie(self) -> None:
        """The request must still be logged in, and come from this server's own pages."""

    @tornado.web.authenticated
    def get(self, _: str | None) -> None:
        self.finish(self.settings["download"].described() | {"isOwner": self._is_owner})

    @tornado.web.authenticated
    def post(self, action: str | None) -> None:
        if not (action and self._is_owner):
            raise tornado.web.HTTPError(403)
        getattr(self.settings["download"], action)()
        self.get(action)

    @property
    def _is_owner(self) -> bool:
        return self.settings["classroom"] is None


class KernelAction(APIHandler):
    def check_xsrf_cookie(self) -> None:
        """A closing tab sends no such token. It must still be logged in and own the kernel."""

    @tornado.web.authenticated
    async def post(self, action: str, kernel_id: str) -> None:
        if not self.authorizer.is_authorized(self, self.current_user, "write", "kernels"):
            raise tornado.web.HTTPError(403)
        kernels: Kernels = self.settings["kernel_manager"]
        if action == "hold":
            kernels.hold(kernel_id)
        else:
            await kernels.end(kernel_id)
        self.set_status(204)
