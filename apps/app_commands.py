"""`transfer-lab serve`, `prepare` and `doctor`."""

import argparse
import os
from pathlib import Path

from apps.ports import USUAL_KERNELS, USUAL_PORT


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    serve = subparsers.add_parser("serve", help="open the apps in a browser")
    serve.add_argument(
        "--port", type=int, help=f"default: {USUAL_PORT}, or any free port if that is busy"
    )
    serve.add_argument("--no-browser", action="store_true", help="only print the address")
    serve.add_argument("--offline", action="store_true", help="download nothing: ask no network")
    serve.add_argument("--device", help="cuda, mps or cpu (default: cuda if it works, else cpu)")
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
    doctor.add_argument("--device", help="cuda, mps or cpu (default: cuda if it works, else cpu)")
    doctor.add_argument(
        "--full", action="store_true", help="prove the device instead, by training on it"
    )
    doctor.add_argument(
        "--report",
        type=Path,
        default=Path("transfer-lab-report.txt"),
        metavar="FILE",
        help="where --full writes its report (default: %(default)s)",
    )
    doctor.set_defaults(run=_doctor)


def _serve(arguments: argparse.Namespace) -> None:
    if arguments.offline:
        os.environ["HF_HUB_OFFLINE"] = "1"  # the pages' kernels inherit it
    from apps.server import serve

    if arguments.device and arguments.share:
        print("Note: on a shared server every page uses the CPU, whatever --device says.")
    elif arguments.device:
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
    if arguments.full:
        from apps.proof.proving import prove

        prove(arguments.device, arguments.report)
    else:
        from apps.doctor import doctor

        doctor(arguments.port, arguments.device)
