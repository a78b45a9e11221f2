"""Fine-tuning BERT-tiny and BERT-base on SST-2, against transformers' Trainer.

It gets dynamic padding, batches grouped by length, and its fused attention and optimiser. For
BERT-base both sides get bf16, if the processor has it. Both clocks include tokenizing.
"""

import tempfile
import time
from dataclasses import dataclass

from tests.benchmarks.training import THREADS, Side, alone, public_text, quickest_precision
from tests.hosts import TINY

NAMES = ["finetune", "finetune_base"]
BATCH = 32


@dataclass(frozen=True)
class Work:
    model: str
    rows: int | None
    epochs: int
    rate: float
    seeds: int
    precision: str = "fp32"

    def splits(self):
        import lab

        if public_text("sst") == "demo-corpus":
            train, dev = lab.read_examples("demo-sentiment").hold_out()
        else:
            train, dev = lab.read_examples("sst2::train"), lab.read_examples("sst2::dev")
        return train.sample(min(self.rows, len(train))) if self.rows else train, dev


def accuracy(answers, rows):
    return sum(a == row.label for a, row in zip(answers, rows, strict=True)) / len(rows)


def ours(work, seed):
    import torch._dynamo  # noqa: F401 (every optimiser imports it; no side is timed importing)

    import lab

    (train, dev), parent = work.splits(), lab.load(work.model, device="cpu")
    options = {
        "epochs": work.epochs,
        "batch": BATCH,
        "rate": work.rate,
        "precision": work.precision,
    }
    finetune, start = lab.finetune, time.perf_counter()
    model = finetune(parent, train, device="cpu", quiet=True, hold_out=0, seed=seed, **options)
    seconds = time.perf_counter() - start
    return Side(work.epochs * len(train), seconds, accuracy(model.predict(dev), dev))


def baseline(work, seed):
    import transformers as hf

    hf.set_seed(seed)
    train, dev = work.splits()
    tokenizer = hf.BertTokenizerFast.from_pretrained(work.model)
    model = hf.BertForSequenceClassification.from_pretrained(
        work.model, num_labels=len(train.labels)
    )
    trainer_class, collator = hf.Trainer, hf.DataCollatorWithPadding(tokenizer)

    def encoded(rows):
        ids = tokenizer([row.text for row in rows])["input_ids"]
        labels = [train.labels.index(row.label) for row in rows]
        return [{"input_ids": a, "labels": b} for a, b in zip(ids, labels, strict=True)]

    with tempfile.TemporaryDirectory() as folder:
        arguments = hf.TrainingArguments(
            folder,
            num_train_epochs=work.epochs,
            per_device_train_batch_size=BATCH,
            learning_rate=work.rate,
            warmup_steps=round(0.1 * work.epochs * len(train) / BATCH),
            weight_decay=0.01,
            adam_beta2=0.99,
            optim="adamw_torch_fused",
            train_sampling_strategy="group_by_length",
            bf16=work.precision == "bf16",
            save_strategy="no",
            logging_strategy="no",
            report_to=[],
            disable_tqdm=True,
            use_cpu=True,
            seed=seed,
        )
        start = time.perf_counter()
        trainer = trainer_class(model, arguments, collator, train_dataset=encoded(train))
        trainer.train()
        seconds = time.perf_counter() - start
        arguments.train_sampling_strategy = "sequential"  # or the answers come back regrouped
        best = trainer.predict(encoded(dev)).predictions.argmax(axis=1)
    return Side(work.epochs * len(train), seconds, accuracy([train.labels[n] for n in best], dev))


def race(work):
    runs = [[alone(side, work, seed) for side in (ours, baseline)] for seed in range(work.seeds)]
    speeds, scores = [], {}
    for name, own in zip(("ours", "baseline"), zip(*runs, strict=True), strict=True):
        speeds.append(sum(run.tokens for run in own) / sum(run.seconds for run in own))
        scores[name] = round(sum(run.quality for run in own) / work.seeds, 4)
    found = {"ratio": speeds[0] / speeds[1], "ours": speeds[0], "baseline": speeds[1]}
    found |= {"unit": "texts/s", "accuracy": scores, "threads": THREADS}
    return found | {"precision": work.precision}


def measure(toy=False):
    base = Work("google-bert/bert-base-uncased", 1280, 1, 5e-5, 2, quickest_precision())
    if toy:
        return dict.fromkeys(NAMES, race(Work(TINY, 64, 1, 3e-4, 1, base.precision)))
    return dict(zip(NAMES, map(race, (Work(TINY, None, 2, 3e-4, 3), base)), strict=True))
