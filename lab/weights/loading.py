"""`lab.load`: one way in for hub ids, runs, other folders and files of word vectors."""

import os
from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import torch

from lab.devices import choose_device
from lab.downstream.shape import TASK
from lab.errors import ModelError, quoted
from lab.model import STATIC, Model, Origin
from lab.models.own_modules import own_module, put_in_trained, try_module
from lab.plugins import MODULES, Plugin, module_among, take_plugins
from lab.progress import Progress, progress_bar
from lab.weights import published
from lab.weights.converted import load_fastai_model, load_released_vectors, load_vectors, version_of
from lab.weights.copies import private_copy
from lab.weights.elmo_hdf5 import is_released_elmo, load_released_elmo
from lab.weights.fastai_files import is_fastai_model
from lab.weights.files import check_weight_files, read_settings, read_tokenizer, read_weights
from lab.weights.hub import full_name
from lab.weights.published_heads import task_head, task_kind
from lab.weights.released import RELEASES, download
from lab.weights.runs import check_is_trained, is_run, load_run
from lab.weights.saved import saved_runs
from lab.weights.shipped import FOLDER, common_words, shipped_names


def load(
    source: str | os.PathLike[str],
    *,
    device: str | torch.device | None = None,
    progress: Progress | None = None,
    attention: Callable[[int, int], torch.nn.Module] | None = None,
    block: Callable[[int, int], torch.nn.Module] | None = None,
) -> Model:
    """Load a model, with its tokenizer and its heads, ready to read a text.

    ```python
    import lab

    model = lab.load("bert-mini")
    print(model.read("They play chess.").vector("play").shape)
    ```

    `source` is a name or a path, of one of these kinds.

    - A shipped mini is `word2vec-mini`, `elmo-mini`, `ulmfit-mini`, `gpt-mini` or `bert-mini`.
    - A Hugging Face id, such as `google-bert/bert-base-uncased`, names a text encoder or decoder.
      So does a folder that transformers saved. The weights must be safetensors.
    - A run is given by its folder, or by the name that it has in the Pretraining app.
    - An author's own release is `elmo`, `elmo-small`, `ulmfit` or `glove`, or the path of ELMo's
      or fastai's files.
    - A file of word vectors is in the format of word2vec, GloVe or fastText.

    With `static:` before any of these, you get only that model's embedding table, which gives a
    token the same vector in every sentence.

    `device` is `"cuda"`, `"mps"` or `"cpu"`. The default is an NVIDIA GPU that works, or else the
    CPU.

    A model that is not yet on this computer is downloaded once, and then loads with no network.
    Meanwhile, `progress` is called with what is being done and the share that is finished, or
    `None` if that is unknown. By default, a bar is drawn on standard error.

    `attention` or `block` is a class of your own, which takes the place of ours in every layer of
    a GPT or a BERT. Its parameters keep the model's values where their names and shapes match. A
    run that was trained with such a class needs it again.

    The result is a `Model` with dropout switched off. No code from its files is ever run. If it
    cannot be found, downloaded or read, a `LabError` says what to do.
    """
    module = module_among(take_plugins({"attention": attention, "block": block}, MODULES))
    if progress is None:
        with progress_bar() as bar:
            return _load(source, device, bar, module)
    return _load(source, device, progress, module)


def to_start_from(
    source: Model | str | os.PathLike[str], module: Plugin | None, progress: Progress
) -> Model:
    """The parent of a run, with the user's module in it. A model that is passed stays as it is."""
    if not isinstance(source, Model):
        return _load(source, "cpu", progress, module)
    return _with_module(private_copy(source), module) if module else source


def _with_module(model: Model, module: Plugin) -> Model:
    put_in_trained(model.backbone, module)
    try_module(model.backbone)
    model.origin = replace(model.origin, source=f"{model.name} with {module.name}")
    return model


