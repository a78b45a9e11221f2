"""The models that their authors released outside the hub, and where their files are kept."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lab import downloads
from lab.errors import ModelError
from lab.progress import Progress
from lab.storage import cache_folder
from lab.weights.hub import cached_folder, hub_folder


@dataclass(frozen=True)
class Release:
    family: str
    addresses: tuple[str, ...]  # the weights come last
    size: int | None = None  # of the weights, in bytes, where the publisher states it
    md5: str | None = None
    hashed_bytes: int = -1  # how much of the file's start the MD5 covers; -1 is all

    def is_intact(self, file: Path) -> bool:
        if self.md5 is None:
            return True
        with file.open("rb") as content:
            found = hashlib.md5(content.read(self.hashed_bytes), usedforsecurity=False)
        return (file.stat().st_size, found.hexdigest()) == (self.size, self.md5)


def _elmo(shape: str) -> Release:
    stem = f"https://s3-us-west-2.amazonaws.com/allennlp/models/elmo/{shape}/elmo_{shape}"
    return Release("elmo", (f"{stem}_options.json", f"{stem}_weights.hdf5"))


RELEASES: Mapping[str, Release] = {
    "elmo": _elmo("2x4096_512_2048cnn_2xhighway"),
    "elmo-small": _elmo("2x1024_128_2048cnn_1xhighway"),
    "ulmfit": Release(
        "ulmfit",
        ("https://s3.amazonaws.com/fast-ai-modelzoo/wt103-fwd.tgz",),
        size=105_067_061,
        md5="7d1114cd9684bf9d1ca3c9f6a54da6f9",
        hashed_bytes=2**20,
    ),
    "glove": Release(
        "glove",
        (
            "https://github.com/piskvorky/gensim-data/releases/download/"
            "glove-wiki-gigaword-100/glove-wiki-gigaword-100.gz",
        ),
        size=134_300_434,
        md5="40ec481866001177b8cd4cb0df92924f",
    ),
}


def _files(name: str) -> dict[str, Path]:
    """By address. They keep their published names, so that people can put them there too."""
    folder = cache_folder("models") / name
    return {address: folder / address.rpartition("/")[2] for address in RELEASES[name].addresses}


def is_downloaded(name: str) -> bool:
    """Of a release or a hub model."""
    if name in RELEASES:
        return all(file.is_file() for file in _files(name).values())
    return cached_folder(name) is not None


def download(name: str, progress: Progress) -> Path:
    """A release's file of weights or a hub model's folder, fetched unless it is here already."""
    if name not in RELEASES:
        return hub_folder(name, progress)
    release, files = RELEASES[name], _files(name)
    for address, file in files.items():
        try:
            downloads.download(address, file, name, progress, is_intact=release.is_intact)
        except downloads.DownloadError as error:
            raise ModelError(
                f"{name} is not on this computer and could not be downloaded ({error}): try "
                f"again, or fetch {' and '.join(files)} yourself, into {file.parent}."
            ) from error
    return file
