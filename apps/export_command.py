"""`transfer-lab export`."""

import argparse
import json
from pathlib import Path
from typing import Any

from apps.catalogue import APPS
from lab.errors import LabError, quoted
from lab.progress import Progress, progress_bar


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    export = subparsers.add_parser("export", help="save an app or a tour as a figure or a page")
    export.add_argument("app", metavar="APP", help=f"{', '.join(APPS)}, or a tour's name or file")
    export.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help=".svg, .png, .pdf, .csv or .html (default: APP.html)",
    )
    export.add_argument("--panel", metavar="NAME", help="only this panel; a wrong name lists them")
    export.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting of the view, such as word=fan or model=gpt2; may be repeated",
    )
    export.set_defaults(run=_export)


def _export(arguments: argparse.Namespace) -> None:
    from widgets.frame.export import check_may_write

    usual = f"{Path(arguments.app).stem}.{'svg' if arguments.panel else 'html'}"
    arguments.out = arguments.out or Path(usual)
    check_may_write(arguments.out)  # before any slow work
    with progress_bar() as bar:
        is_app = arguments.app in APPS
        view = _drawn_app(arguments, bar) if is_app else _tour(arguments.app, arguments.set)
        view.export(arguments.out, arguments.panel, progress=bar)
    print(f"Saved {arguments.out}")


def _drawn_app(arguments: argparse.Namespace, progress: Progress) -> Any:
    from widgets.frame.runners import ManualRunner

    def report(change: Any) -> None:
        if change.new.get("doing"):
            progress(change.new["doing"], change.new["share"])

    view = _changed(APPS[arguments.app].view(runner=(runner := ManualRunner())), arguments.set)
    view._check_export(arguments.out, arguments.panel)
    view.observe(report, "status")
    runner.run()
    return view


def _tour(source: str, changes: list[str]) -> Any:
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
