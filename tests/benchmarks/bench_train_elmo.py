"""Pretraining ELMo against its plain form (plain_elmo.py), with the same sampled softmax and the
same fused optimiser. A token is counted once, though each direction reads one."""

from dataclasses import replace

from tests.benchmarks import training, training_recurrent

NAMES = ["train_elmo"]


def measure(toy=False):
    result = training_recurrent.measure("elmo", their_side, flops, toy)
    return {"train_elmo": result}


def flops(objective):
    """The LSTMs and the rivals of both directions, and the CNN on a batch's distinct words."""
    from lab.text.characters import FILLER

    elmo, piece = objective.elmo, objective.draw(0, range(objective.rows))
    cnn, spellings = elmo.encoder.cnn, piece.tensors["spellings"]
    in_filters = _weights(cnn.filters) * int((spellings != FILLER).sum())
    above = (_weights(cnn.highways) + _weights(cnn.projection)) * len(spellings)
    softmax = 2 * objective.settings.rivals * elmo.settings.width
    return 6 * (_weights(elmo.lstms) + softmax + (in_filters + above) / piece.tokens)


def _weights(module):
    return sum(each.numel() for name, each in module.named_parameters() if "bias" not in name)


def their_side(folder):
    import torch

    from lab.models import elmo
    from tests.benchmarks.plain_elmo import PlainElmo, characters_of

    torch.manual_seed(0)
    work = training_recurrent.read_work(folder)
    backbone, heads = elmo.build(work["shape"], ["both_ways"])
    ours = torch.nn.ModuleDict({"elmo": backbone, "softmax": heads["both_ways"]})
    ours.load_state_dict(work.pop("weights"))
    model = PlainElmo(**ours)
    del ours, backbone, heads
    optimiser = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.99), weight_decay=0, fused=True)
    for batch in work["batch"] + work["held_out"]:
        batch["characters"] = characters_of(batch).short()
    states = [[None] * len(stack) for stack in model.stacks]

    def take_step(step):
        batch = work["batch"][step]
        targets, rivals = batch["targets"], batch["rivals"]
        chances = torch.zeros(model.softmax.out_features)
        chances[torch.cat([targets.flatten(), rivals])] = batch["log_chances"]
        tops = [model(way, batch["characters"][way].long(), states[way]) for way in (0, 1)]
        model.loss(torch.stack(tops), targets, (rivals, chances)).backward()
        optimiser.param_groups[0]["lr"] = work["rates"][step]
        torch.nn.utils.clip_grad_norm_(model.parameters(), work["clip"])
        optimiser.step()
        optimiser.zero_grad()
        return targets[0].numel()

    side = training.timed_steps(take_step, len(work["batch"]))
    model.eval()
    total = count = 0
    with torch.no_grad():
        for batch in work["held_out"]:
            for way, targets in enumerate(batch["targets"]):
                top = model(way, batch["characters"][way].long(), [None] * len(states[way]))
                total += float(model.loss(top, targets)) * targets.numel()
                count += targets.numel()
    return replace(side, quality=total / count)
