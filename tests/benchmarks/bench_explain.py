"""`model.explain` against Captum on transformers' BERT-base, for a text of 30 words.

Both go from the text to a score for each word and the gap, by integrated gradients of the
log-odds from [MASK], in the same number of steps. Captum takes all its steps in one batch, and
the weights need no gradient on either side. The classifier's last layer is untrained, which
changes no time. `explain_readings` is our time over that of `model.read`.
"""

import statistics
import tempfile
import time

import torch
from captum.attr import LayerIntegratedGradients
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import lab
from lab.downstream.explanation import STEPS

NAMES = ["explain", "explain_readings"]
MODEL = "google-bert/bert-base-uncased"
TEXT = (
    "The film starts slowly and the plot wanders for an hour but the two leads are so warm and "
    "funny together that I left the cinema smiling like a child"
)
ROUNDS, READINGS = 5, 8


def measure(toy=False):
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    reference = AutoModelForSequenceClassification.from_pretrained(MODEL).requires_grad_(False)
    captum = LayerIntegratedGradients(
        lambda ids: reference(ids).logits.diff()[:, 0], reference.get_input_embeddings()
    )

    def explain_theirs(text):
        inputs = tokenizer(text, return_tensors="pt")
        blank = inputs.input_ids.clone()
        blank[:, 1:-1] = tokenizer.mask_token_id
        found, gap = captum.attribute(
            inputs.input_ids, blank, n_steps=STEPS, return_convergence_delta=True
        )
        words = torch.tensor(inputs.word_ids()[1:-1])
        return words.bincount(found[0, 1:-1].sum(dim=-1)), abs(float(gap))

    with tempfile.TemporaryDirectory() as folder:
        reference.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        model = lab.load(folder, device="cpu")
        explained = model.explain(TEXT)
        assert len(explained.words) == 30
        gaps = {"ours": explained.gap, "baseline": explain_theirs(TEXT)[1]}
        times = {model.explain: [], explain_theirs: [], model.read: []}
        for work in [model.explain, explain_theirs, *[model.read] * READINGS] * (
            1 if toy else ROUNDS
        ):
            start = time.perf_counter()
            work(TEXT)
            times[work].append(time.perf_counter() - start)
    mine, theirs, reading = map(statistics.median, times.values())
    readings = mine / reading
    both = {"ours": mine, "baseline": theirs, "unit": "s", "readings": readings, "gap": gaps}
    return {
        "explain": {"ratio": theirs / mine, **both},
        "explain_readings": {"ours": readings, "unit": "readings"},
    }
