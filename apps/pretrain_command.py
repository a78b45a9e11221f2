"""`transfer-lab pretrain`, and `transfer-lab convert`, which hands its models to other tools."""

import argparse

from apps import training_options

_OPTIONS: training_options.Options = {
    "corpus": (str, "SOURCE", "a file, a folder, a name or a hub id"),
    "size": (str, "SIZE", "tiny (the default), mini, base or large"),
    "steps": (int, "N", "default: the size's own"),
    "minutes": (float, "M", "a time budget, in place of steps"),
    "held-out": (str, "SOURCE", "text to evaluate on (default: a part of the corpus)"),
    "evaluate-every": (int, "N", "steps (default: each tenth of the run, at least 100 apart)"),
}


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    pretrain = subparsers.add_parser("pretrain", help="train a model on your text")
    pretrain.add_argument("family", metavar="FAMILY", help="word2vec, elmo, ulmfit, gpt or bert")
    pretrain.add_argument("--from", dest="start_from", metavar="MODEL", help="go on from a model")
    training_options.add(pretrain, _OPTIONS, "rate=1e-3 or masking=span")
    pretrain.set_defaults(run=_pretrain)

    convert = subparsers.add_parser("convert", help="save a model for transformers or gensim")
    convert.add_argument("model", metavar="MODEL", help="a run's folder, or any other model")
    convert.add_argument(
        "--out", required=True, metavar="PATH", help="a new folder, or a .vec, .txt or .bin file"
    )
    convert.add_argument(
        "--backbone", action="store_true", help="leave a fine-tuned model's head behind"
    )
    convert.set_defaults(run=_convert)


def _pretrain(arguments: argparse.Namespace) -> None:
    if arguments.settings:
        from lab.pretraining.recipe import find_recipe

        training_options.list_settings(find_recipe(arguments.family).preset(arguments.size))
        return
    given = training_options.given(arguments, [*_OPTIONS, "start_from"], reserved=["family"])

    from lab.pretraining.api import pretrain

    with training_options.told_how_it_ends(arguments):
        pretrain(arguments.family, **given)


def _convert(arguments: argparse.Namespace) -> None:
    from lab.weights.export import export

    export(arguments.model, arguments.out, backbone=arguments.backbone)
    print(f"Saved {arguments.out}")
