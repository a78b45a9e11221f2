"""ULMFiT as fastai released it: lstm_fwd.pth and itos_wt103.pkl, in a folder or an archive.

Both files are pickles, which can run code. The weights are read by torch's loader that builds only
tensors, and the vocabulary by an unpickler that builds no object of any class.
"""

import pickle
from pathlib import Path
from typing import Any, NoReturn

import torch
from torch import Tensor

from lab.data.formats import archives
from lab.errors import ModelError, quoted
from lab.model import Model, Origin
from lab.models.ulmfit import TiedDecoder, Ulmfit, UlmfitSettings
from lab.progress import Progress
from lab.text.fastai_rules import ROLES, fastai_tokenizer
from lab.weights.networks import NoInitialisation

_WEIGHTS, _VOCABULARY = "lstm_*.pth", "itos*.pkl"
_LSTM_NAMES = {
    "input_weight": "module.weight_ih_l0",
    "hidden_weight": "weight_hh_l0_raw",  # before its dropout
    "input_bias": "module.bias_ih_l0",
    "hidden_bias": "module.bias_hh_l0",
}


class _PlainValues(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")


def is_fastai_model(path: Path) -> bool:
    if path.is_dir():
        return any(path.glob(_WEIGHTS)) and not (path / "config.json").exists()
    return path.match(_WEIGHTS) or path.match("wt103*.tgz")


def read_fastai_model(path: Path, progress: Progress) -> Model:
    if archives.is_archive(path):
        path = archives.unpacked(path, progress)
    folder = path if path.is_dir() else path.parent
    weights_file = _only(folder, _WEIGHTS) if path.is_dir() else path
    if "bwd" in weights_file.name:
        raise ModelError(f"{weights_file} reads backwards: give fastai's forward model.")
    words = _read_vocabulary(_only(folder, _VOCABULARY))
    try:
        stored = torch.load(weights_file, map_location="cpu", weights_only=True)
        ulmfit, decoder = _network(stored.get("model", stored), len(words))
    except Exception as error:  # torch raises many kinds
        raise ModelError(
            f"{weights_file} is damaged, holds more than tensors, or is not the AWD-LSTM of the "
            "vocabulary beside it: use the two files of one release."
        ) from error
    return Model(ulmfit, fastai_tokenizer(words), {"lm": decoder}, Origin(str(path), ""))


def _only(folder: Path, pattern: str) -> Path:
    if len(found := list(folder.glob(pattern))) != 1:
        raise ModelError(
            f"{folder} has {len(found)} files named {pattern}: give each model a folder with "
            "its weights and its vocabulary."
        )
    return found[0]


def _read_vocabulary(file: Path) -> list[str]:
    try:
        with file.open("rb") as content:
            words = _PlainValues(content).load()
    except Exception as error:  # a damaged pickle can fail in any way
        raise ModelError(
            f"{file} is not a plain list of words ({quoted(error)}): use the released file."
        ) from error
    is_list = isinstance(words, list) and all(isinstance(word, str) for word in words)
    if not is_list or not {ROLES["unk"], ROLES["bos"]} <= set(words):
        raise ModelError(f"{file} is not a vocabulary of fastai's: use the released file.")
    # fastai fills a vocabulary up to a multiple of 8 with one word, but an id needs its own.
    first: dict[str, int] = {}
    return [
        word if first.setdefault(word, number) == number else f"{word} {number}"
        for number, word in enumerate(words)
    ]


def _network(theirs: dict[str, Any], vocabulary: int) -> tuple[Ulmfit, TiedDecoder]:
    layers = sum(name.endswith(_LSTM_NAMES["hidden_weight"]) for name in theirs)
    weights: dict[str, Tensor] = {"tokens.weight": theirs["0.encoder.weight"]}
    for depth in range(layers):
        for ours, name in _LSTM_NAMES.items():
            weights[f"lstms.{depth}.{ours}"] = theirs[f"0.rnns.{depth}.{name}"]
    settings = UlmfitSettings(
        vocabulary=vocabulary,
        width=weights["tokens.weight"].shape[1],
        hidden=weights["lstms.0.hidden_weight"].shape[1],
        layers=layers,
        decoder_bias="1.decoder.bias" in theirs,
    )
    with NoInitialisation():
        decoder = TiedDecoder(ulmfit := Ulmfit(settings))
    ulmfit.load_state_dict(weights)
    if settings.decoder_bias:
        decoder.load_state_dict({"bias": theirs["1.decoder.bias"]})
    return ulmfit, decoder