def _load(
    source: str | os.PathLike[str],
    device: str | torch.device | None,
    progress: Progress,
    module: Plugin | None,
) -> Model:
    if not isinstance(source, str | os.PathLike) or not (name := os.fspath(source).strip()):
        raise ModelError("No model was named: give a Hugging Face id or a model's folder.")
    if name.startswith(STATIC):
        whole = _load(name.removeprefix(STATIC), "cpu", progress, module)
        return whole.static().to(choose_device(device))

    chosen = choose_device(device)
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on "~nobody")
    try:
        if is_run(path):
            model = load_run(path, module=module)
            check_is_trained(path)
        elif name in shipped_names():
            model = load_run(FOLDER / name)
            model.origin = replace(model.origin, source=name)
            model.common_words = common_words()
        elif os.path.exists(path) and is_released_elmo(path):  # noqa: PTH110
            model = load_released_elmo(path)
        elif os.path.exists(path) and is_fastai_model(path):  # noqa: PTH110
            model = load_fastai_model(path, progress)
        elif os.path.isfile(path):  # noqa: PTH113 (Path's own raises on an over-long name)
            model = load_vectors(path, progress)
        elif os.path.isdir(path) and _is_meant_as_folder(name, path):  # noqa: PTH112
            model = _from_folder(path, str(path.resolve()))
        elif run := _saved_run(name):
            model = load_run(run, module=module)
        elif name.lower() in RELEASES:
            model = _from_release(name.lower(), progress)
        else:
            model = _from_folder(_fetched(name, progress), full_name(name))
    except PermissionError as error:
        raise ModelError(f"{error.filename} may not be read: change its permissions.") from error
    if module and not own_module(model.backbone):
        model = _with_module(model, module)
    return model.to(chosen)


def fetch_if_absent(name: str, progress: Progress) -> None:
    """Download what `load` would have to."""
    name = name.strip().removeprefix(STATIC)
    is_here = os.path.exists(os.path.expanduser(name))  # noqa: PTH110, PTH111
    if name and not (is_here or name in shipped_names() or _saved_run(name)):
        _fetched(name, progress)


def _saved_run(name: str) -> Path | None:
    """By the name that it was given in the Pretraining app. "gpt2" still means the hub's."""
    return next((run for run in saved_runs() if run.name == name == full_name(name)), None)


def _from_release(name: str, progress: Progress) -> Model:
    file, family = download(name, progress), RELEASES[name].family
    if family == "elmo":
        model = load_released_elmo(file)
    else:
        model = (load_fastai_model if family == "ulmfit" else load_released_vectors)(file, progress)
    model.origin = replace(model.origin, source=name)
    return model


def _fetched(name: str, progress: Progress) -> Path:
    try:
        return download(name.lower() if name.lower() in RELEASES else name, progress)
    except ModelError as error:
        here = [*shipped_names(), *RELEASES, *(run.name for run in saved_runs())]
        if close := get_close_matches(name[:100], here, n=1, cutoff=0.85):
            raise ModelError(f"{error} Did you mean {quoted(close[0])}?") from error
        raise


def _is_meant_as_folder(name: str, path: Path) -> bool:
    """A stray folder called "gpt2" should not hide the model of that name."""
    is_known = full_name(name) != name or name.lower() in RELEASES
    return (path / "config.json").is_file() or not is_known


def _from_folder(folder: Path, name: str) -> Model:
    config = read_settings(folder / "config.json")
    if not config:
        raise ModelError(f"{folder} has no config.json: give the folder that a model was saved to.")
    check_weight_files(folder)
    origin = Origin(name, version_of([file for file in sorted(folder.iterdir()) if file.is_file()]))
    if "model_type" not in config and "type_vocab_size" in config:
        config["model_type"] = "bert"  # Google's own files do not say
    if published.is_ours(config):
        backbone, heads = published.build(config, read_weights(folder), name)
        tokenizer = read_tokenizer(folder, config["model_type"])
    else:
        from lab.weights.adapted import load_adapted  # transformers takes seconds to import

        backbone, tokenizer, heads = load_adapted(folder, config, name)
    if len(tokenizer) > len(backbone.embedding_table()):
        raise ModelError(
            f"The tokenizer of {name} has {len(tokenizer):,} tokens but its weights only "
            f"{len(backbone.embedding_table()):,}: save the two together again."
        )
    if task_kind(config) and (head := task_head(backbone, config, read_weights(folder), name)):
        heads[TASK] = head
    return Model(backbone, tokenizer, heads, origin)
