"""Labelled data for the views that train on it."""

from dataclasses import dataclass, replace
from typing import Any

from lab.data.fetching.catalogue import data_sets
from lab.data.rows import Examples
from lab.finetuning.trial import divided
from lab.progress import Progress
from widgets.frame.latest import Latest
from widgets.frame.registry import Registry, version_of


@dataclass(frozen=True)
class Labelled:
    pool: Examples
    held: Examples
    credit: str

    @property
    def key(self) -> tuple[str, str]:
        return self.pool.fingerprint, self.held.fingerprint

    def described(self) -> dict[str, Any]:
        sizes = {"rows": len(self.pool), "held": len(self.held)}
        return {"kind": self.pool.task, "credit": self.credit, **sizes}


def labelled(registry: Registry, kept: Latest, source: str, progress: Progress) -> Labelled:
    def read() -> Labelled:
        progress("Reading the data", None)
        return credited(source, *divided(registry.source(source), progress))

    return kept("data", version_of(source), read)


def credited(source: str, pool: Examples, held: Examples) -> Labelled:
    entry = data_sets().get(source.partition("::")[0])
    if entry and entry.builtin:  # its one notice says whose it is
        return Labelled(replace(pool, notices=()), replace(held, notices=()), pool.notices[0])
    return Labelled(pool, held, f"{entry.name}: {entry.credit}" if entry else "")
