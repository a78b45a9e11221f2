"""Released files that are slow or risky to read are read once, and kept as safetensors."""

import json
import shutil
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


def _entry(path: Path) -> tuple[Path, Origin]:
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    origin = Origin(str(path.resolve()), version_of(files))
    return cache_folder("converted") / fingerprint(_FORMAT, origin.source, origin.version), origin


def load_fastai_model(path: Path, progress: Progress) -> Model:
    folder, origin = _entry(path)
    if not is_whole(folder):
        shutil.rmtree(folder, ignore_errors=True)
        model = read_fastai_model(path, progress)
        with written_aside(folder) as draft:
            draft.mkdir()
            runs.write_run(draft, model, {"family": "ulmfit"})
            seal(draft)
    model = runs.load_run(folder)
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
    return Model(Static(table), WordTokenizer(words), {}, _entry(file)[1])


def load_released_vectors(file: Path, progress: Progress) -> Model:
    folder, origin = _entry(file)
    if not is_whole(folder):
        shutil.rmtree(folder, ignore_errors=True)
        model = load_vectors(file, progress)
        assert isinstance(model.tokenizer, WordTokenizer)
        with written_aside(folder) as draft:
            draft.mkdir()
            save_file({"table": model.backbone.embedding_table().detach()}, draft / runs.WEIGHTS)
            (draft / "words.json").write_text(json.dumps(model.tokenizer.words[:-1]))
            seal(draft)
    words = json.loads((folder / "words.json").read_bytes())
    return Model(
        Static(load_file(folder / runs.WEIGHTS)["table"]), WordTokenizer(words), {}, origin
    )
