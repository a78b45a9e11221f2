"""`model.read` against transformers' eager BERT-base, from text to all states and attention."""

import statistics
import time

import torch
from transformers import AutoModel, AutoTokenizer

import lab

NAMES = ["read_12", "read_128"]
MODEL = "google-bert/bert-base-uncased"
ROUNDS = 40


def measure(toy=False):
    model = lab.load(MODEL, device="cpu")
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    reference = AutoModel.from_pretrained(MODEL, attn_implementation="eager")

    @torch.inference_mode()
    def read_theirs(text):
        inputs = tokenizer(text, return_tensors="pt")
        found = reference(**inputs, output_hidden_states=True, output_attentions=True)
        return torch.cat(found.hidden_states).numpy(), torch.cat(found.attentions).numpy()

    results = {}
    for length in (12, 128):
        text = " ".join((["the", "children", "play", "by", "the", "river"] * 30)[: length - 2])
        assert len(model.read(text).tokens) == length
        times = {model.read: [], read_theirs: []}
        for _ in range(4 if toy else ROUNDS):
            for read, taken in times.items():
                start = time.perf_counter()
                read(text)
                taken.append(1000 * (time.perf_counter() - start))
        mine, theirs = (statistics.median(taken[3:]) for taken in times.values())
        result = {"ratio": theirs / mine, "ours": mine, "baseline": theirs, "unit": "ms"}
        results[f"read_{length}"] = result
    return results
