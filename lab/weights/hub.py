"""From a Hugging Face id to a folder. The cache comes first, so no network is needed twice."""

import hashlib
import json
import re
from functools import partial
from pathlib import Path
from typing import Any

from lab import downloads
from lab.errors import ModelError, quoted
from lab.progress import Progress
from lab.storage import written_aside
from lab.visitors import check_may_download

WEIGHTS = "model.safetensors"
WEIGHTS_INDEX = "model.safetensors.index.json"
_VOCABULARIES = ["tokenizer.json", "vocab.txt", "vocab.json", "tokenizer.model", "spiece.model"]
_EXTRAS = ["tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "merges.txt"]
_HUB_ID = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)

# The hub redirects these old names. Spelling them out lets both forms share one download.
_FULL_NAMES = {
    "bert-base-uncased": "google-bert/bert-base-uncased",
    "bert-base-cased": "google-bert/bert-base-cased",
    "bert-base-multilingual-cased": "google-bert/bert-base-multilingual-cased",
    "bert-large-uncased": "google-bert/bert-large-uncased",
    "bert-tiny": "google/bert_uncased_L-2_H-128_A-2",
    "distilbert-base-uncased": "distilbert/distilbert-base-uncased",
    "distilgpt2": "distilbert/distilgpt2",
    "gpt2": "openai-community/gpt2",
    "openai-gpt": "openai-community/openai-gpt",
    "roberta-base": "FacebookAI/roberta-base",
}


def full_name(name: str) -> str:
    return _FULL_NAMES.get(name.lower(), name)


def weight_files(folder: Path) -> list[Path]:
    """The one file, or all the shards, that should hold the weights."""
    if (folder / WEIGHTS).is_file() or not (folder / WEIGHTS_INDEX).is_file():
        return [folder / WEIGHTS]
    try:
        shards = json.loads((folder / WEIGHTS_INDEX).read_bytes())["weight_map"].values()
        return [folder / Path(name).name for name in sorted(set(shards))]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ModelError(f"{folder / WEIGHTS_INDEX} is damaged: save the model again.") from None


def cached_folder(name: str) -> Path | None:
    """The model's folder in the hub cache, if all that it needs is there."""
    if not _HUB_ID.fullmatch(name):
        return None
    entry = _cache_entry(full_name(name))
    try:
        folder = entry / "snapshots" / (entry / "refs" / "main").read_text(encoding="utf-8").strip()
    except (OSError, ValueError):
        return None
    if not (folder / "config.json").is_file():
        return None
    has_vocabulary = any((folder / name).is_file() for name in _VOCABULARIES)
    has_weights = all(file.is_file() for file in weight_files(folder))
    return folder if has_vocabulary and has_weights else None


def hub_folder(name: str, progress: Progress) -> Path:
    if not _HUB_ID.fullmatch(name) or ".." in name or "--" in name:
        raise _unknown(name)
    return cached_folder(name) or _download(full_name(name), progress)


def _cache_entry(name: str) -> Path:
    """This follows the cache's documented layout, so transformers finds the same files."""
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"


def _download(name: str, progress: Progress) -> Path:
    check_may_download(name)
    commit, checksums = _published(name, progress)
    if "config.json" not in checksums:
        raise ModelError(f"{quoted(name)} has no config.json: choose a transformers model.")
    if not {WEIGHTS, WEIGHTS_INDEX} & checksums.keys():
        raise ModelError(
            f"{quoted(name)} has no safetensors weights, and pickled ones can run code: "
            "choose a model that has them."
        )
    entry = _cache_entry(name)
    folder = entry / "snapshots" / commit

    def fetch(file: str, progress: Progress) -> None:
        url = f"{downloads.hub_address()}/{name}/resolve/{commit}/{file}"
        check = partial(_has_checksum, checksums.get(file))
        try:
            downloads.download(
                url, folder / file, name, progress, aside=entry / ".partial", is_intact=check
            )
        except downloads.DownloadError as error:
            raise _gated(name) if error.status in (401, 403) else _failed(name, error) from error

    for file in ["config.json", *_VOCABULARIES, *_EXTRAS, WEIGHTS_INDEX]:
        if file in checksums and not (file == WEIGHTS_INDEX and WEIGHTS in checksums):
            fetch(file, lambda *_: progress(f"Downloading {name}", None))  # too small for a bar
    for path in weight_files(folder):
        fetch(path.name, progress)
    with written_aside(entry / "refs" / "main") as draft:
        draft.write_text(commit, encoding="utf-8")
    return folder


def _has_checksum(sha256: str | None, file: Path) -> bool:
    with file.open("rb") as content:
        return sha256 is None or hashlib.file_digest(content, "sha256").hexdigest() == sha256


def _published(name: str, progress: Progress) -> tuple[str, dict[str, str | None]]:
    """The latest commit, and its files. The large ones have a SHA-256."""
    from huggingface_hub import HfApi
    from huggingface_hub.errors import GatedRepoError, HFValidationError

    if downloads.is_offline():
        raise _failed(name, "offline mode is on")
    api = HfApi(endpoint=downloads.hub_address())
    ask = partial(api.model_info, name, files_metadata=True, timeout=downloads.ANSWER_SECONDS)
    progress(doing := f"Looking for {name}", None)
    try:
        info: Any = downloads.promptly(ask, partial(progress, doing, None))
    except GatedRepoError as error:
        raise _gated(name) from error
    except Exception as error:  # such as a login page in place of JSON
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404) or isinstance(error, HFValidationError):
            raise _unknown(name) from error
        raise _failed(name, f"error {status}" if status else "no connection") from error
    if not re.fullmatch(r"[0-9a-f]{40,64}", info.sha or ""):  # it becomes a folder's name
        raise _failed(name, "it names no commit")
    return info.sha, {each.rfilename: each.lfs and each.lfs.sha256 for each in info.siblings or ()}


def _failed(name: str, cause: object) -> ModelError:
    return ModelError(
        f"{quoted(name)} is not on this computer and could not be downloaded from "
        f"{downloads.hub_address()}/{name} ({cause}): check the name or path, try again with a "
        "network, or give a folder that holds its files."
    )


def _gated(name: str) -> ModelError:
    return ModelError(
        f"{downloads.hub_address()}/{name} refuses the download: if the model is gated, accept "
        "its terms there and run `hf auth login`; or give a folder that holds its files."
    )


def _unknown(name: str) -> ModelError:
    return ModelError(
        f"There is no model called {quoted(name)}: give a Hugging Face id such as "
        "google-bert/bert-base-uncased, or the path of a model's folder or a file of vectors."
    )
