"""Any data set on the Hugging Face hub, by its id. Only data files are fetched, never code."""

import json
import re
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from lab.data import limits
from lab.data.choices import Choices, choose_split, split_in_name
from lab.data.fetching import downloads
from lab.data.formats import readers
from lab.data.notices import listed
from lab.downloads import MOST_BYTES, SILENCE_SECONDS, hub_address, promptly
from lab.errors import DataError, quoted
from lab.progress import Progress
from lab.storage import cache_folder, fingerprint, written_aside
from lab.visitors import check_may_download

# The hub converts every public data set to config/split/0000.parquet on this branch.
_CONVERTED = "refs/convert/parquet"
_FORMAT = 1


def is_id(name: str) -> bool:
    """Whether `name` is more likely "owner/name" than a mistyped path."""
    return (
        re.fullmatch(r"[A-Za-z0-9][\w-]*/\w[\w.-]{0,95}", name) is not None
        and not re.search(r"\.(txt|md|gz|bz2|xz|tar|tgz)$", name)
        and readers.is_plain(Path(name))
        and not Path(name).parent.exists()
    )


def file_url(repository: str, path: str, revision: str = "main") -> str:
    host = hub_address()
    return f"{host}/datasets/{repository}/resolve/{quote(revision, safe='')}/{quote(path)}"


def fetch(
    repository: str, choices: Choices, progress: Progress
) -> tuple[list[Path], str, list[str]]:
    """The files of the chosen split, that split, and all the splits."""
    revision, sizes = _listing(repository, progress)
    configs: dict[str, dict[str, list[str]]] = {}
    for path in sorted(sizes):
        parts = PurePosixPath(path).parts
        if revision == _CONVERTED:
            config, split = parts[0], parts[-2]
        else:
            folders = [part for part in parts[:-1] if not split_in_name(part)]
            config = "/".join(folders) or "default"
            split = next(filter(None, map(split_in_name, reversed(parts))), "train")
        configs.setdefault(config, {}).setdefault(split, []).append(path)
    config = choices.config or (next(iter(configs)) if len(configs) == 1 else "default")
    if config not in configs:
        raise DataError(
            f"{quoted(repository)} has the parts {listed(configs, 40)}; "
            "add ::config=NAME to the source."
        )
    splits = list(configs[config])
    split = choose_split(repository, choices.split, splits)
    paths = configs[config][split]
    limits.check_size(repository, sum(sizes[path] for path in paths), MOST_BYTES)
    urls = [file_url(repository, path, revision) for path in paths]
    return [downloads.download(url, repository, progress) for url in urls], split, splits


def _listing(repository: str, progress: Progress) -> tuple[str, dict[str, int]]:
    """A revision and the sizes of its data files. It is asked for once, and then kept."""
    kept = cache_folder("downloads") / f"{fingerprint(_FORMAT, file_url(repository, ''))}.json"
    try:
        revision, sizes = json.loads(kept.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        revision, sizes = _ask_for_listing(repository, progress)
        with written_aside(kept) as draft:
            draft.write_text(json.dumps([revision, sizes]), encoding="utf-8")
    return revision, sizes


def _ask_for_listing(repository: str, progress: Progress) -> tuple[str, dict[str, int]]:
    from httpx2 import HTTPError
    from huggingface_hub import HfApi, errors

    check_may_download(repository)
    api = HfApi(endpoint=hub_address())
    ask = partial(api.dataset_info, repository, files_metadata=True, timeout=SILENCE_SECONDS)
    doing = f"Looking up {repository}"
    for revision in (_CONVERTED, "main"):
        try:
            info = promptly(partial(ask, revision=revision), partial(progress, doing, None))
        except errors.RevisionNotFoundError:
            continue
        except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
            raise DataError(
                f"{quoted(repository)} is neither a file nor a data set that the hub lets you "
                "read; check the name, or log in with `hf auth login`."
            ) from error
        except (HTTPError, OSError, ValueError) as error:
            raise downloads.Unreachable(
                f"{quoted(repository)} is not a file here, and the hub could not be asked for it"
            ) from error
        sizes = {
            file.rfilename: file.size or 0
            for file in info.siblings or []
            if _is_data(file.rfilename, revision)
        }
        if sizes:
            return revision, sizes
    raise DataError(
        f"{quoted(repository)} has no Parquet, CSV, JSON or text files; "
        "load it with the datasets library and pass that object."
    )


def _is_data(path: str, revision: str) -> bool:
    if revision == _CONVERTED:
        return path.endswith(".parquet") and path.count("/") >= 2
    is_about = re.search(r"(^|/)(\.|dataset_|state\.json|readme|licen|requirements)", path.lower())
    return not is_about and bool(re.search(r"\.(parquet|[ct]sv|jsonl?|txt)(\.gz)?$", path))
