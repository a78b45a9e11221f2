"""Both sides of `train_bert` and `train_gpt`, at 4 layers of 128 and at the published shapes.

They start from the same weights, read the same rows in the same order with the same dropout,
optimiser and schedule, and are scored on the same held-out batches. transformers gets its fused
optimiser and GELU, the quicker of its two forms of attention, dynamic padding, and rows that were
cut before its clock starts. At the published shapes both get bf16, if the processor has it.
"""

import json
import tempfile
from dataclasses import replace
from itertools import islice
from pathlib import Path

from tests.benchmarks import training

SMALL = {"size": "mini", "layers": 4, "width": 128, "heads": 2, "length": 128, "precision": "fp32"}
TOY = {"layers": 1, "width": 32, "heads": 2, "length": 32, "batch": 4, "steps": 3}
HELD_OUT_BATCHES = 2


def base(**more):
    shape = {"layers": 12, "width": 768, "heads": 12, "accumulate": 1}
    return SMALL | shape | {"precision": training.quickest_precision()} | more


def measure(family, pieces, scored, options, toy):
    text = "demo-corpus" if toy else training.public_text()
    pieces, options = (2000, options | TOY) if toy else (pieces, options)
    precision = options["precision"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        held_out_tokens = prepare(family, text, folder, pieces, options)
        more = {"start_from": folder / "model", "held_out_tokens": held_out_tokens}
        ours = training.alone(training.our_side, family, text, options | more)
        forms = ["sdpa"] if toy else ["sdpa", "eager"]
        tried = {
            form: training.alone(their_side, family, folder, precision, form) for form in forms
        }
    form = min(tried, key=lambda each: tried[each].seconds)
    shape = options["layers"], options["width"], options["length"]
    flops = training.transformer_flops(*shape, pieces, scored)
    found = training.compare(ours, tried[form], flops, text, precision=precision)
    return found | {"their_attention": form}


def prepare(family, text, folder, pieces, options):
    """Save the starting model, every step's rows and rate, and the held-out batches."""
    import torch

    import lab
    from lab.model import Model
    from lab.pretraining.run import Pretraining

    run = Pretraining(family, text, device="cpu", vocabulary=pieces, **options)
    tokenizer, objective, steps = run.model.tokenizer, run.objective, options["steps"]
    # A small corpus has fewer pieces. Unused ones fill the vocabulary, as they do BERT's own.
    tokenizer.backend.add_tokens([f"[unused{n}]" for n in range(pieces - len(tokenizer))])
    torch.manual_seed(0)
    backbone, heads = run.recipe.network(run.settings, pieces)
    lab.export(Model(backbone, tokenizer, heads, run.model.origin), folder / "model")

    held_out = list(islice(objective.held_out(objective.rows), HELD_OUT_BATCHES))
    work = {
        "batches": [_listed(objective.draw(step, range(objective.rows))) for step in range(steps)],
        "rates": [objective.rate(step, steps) for step in range(steps)],
        "held_out": [_listed(each) for each in held_out],
    }
    (folder / "work.json").write_text(json.dumps(work))
    return sum(each.tokens for each in held_out)


def _listed(piece):
    return {name: tensor.tolist() for name, tensor in piece.tensors.items()}


def their_learner(family, folder, attention, device="cpu"):
    """Their model, and a function that takes a step from its loss."""
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    is_bert = family == "bert"
    kind = transformers.BertForPreTraining if is_bert else transformers.GPT2LMHeadModel
    fused = {} if is_bert else {"activation_function": "gelu_pytorch_tanh"}
    model = kind.from_pretrained(folder, attn_implementation=attention, **fused).to(device).train()
    groups = [
        {"params": [each for each in model.parameters() if each.ndim > 1], "weight_decay": 0.01},
        {"params": [each for each in model.parameters() if each.ndim == 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, eps=1e-6 if is_bert else 1e-8, fused=True)

    def learn(loss, rate):
        loss.backward()
        for group in optimiser.param_groups:
            group["lr"] = rate
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()

    return model, learn


def their_side(family, folder, precision, attention):
    import torch
    import transformers
    from torch.nn.functional import cross_entropy

    torch.manual_seed(0)
    work, is_bert = json.loads((folder / "work.json").read_text()), family == "bert"
    model, learn = their_learner(family, folder / "model", attention)
    if is_bert:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder / "model")
        collate = transformers.DataCollatorForLanguageModeling(tokenizer, mlm_probability=0.15)
        rows = [_unmasked(batch, tokenizer.all_special_ids) for batch in work["batches"]]

    def take_step(step):
        if is_bert:
            inputs = collate(rows[step])
        else:
            ids, targets = (torch.tensor(each) for each in work["batches"][step].values())
            inputs = {"input_ids": ids, "labels": ids, "shift_labels": targets, "use_cache": False}
        with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
            loss = model(**inputs).loss
        learn(loss, work["rates"][step])
        return int(inputs["attention_mask"].sum()) if is_bert else ids.numel()

    side = training.timed_steps(take_step, len(work["batches"]))
    model.eval()
    words, pairs = [], []
    for listed in work["held_out"]:
        batch = {name: torch.tensor(values) for name, values in listed.items()}
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
            if is_bert:
                found = model(batch["ids"], batch["real"].long(), batch["segments"])
                scores = found.prediction_logits.flatten(0, 1)[batch["places"]]
                pair_scores = found.seq_relationship_logits
                pairs.append(cross_entropy(pair_scores, batch["labels"], reduction="none"))
            else:
                scores = model(batch["ids"]).logits.flatten(0, 1)
            words.append(cross_entropy(scores, batch["targets"].flatten(), reduction="none"))
        found = scores = None
    return replace(side, quality=sum(float(torch.cat(p).mean()) for p in (words, pairs) if p))


def _unmasked(batch, special_ids):
    """Our rows with their hidden tokens put back and no padding, for the collator."""
    ids, width = [list(row) for row in batch["ids"]], len(batch["ids"][0])
    for place, target in zip(batch["places"], batch["targets"], strict=True):
        ids[place // width][place % width] = target
    rows = zip(ids, batch["segments"], map(sum, batch["real"]), batch["labels"], strict=True)
    return [
        {
            "input_ids": row[:length],
            "token_type_ids": segments[:length],
            "special_tokens_mask": [int(each in special_ids) for each in row[:length]],
            "next_sentence_label": label,
        }
        for row, segments, length, label in rows
    ]
