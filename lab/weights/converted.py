"""Released files that are slow or risky to read are read once, and kept as safetensors."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from lab.data.formats.vectors import is_vector_file, read_vectors
from lab.errors import ModelError
from lab.model import Model, Origin
from lab.models.static import Static
from lab.progress import Progress
from lab.storage import cache_folder, fingerprint, is_whole, seal, written_aside
from lab.text.tokenizer import WordTokenizer
from lab.weights import runs
from lab.weights.fastai_files import read_fastai_model

_FORMAT = 1  # part of each entry's name


def version_of(files: list[Path]) -> str:
    return fingerprint([(file.name, file.stat().st_size, file.stat().st_mtime) for file in files])


def _origin(path: Path) -> Origin:
    return Origin(
        str(path.resolve()), version_of(sorted(path.iterdir()) if path.is_dir() else [path])
    )


def _converted(origin: Origin, write: Callable[[Path], None]) -> Path:
    """The cache folder for these files. Unless it is there and whole, `write` fills it first."""
    folder = cache_folder("converted") / fingerprint(_FORMAT, origin.source, origin.version)
    if not is_whole(folder):
        shutil.rmtree(folder, ignore_errors=True)
        with written_aside(folder) as draft:
            draft.mkdir()
            write(draft)
            seal(draft)
    return folder


def load_fastai_model(path: Path, progress: Progress) -> Model:
    def write(folder: Path) -> None:
        runs.write_run(folder, read_fastai_model(path, progress), {"family": "ulmfit"})

    origin = _origin(path)
    model = runs.load_run(_converted(origin, write))
    model.origin = origin
    return model


def load_vectors(file: Path, progress: Progress) -> Model:
    if not is_vector_file(file):
        raise ModelError(
            f"{file} does not hold word vectors: give a word2vec, GloVe or fastText .vec file, "
            "or a model's whole folder."
        )
    words, vectors = read_vectors(file, progress=progress)
    table = torch.cat([torch.from_numpy(vectors), torch.zeros(1, vectors.shape[1])])  # "<unk>"
    return Model(Static(table), WordTokenizer(words), {}, _origin(file))


def load_released_vectors(file: Path, progress: Progress) -> Model:
    def write(folder: Path) -> None:
        model = load_vectors(file, progress)
        assert isinstance(model.tokenizer, WordTokenizer)
        save_file({"table": model.backbone.embedding_table().detach()}, folder / runs.WEIGHTS)
        (folder / "words.json").write_text(json.dumps(model.tokenizer.words[:-1]))

    origin = _origin(file)
    folder = _converted(origin, write)
    table = load_file(folder / runs.WEIGHTS)["table"]
    words = json.loads((folder / "words.json").read_bytes())
    return Model(Static(table), WordTokenizer(words), {}, origin)
