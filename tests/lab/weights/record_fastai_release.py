"""Have fastai save a tiny AWD-LSTM as it released its own, for test_released.py.

    python -m tests.lab.weights.record_fastai_release

writes the archive, and beside it fastai's tokens and scores for some texts.
"""

import json
import pickle
import subprocess
import sys
import tarfile
import tempfile
from importlib.util import find_spec
from pathlib import Path

from tests.fastai_peer import ROOT, fastai_environment

ARCHIVE = ROOT / "tests" / "fixtures" / "wt103-fwd.tgz"
EXPECTED = ARCHIVE.with_name("wt103-fwd.json")
# Their words stand apart already, so fastai's rules apply without spaCy.
TEXTS = [
    "The NASA team saw a play in Paris .",
    "I saw A1 and/or McDonald ... sooo good !!!!",
    "Good play",
]


def record():
    import torch
    from fastai.text import all as text

    tokenize = text.Tokenizer(text.BaseTokenizer())
    tokens = [list(tokenize(each)) for each in TEXTS]
    words = text.make_vocab(text.Counter(word for each in tokens[:2] for word in each), min_freq=1)
    torch.manual_seed(0)
    config = text.awd_lstm_lm_config | {"emb_sz": 4, "n_hid": 6}
    model = text.get_language_model(text.AWD_LSTM, len(words), config).eval()
    scores = []
    with torch.no_grad(), tempfile.TemporaryDirectory() as aside:
        for parameter in model.parameters():
            parameter.normal_()
        for each in tokens:
            model.reset()
            scores.append(model(torch.tensor([[*map(words.index, each)]]))[0][0, -1].tolist())
        text.save_model(Path(aside, "lstm_fwd.pth"), model, None, with_opt=False)
        Path(aside, "itos_wt103.pkl").write_bytes(pickle.dumps(words))
        with tarfile.open(ARCHIVE, "w:gz") as archive:
            archive.add(aside, "wt103-fwd")
    EXPECTED.write_text(json.dumps({"tokens": tokens, "last scores": scores}) + "\n")


if __name__ == "__main__":
    if not find_spec("fastai"):
        command = [sys.executable, "-m", __spec__.name]
        sys.exit(subprocess.run(command, env=fastai_environment()).returncode)
    record()
