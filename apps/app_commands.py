"""`transfer-lab serve`, `prepare`, `doctor` and `export`."""

import argparse
import json
import os
from pathlib import Path
from typing import Any

from apps.catalogue import APPS
from apps.ports import USUAL_KERNELS, USUAL_PORT
from lab.errors import LabError, quoted
from lab.progress import Progress, progress_bar


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    serve = subparsers.add_parser("serve", help="open the apps in a browser")
    serve.add_argument(
        "--port", type=int, help=f"default: {USUAL_PORT}, or any free port if that is busy"
    )
    serve.add_argument("--no-browser", action="store_true", help="only print the address")
    serve.add_argument("--offline", action="store_true", help="download nothing: ask no network")
    serve.add_argument("--device", help="cuda, mps or cpu (default: the first that is present)")
    serve.add_argument(
        "--tour", action="append", default=[], help="offer this tour too: a file, or one of yours"
    )
    serve.add_argument("--share", action="store_true", help="open it to a class, as visitors")
    serve.add_argument("--host", help="with --share, where to listen (default: everywhere)")
    serve.add_argument(
        "--kernels",
        type=int,
        metavar="N",
        help=f"with --share, how many pages may be open at once (default: {USUAL_KERNELS})",
    )
    serve.add_argument("--url", help="the address of a proxy in front of the server")
    serve.set_defaults(run=_serve)

    prepare = subparsers.add_parser("prepare", help="download and warm up, for use offline")
    prepare.add_argument(
        "models", nargs="*", metavar="MODEL", help="default: all that the apps and tours need"
    )
    prepare.set_defaults(run=_prepare)

    doctor = subparsers.add_parser("doctor", help="check the device, models, disk and port")
    doctor.add_argument("--port", type=int, help=f"default: {USUAL_PORT}")
    doctor.set_defaults(run=_doctor)

    export = subparsers.add_parser("export", help="save an app or a tour as one HTML file")
    export.add_argument("app", metavar="APP", help=f"{', '.join(APPS)}, or a tour's name or file")
    export.add_argument("--out", type=Path, metavar="FILE.html", help="default: APP.html")
    export.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting of the view, such as word=fan or model=gpt2; may be repeated",
    )
    export.set_defaults(run=_export)


def _serve(arguments: argparse.Namespace) -> None:
    if arguments.offline:
        os.environ["HF_HUB_OFFLINE"] = "1"  # the pages' kernels inherit it
    from apps.server import serve

    if arguments.device:
        from lab.devices import choose_device

        os.environ["TRANSFER_LAB_DEVICE"] = str(choose_device(arguments.device))
    serve(
        arguments.port,
        open_browser=not arguments.no_browser,
        share=arguments.share,
        host=arguments.host,
        url=arguments.url,
        kernels=arguments.kernels,
        tours=arguments.tour,
    )


def _prepare(arguments: argparse.Namespace) -> None:
    from apps.prepare import prepare

    prepare(arguments.models)


def _doctor(arguments: argparse.Namespace) -> None:
    from apps.doctor import doctor

    doctor(arguments.port)


def _export(arguments: argparse.Namespace) -> None:
    from widgets.frame.export import check_may_write

    arguments.out = arguments.out or Path(f"{Path(arguments.app).stem}.html")
    check_may_write(arguments.out)  # before any slow work
    with progress_bar() as bar:
        make = _drawn_app if arguments.app in APPS else _tour
        make(arguments.app, arguments.set, bar).export(arguments.out, progress=bar)
    print(f"Saved {arguments.out}")


def _drawn_app(name: str, changes: list[str], progress: Progress) -> Any:
    from widgets.frame.runners import ManualRunner

    def report(change: Any) -> None:
        if change.new.get("doing"):
            progress(change.new["doing"], change.new["share"])

    view = _changed(APPS[name].view(runner=(runner := ManualRunner())), changes)
    view.observe(report, "status")
    runner.run()
    return view


def _tour(source: str, changes: list[str], progress: Progress) -> Any:
    from widgets.frame.runners import InlineRunner
    from widgets.frame.tour_file import TourError
    from widgets.frame.tour_library import find_tour, tours
    from widgets.tour.view import Tour

    try:
        file = find_tour(source)
    except TourError:
        raise LabError(
            f"There is no app or tour {quoted(source, 200)}: give a tour's file, or one of "
            f"{', '.join([*APPS, *tours()])}."
        ) from None
    return _changed(Tour(file, runner=InlineRunner()), changes)


def _changed(view: Any, changes: list[str]) -> Any:
    view.update(**dict(_setting(text, view.settings) for text in changes))
    return view


def _setting(text: str, current: dict[str, Any]) -> tuple[str, Any]:
    """A text stays as typed. Other values are JSON, and one text may stand for a list of one."""
    name, equals, value = text.partition("=")
    if not equals:
        raise LabError(f"{quoted(text)} has no “=”: write a setting as NAME=VALUE.")
    if isinstance(current.get(name), str):
        return name, value
    try:
        return name, json.loads(value)
    except ValueError:
        return name, [value] if isinstance(current.get(name), list) else value
