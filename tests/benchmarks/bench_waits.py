"""Two waits that have no peer, as multiples of the reading time.

A model's reading time is what transformers' form of it needs to read the built-in sentences once,
with all its hidden states, in batches of 32 of similar length. Every fourth batch is timed. No
change to the lab moves this yardstick.

`first_use`: from choosing BERT-base in Polysemy, with empty caches, until the picture has its map,
its nearest sentences and nearest words, in Python alone and after its imports. "whole" is the wait
until the index of words is complete.
`prepare`: `transfer-lab prepare` with empty caches, numba's included, but with the models already
downloaded. Its yardstick is the sum of BERT-base's and GPT-2's reading times.
"""

import json
import os
import subprocess
import sys
import tempfile
import time

from lab.data.gallery import built_in_sentences
from lab.progress import silent
from lab.weights.released import download
from tests import hosts
from widgets.frame.registry import BERT, GPT_2, OPENED_ON

NAMES = ["first_use", "prepare"]
BATCH, EVERY = 32, 4

_FIRST_USE = """
import json, sys, time
from lab.progress import silent
from widgets.frame.registry import Registry
from widgets.polysemy.picture import Painter
from widgets.polysemy.settings import PolysemySettings

start = time.perf_counter()
pictures = Painter(Registry()).pictures(PolysemySettings(model=sys.argv[1]), silent)
print(json.dumps([time.perf_counter() - start for each in pictures if each["models"][0]["words"]]))
"""


def reading_seconds(name):
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    texts = sorted(built_in_sentences(), key=lambda text: len(tokenizer.tokenize(text)))
    batches = [
        tokenizer(texts[start : start + BATCH], padding=True, return_tensors="pt")
        for start in range(0, len(texts), BATCH)
    ]
    timed = batches[EVERY // 2 :: EVERY]
    with torch.inference_mode():
        model(**batches[0])  # the weights are read from the disk
        start = time.perf_counter()
        for batch in timed:
            model(**batch, output_hidden_states=True)
    tokens = [sum(batch.input_ids.numel() for batch in some) for some in (batches, timed)]
    return (time.perf_counter() - start) * tokens[0] / tokens[1]


def with_empty_caches(*arguments):
    """The seconds that Python takes with these arguments, and what it prints."""
    with tempfile.TemporaryDirectory() as home:
        env = {"TRANSFER_LAB_HOME": home, "NUMBA_CACHE_DIR": f"{home}/numba", "HF_HUB_OFFLINE": "1"}
        start = time.perf_counter()
        said = subprocess.check_output(
            [sys.executable, *arguments], cwd=hosts.ROOT, env=os.environ | env
        )
        return time.perf_counter() - start, said


def measure(toy=False):
    indexed = [hosts.TINY] if toy else [BERT, GPT_2]
    for name in indexed if toy else OPENED_ON:
        download(name, silent)
    readings = [reading_seconds(name) for name in indexed]
    waits = json.loads(with_empty_caches("-c", _FIRST_USE, indexed[0])[1])
    preparing, _ = with_empty_caches("-m", "apps", "prepare", *["word2vec-mini"] * toy)

    def result(seconds, reading):
        return {"ours": seconds / reading, "unit": "readings", "seconds": seconds}

    return {
        "first_use": result(waits[0], readings[0]) | {"whole": waits[-1] / readings[0]},
        "prepare": result(preparing, sum(readings)),
    }
