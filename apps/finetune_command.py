"""`transfer-lab finetune`, `evaluate` and `predict`."""

import argparse
import json
import shutil
import sys
from dataclasses import asdict
from itertools import cycle
from pathlib import Path

from apps import training_options
from apps.terminal import describe_columns, printable
from lab.errors import LabError
from lab.progress import progress_bar

_OPTIONS: training_options.Options = {
    "data": (str, "SOURCE", "a file, folder, name or hub id, as in notes.csv::label=Verdict"),
    "strategy": (str, "NAME", "full (the default), frozen, lora, ulmfit or scratch"),
    "steps": (int, "N", "in place of the setting epochs"),
    "held-out": (str, "SOURCE", "data to evaluate on (default: the dev split, or a tenth)"),
    "unlabelled": (str, "SOURCE", "text for ulmfit's language model (default: the data's)"),
    "evaluate-every": (int, "N", "steps (default: each epoch)"),
}
_ENSEMBLE = "a further classifier, whose probabilities are averaged in; may be repeated"


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    finetune = subparsers.add_parser("finetune", help="teach a model a task from labelled data")
    finetune.add_argument("model", metavar="MODEL", help="a mini, a run's folder or a hub id")
    training_options.add(finetune, _OPTIONS, "rate=1e-4 or epochs=5")
    finetune.set_defaults(run=_finetune)

    evaluate = subparsers.add_parser("evaluate", help="score a fine-tuned model")
    predict = subparsers.add_parser("predict", help="give a fine-tuned model's answers")
    for command in (evaluate, predict):
        command.add_argument("model", metavar="MODEL", help="a run's folder or a hub id")
        command.add_argument("--data", required=command is evaluate, metavar="SOURCE")
        command.add_argument(
            "--ensemble", action="append", default=[], metavar="MODEL", help=_ENSEMBLE
        )
        command.add_argument("--device", metavar="NAME", help="cuda, mps or cpu")
        command.add_argument("--json", action="store_true", help="print JSON")
    evaluate.set_defaults(run=_evaluate)
    predict.add_argument("--text", action="append", help="in place of --data; may be repeated")
    predict.add_argument(
        "--pair", action="append", default=[], help="its second text, or a question's passage"
    )
    predict.add_argument("--out", type=Path, metavar="FILE", help="a new .csv or .xlsx file")
    predict.set_defaults(run=_predict)


def _finetune(arguments: argparse.Namespace) -> None:
    if arguments.settings:
        from lab.finetuning.settings import usual_tuning
        from lab.weights.loading import load

        training_options.list_settings(
            usual_tuning(arguments.strategy or "full", load(arguments.model))
        )
        return
    given = training_options.given(arguments, _OPTIONS, reserved=["model"])

    from lab.finetuning.api import finetune

    with training_options.told_how_it_ends(arguments):
        finetune(arguments.model, **given)


def _evaluate(arguments: argparse.Namespace) -> None:
    from apps.class_tables import class_table, confusions
    from lab.finetuning.evaluation import evaluate
    from lab.weights.loading import load

    model, *others = (
        load(name, device=arguments.device) for name in (arguments.model, *arguments.ensemble)
    )
    with progress_bar() as bar:
        found = evaluate(model, arguments.data, ensemble=others, progress=bar)
    if arguments.json:
        print(json.dumps(asdict(found)))
        return
    _tell(*found.notices)
    is_mixed = found.rows < found.overall.rows
    print(printable(f"{found.data}: {found.rows:,} rows" + " not seen in training" * is_mixed))
    if found.columns:
        print(describe_columns(found.columns))
    for name, value in found.scores.items():
        print(printable(f"{name}: {value:.4f}"))
    if trivial := found.baseline:
        print(printable(f"Baseline, {trivial.rule}: {_in_a_line(trivial.scores)}"))
    if is_mixed and found.seen:
        for heading, part in [("Seen in training", found.seen), ("All", found.overall)]:
            print(printable(f"{heading}, {part.rows:,} rows: {_in_a_line(part.scores)}"))
    if found.confusion:
        width = shutil.get_terminal_size().columns
        print("", *class_table(found.classes), "", *confusions(found.confusion, width), sep="\n")


def _in_a_line(scores: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.4f}" for name, value in scores.items())


def _predict(arguments: argparse.Namespace) -> None:
    if (arguments.data is None) == (arguments.text is None):
        raise LabError("Give either --data SOURCE or --text TEXT.")
    texts, pairs = arguments.text or [], arguments.pair
    if len(pairs) not in (0, min(1, len(texts)), len(texts)):
        raise LabError("Give one --pair for each --text, or one for them all.")

    from lab.data.rows import Example, Examples
    from lab.downstream.answers import head_of
    from lab.finetuning import spreadsheets
    from lab.finetuning.evaluation import notices_on
    from lab.finetuning.predictions import Sheet, read_sheet
    from lab.weights.loading import load

    if arguments.out:
        spreadsheets.check_target(arguments.out)
    models = [
        load(name, device=arguments.device) for name in (arguments.model, *arguments.ensemble)
    ]
    with progress_bar() as bar:
        if arguments.data is None:
            typed = tuple(map(Example, texts, cycle(pairs or [None])))
            sheet = Sheet.of(Examples(typed, "--text", "text"))
        else:
            sheet = read_sheet(head_of(models[0]).shape, arguments.data, bar)
        _tell(*notices_on(models[0], sheet.examples))
        if columns := {k: v for k, v in sheet.examples.chosen.items() if k != "label"}:
            print(describe_columns(columns), file=sys.stderr)
        if arguments.out:
            spreadsheets.write_table(arguments.out, sheet.predicted(models, bar))
            lines = [f"Saved {arguments.out}"]
        elif arguments.json:
            lines = list(map(json.dumps, sheet.dicts(models, bar)))
        else:
            table = sheet.predicted(models, bar, probabilities=False)
            lines = ["\t".join(map(printable, row)) for row in table]
    print("\n".join(lines))


def _tell(*notices: str) -> None:
    for notice in notices:
        print(f"Note: {printable(notice)}", file=sys.stderr)
