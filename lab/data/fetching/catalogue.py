"""The data sets that have names, as declared in catalogue.toml, and where their files are."""

import os
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from lab.data import names
from lab.data.fetching import downloads, hub
from lab.data.formats import archives
from lab.downloads import cached_path
from lab.errors import DataError, quoted
from lab.progress import Progress, silent

CORPUS_TASKS = ("corpus", "senses")

_USUAL_METRICS = {
    "regression": "Pearson and Spearman",
    "questions": "exact match and F1",
    "generation": "exact match",
    "roles": "F1",
    "coreference": "F1",
    "corpus": "perplexity",
}
_BUILT_IN = {
    "credit": "model-written and model-labelled, for demonstration",
    "licence": "part of Transfer Lab",
}


@dataclass(frozen=True)
class DataSet:
    name: str
    about: str
    task: str
    metric: str
    credit: str
    folder: str  # its folder or archive in TRANSFER_LAB_DATA
    licence: str = "none stated"
    aliases: list[str] = field(default_factory=list)
    builtin: str | None = None  # a file in builtin/
    url: str | None = None  # an archive of `files`, or the folder that they are in
    hub: str | None = None  # owner/name/folder of its Parquet files
    shards: dict[str, int] = field(default_factory=dict)  # Parquet files of a split, if not one
    instead: str | None = None  # what to download where this one has no publisher's copy
    files: dict[str, str] = field(default_factory=dict)  # a pattern for each split
    rows: dict[str, int] = field(default_factory=dict)  # as published; other counts are renamed
    reader: str | None = None  # for a layout of its own; see published.py in labelled and corpora
    choices: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)  # names for numbered classes

    @property
    def splits(self) -> list[str]:
        return list(self.files or self.rows or ["all"])

    def hub_files(self, split: str) -> list[str]:
        if not self.hub:
            return []
        stem = f"{self.hub.split('/', 2)[2]}/{split.replace('dev', 'validation')}"
        count = self.shards.get(split, 1)
        return [f"{stem}-{shard:05}-of-{count:05}.parquet" for shard in range(count)]

    def urls(self, split: str) -> list[str]:
        if self.hub:
            repository = "/".join(self.hub.split("/")[:2])
            return [hub.file_url(repository, path) for path in self.hub_files(split)]
        if self.url and self.url.endswith("/"):
            return [self.url + self.files[split]]
        return [self.url] if self.url else []

    def files_under(self, folder: Path, split: str) -> list[Path]:
        """The files of a split in a copy that is laid out as the publisher's or as the hub's."""
        own = sorted(folder.glob(self.files[split])) if self.files else []
        from_hub = [folder / path for path in self.hub_files(split)]
        return own or (from_hub if all(path.is_file() for path in from_hub) else [])


@cache
def data_sets() -> dict[str, DataSet]:
    declared = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    sets = {}
    for name, given in declared.items():
        usual = {"folder": name, "metric": _USUAL_METRICS.get(given["task"], "accuracy")}
        sets[name] = DataSet(name, **usual | (_BUILT_IN if "builtin" in given else {}) | given)
    return sets


def lookup(name: str) -> DataSet | None:
    """The set of this name. Case and hyphens do not count, so "SST-2" is "sst2"."""
    for entry in data_sets().values():
        if "/" not in name and names.key(name) in map(names.key, [entry.name, *entry.aliases]):
            return entry
    return None


def listing() -> list[dict[str, Any]]:
    """A JSON-ready row for each named set. `available` means that it needs no network."""
    described = ("name", "about", "task", "metric", "credit", "licence", "splits")
    return [
        {key: getattr(entry, key) for key in described}
        | {
            "source": entry.hub or entry.url,
            "builtin": entry.builtin is not None,
            "corpus": entry.task in CORPUS_TASKS,
            "available": is_available(entry),
        }
        for entry in data_sets().values()
    ]


def is_available(entry: DataSet) -> bool:
    urls = entry.urls(entry.splits[0])
    is_cached = bool(urls) and all(cached_path(url).is_file() for url in urls)
    return bool(entry.builtin or is_cached or local_copy(entry.folder))


def local_copy(name: str) -> Path | None:
    """The folder, file or archive of this name in TRANSFER_LAB_DATA."""
    for root in filter(None, os.environ.get("TRANSFER_LAB_DATA", "").split(os.pathsep)):
        for ending in ("", *archives.ENDINGS):
            if os.path.exists(path := Path(root).expanduser() / (name + ending)):  # noqa: PTH110
                return path  # Path.exists would raise for a name that is too long
    return None


def local_folder(name: str, progress: Progress = silent) -> Path | None:
    """The folder of this name in TRANSFER_LAB_DATA, unpacked if it is an archive."""
    path = local_copy(name)
    return archives.unpacked(path, progress) if path and archives.is_archive(path) else path


def fetch(entry: DataSet, split: str, progress: Progress = silent) -> list[Path]:
    """The files of a split: from TRANSFER_LAB_DATA, or else the cache, or else the publisher."""
    if entry.builtin:
        return [Path(__file__).parents[1] / "builtin" / entry.builtin]
    folder = local_folder(entry.folder, progress)
    if folder and (paths := entry.files_under(folder, split)):
        return paths
    if not (urls := entry.urls(split)):
        raise DataError(
            f"{quoted(entry.name)} is only read from the folder TRANSFER_LAB_DATA, which lacks "
            f"its {split} split; use {entry.instead}, which can be downloaded."
        )
    paths = [downloads.download(url, entry.name, progress) for url in urls]
    if archives.is_archive(paths[0]):
        paths = entry.files_under(archives.unpacked(paths[0], progress), split)
    if not paths:
        raise DataError(
            f"The download of {quoted(entry.name)} lacks {entry.files[split]}; "
            "put a copy of the set in the folder TRANSFER_LAB_DATA."
        )
    return paths
