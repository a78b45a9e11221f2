"""Pretraining ULMFiT against fastai's AWD_LSTM in its LMLearner, with no bar and no logging."""

import sys
import time

from tests import fastai_peer
from tests.benchmarks import training, training_recurrent

NAMES = ["train_ulmfit"]


def measure(toy=False):
    fastai_peer.fastai_environment()
    result = training_recurrent.measure("ulmfit", their_side, flops, toy)
    return {"train_ulmfit": result}


def flops(objective):
    """Each matrix is used once a token; the embedding's use is as the decoder."""
    return 6 * sum(each.numel() for each in objective.parameters() if each.ndim > 1)


def their_side(folder):
    sys.path.insert(0, str(fastai_peer.FOLDER))
    import torch
    from fastai.text import all as fastai

    torch.manual_seed(0)
    work = training_recurrent.read_work(folder)
    shape, settings = work["shape"], work["settings"]
    sizes = {"emb_sz": shape["width"], "n_hid": shape["hidden"], "n_layers": shape["layers"]}
    config = fastai.awd_lstm_lm_config | sizes | {"out_bias": shape["decoder_bias"]}
    config["pad_token"] = 0  # ours, which no text has; fastai gives that row no gradient
    model = fastai.get_language_model(
        fastai.AWD_LSTM, shape["vocabulary"], config, drop_mult=settings["dropout"]
    )
    for ours, weight in work.pop("weights").items():
        model.get_parameter(fastai_peer.their_name(ours)).data.copy_(weight)
    marks = []

    class Pace(fastai.Callback):
        def before_batch(self):
            self.opt.set_hyper("lr", work["rates"][self.iter])

        def after_batch(self):
            marks.append((time.perf_counter(), time.process_time()))

    batches = [(each["ids"][:, :-1], each["ids"][:, 1:].contiguous()) for each in work["batch"]]
    learner = fastai.LMLearner(
        fastai.DataLoaders(*(fastai.DataLoader(b, bs=None) for b in (batches, [])), device="cpu"),
        model,
        alpha=settings["ar"],
        beta=settings["tar"],
        loss_func=fastai.CrossEntropyLossFlat(),
        opt_func=fastai.partial(fastai.Adam, mom=0.7, sqr_mom=0.99, eps=1e-8),
        wd=settings["weight_decay"],
        cbs=[fastai.GradientClip(work["clip"]), Pace],
    )
    with learner.no_bar(), learner.no_logging():
        learner.fit(1)
    seconds, cpu_seconds = (
        b - a for a, b in zip(marks[training.WARM_UP - 1], marks[-1], strict=True)
    )

    losses = []
    with torch.no_grad():
        for ids in (each["ids"] for each in work["held_out"]):
            model.eval().reset()
            scores, targets = model(ids[:, :-1])[0].flatten(0, 1), ids[:, 1:].flatten()
            losses.append(torch.nn.functional.cross_entropy(scores, targets, reduction="none"))
            del scores
    tokens = sum(inputs.numel() for inputs, _ in batches[training.WARM_UP :])
    return training.Side(tokens, seconds, float(torch.cat(losses).mean()), cpu_seconds)
