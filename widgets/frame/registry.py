"""The models that views offer, and those that are loaded. All views in a kernel share them."""

import os
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from lab.devices import describe_device, why_not_the_gpu
from lab.errors import quoted
from lab.plugins import YOURS, Plugin, PluginError
from lab.progress import Progress, silent
from lab.visitors import visitor_folder
from lab.weights.hub import full_name
from lab.weights.released import is_downloaded
from lab.weights.saved import saved_runs
from lab.weights.shipped import shipped_names
from widgets.frame import visiting
from widgets.frame.latest import remember
from widgets.frame.word_notes import notes

if TYPE_CHECKING:
    from lab.model import Model

ModelSource: TypeAlias = "Model | str | os.PathLike[str]"

BERT = "google-bert/bert-base-uncased"
BERT_TINY = "google/bert_uncased_L-2_H-128_A-2"
GPT_1 = "openai-community/openai-gpt"
GPT_2 = "openai-community/gpt2"
SMOL_LM = "HuggingFaceTB/SmolLM2-135M"

# What each is called in a view, and the megabytes of its download.
SUGGESTED = {
    BERT: ("BERT-base", 440),
    "google-bert/bert-base-cased": ("BERT-base cased", 436),
    BERT_TINY: ("BERT-tiny", 18),
    GPT_1: ("GPT-1", 479),
    GPT_2: ("GPT-2", 548),
    "distilbert/distilgpt2": ("DistilGPT-2", 353),
    SMOL_LM: ("SmolLM2-135M", 269),
    "FacebookAI/roberta-base": ("RoBERTa", 499),
    "distilbert/distilbert-base-uncased": ("DistilBERT", 268),
    "elmo": ("ELMo", 375),
    "elmo-small": ("ELMo small", 55),
    "ulmfit": ("ULMFiT", 105),
    "glove": ("GloVe", 134),
}
OPENED_ON = (BERT, BERT_TINY, GPT_2, GPT_1, SMOL_LM)  # by some app or tour stop
STAND_INS = {BERT: "bert-mini", BERT_TINY: "bert-mini", GPT_1: "gpt-mini", GPT_2: "gpt-mini"}
_BETTER = {
    "elmo-mini": ("elmo", "elmo-small"),
    "ulmfit-mini": ("ulmfit",),
    "word2vec-mini": ("glove",),
}
_MOST_LOADED = 6

_loaded: dict[tuple[str, float], "Model"] = {}
_loading = threading.Lock()


def label(name: str) -> str:
    if name.startswith("static:"):
        return f"{label(name.removeprefix('static:'))} static"
    if name.startswith("fine-tuned "):
        return f"fine-tuned {label(name.removeprefix('fine-tuned '))}"
    name = full_name(name)
    return SUGGESTED[name][0] if name in SUGGESTED else name.replace("\\", "/").rsplit("/")[-1]


def describe(model: "Model", called: str | None = None) -> dict[str, Any]:
    """What a view's data says about a model."""
    device = describe_device(model.device)
    if device == "CPU" and why_not_the_gpu():
        device += ", as the GPU fails (“transfer-lab doctor” says why)"
    return {
        "name": model.name,
        "label": (called or label(model.name)) + " encoder" * ("encoder_alone" in model.offers),
        "device": device,
        "offers": sorted(model.offers),
    }


def best_at_hand(mini: str) -> str:
    """The released model that a mini imitates, if that is on this computer."""
    return next(filter(is_downloaded, _BETTER[mini]), mini)


def _is_at_hand(name: str) -> bool:
    return name in shipped_names() or is_downloaded(name)


def _is_changed(model: "Model") -> bool:
    """Whether it differs from the model that its name loads, as after training in place."""
    return _is_at_hand(model.name) and model.fingerprint != load(model.name, silent).fingerprint


def downloads_needed() -> dict[str, int]:
    """The megabytes of each suggested model that is not on this computer."""
    return {name: size for name, (_, size) in SUGGESTED.items() if not is_downloaded(name)}


def offered() -> list[str]:
    """Visitors to a shared server cannot download, so they get only what it has."""
    absent = downloads_needed() if visitor_folder() else {}
    return [name for name in (*SUGGESTED, *shipped_names()) if name not in absent]


def public_choices() -> list[tuple[str, str]]:
    """A page that is handed on must not list its author's own runs."""
    return [(name, label(name)) for name in offered()]


def load(name: str, progress: Progress) -> "Model":
    def read() -> "Model":
        progress(f"Loading {label(name)}", None)
        return loading.load(name, progress=progress)

    visiting.check_model(full_name(name), offered)
    from lab.weights import loading

    loading.fetch_if_absent(name, progress)  # outside the lock, so that other models load meanwhile
    while not _loading.acquire(timeout=0.1):
        progress("Waiting for another model to load", None)
    try:
        return remember(_loaded, (full_name(name), last_change(name)), read, _MOST_LOADED)
    finally:
        _loading.release()


def unload_models() -> None:
    """Make room. A model that a view is using stays until the view lets go of it."""
    with _loading:
        _loaded.clear()


def last_change(name: str) -> float:
    """So that a file or folder which is saved again is read again. A hub id has none."""
    try:
        path = Path(name).expanduser()
        return max(each.stat().st_mtime for each in [path, *path.glob("*")])
    except (OSError, ValueError, RuntimeError):
        return 0.0


def version_of(source: str) -> tuple[str, float]:
    """It differs once a data source's file has been saved again."""
    name = source.partition("::")[0]
    return source, last_change(name) if name else 0.0  # as a path, "" is the working folder


class Registry:
    """One view's models and data. Settings hold only names, so an object passed in gets one."""

    def __init__(self) -> None:
        self.given: dict[str, Model] = {}
        self.unnamed: set[str] = set()  # the settings whose model the caller left to the view
        self._by_name: set[str] = set()  # the models that were asked for by name
        self._sources: dict[str, object] = {}
        self._plugins: dict[str, Plugin] = {}

    def name(self, source: ModelSource) -> str:
        if isinstance(source, str | os.PathLike):
            name = full_name(os.fspath(source))
            if name not in self.given or not _is_at_hand(name):
                self._by_name.add(name)
                return name
            source = load(name, silent)  # the model that was given may have been trained since
        source.backbone.eval()  # a user's own training loop may have left dropout on
        source.heads.eval()
        name = source.name + "′" * (source.name in self._by_name and _is_changed(source))
        while self.given.setdefault(name, source) is not source:
            name += "′"
        return name

    def label_of(self, model: "Model") -> str:
        """A model keeps its name when trained in place, so beside a namesake it is marked."""
        if f"{model.name}′" not in self.given:
            return label(model.name)
        names = [name for name, each in self.given.items() if each.name == model.name]
        if _is_at_hand(model.name):
            names = [name for name in names if _is_changed(self.given[name])]
        place = next((at for at, name in enumerate(names) if self.given[name] is model), None)
        if place is None:
            return label(model.name)
        return label(model.name) + "′" * place + ", changed" * _is_at_hand(model.name)

    def describe(self, model: "Model") -> dict[str, Any]:
        """For a view that may show a model beside its original."""
        return describe(model, self.label_of(model))

    def opening(self, usual: Mapping[str, str], **given: "ModelSource | None") -> dict[str, str]:
        """For each argument, the name of the model given, or else of the usual one."""
        self.unnamed = {argument for argument, source in given.items() if source is None}
        self._by_name |= {usual[argument] for argument in self.unnamed}
        return {
            argument: usual[argument] if source is None else self.name(source)
            for argument, source in given.items()
        }

    def note_on_words(self, names: Sequence[str], texts: Sequence[str]) -> str:
        """The unknown and rare words of the texts, for those of these models that are loaded."""
        models = {model.name: model for model in list(_loaded.values())}
        models |= {model.name: model for model in self.given.values()}
        used = [models[name] for name in dict.fromkeys(names) if name in models]
        return " · ".join(note for each in used for note in notes(each, label(each.name), texts))

    def get(self, name: str, progress: Progress) -> "Model":
        whole = name.removeprefix("static:")
        if name in self.given:
            return self.given[name]
        model = self.given.get(whole) or load(whole, progress)
        return model if whole == name else model.static()

    def source_name(self, source: object) -> str:
        """A name for a data source, which may be a DataFrame or a Dataset."""
        if isinstance(source, str | os.PathLike):
            return str(os.fspath(source))
        name = f"{type(source).__name__} {len(self._sources) + 1}"
        self._sources[name] = source
        return name

    def plugin_name(self, role: str, code: Any) -> str:
        """A new name each time, so that a function that has been redefined is drawn afresh."""
        plugin, count = Plugin(role, code), 1
        name = YOURS + plugin.name
        while self._plugins.setdefault(name, plugin) is not plugin:
            name = f"{YOURS}{plugin.name} ({(count := count + 1)})"
        return name

    def plugin(self, name: str) -> Plugin:
        """Only what Python has passed to this view. A name is never looked up anywhere else."""
        if name not in self._plugins:
            raise PluginError(
                f"This view was given no function {quoted(name or 'of your own')}: "
                "pass one to it in a notebook, as a page cannot supply code."
            )
        return self._plugins[name]

    def in_memory(self, settings: Mapping[str, Any]) -> str | None:
        """A name in these settings that means nothing outside this Python process."""
        unsaved = [name for name in self.given if not (_is_at_hand(name) or last_change(name))]
        texts = [value for value in settings.values() if isinstance(value, str)]
        used = {text.removeprefix("static:") for text in texts}
        used |= {name for name in self._plugins if name in str(settings)}  # or within a pinned run
        names = (*unsaved, *self._sources, *self._plugins)
        return next((name for name in names if name in used), None)

    def source(self, name: str) -> Any:
        """What `lab.data` takes for a name in the settings."""
        visiting.check_source(name)
        return self._sources.get(name, name)

    def choices(self) -> list[tuple[str, str]]:
        given = {name: self.label_of(model) for name, model in self.given.items()}
        others = dict.fromkeys([*offered(), *map(str, saved_runs())])
        return [*given.items(), *((name, label(name)) for name in others if name not in given)]
