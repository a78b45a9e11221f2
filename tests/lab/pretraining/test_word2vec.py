import json
import math
import os
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import log_softmax, logsigmoid

import lab
import widgets
from lab.analysis.neighbours import unit
from lab.pretraining.recipes.word2vec import RECIPE
from lab.pretraining.run import Pretraining
from lab.training.events import Evaluated, Stepped
from lab.weights.word2vec import save_vectors, word_vectors
from tests import references
from tests.hosts import ROOT
from widgets.frame.runners import InlineRunner

TOPICS = [[f"{topic}{letter}" for letter in "abcdefgh"] for topic in ("sea", "sky", "zoo", "art")]
FORMS = [
    pytest.param({"architecture": kind, "negatives": negatives}, id=f"{kind}-{negatives}")
    for kind in ("skip-gram", "cbow")
    for negatives in (3, 0)
]


@pytest.fixture(scope="module")
def topics(tmp_path_factory):
    """Each sentence keeps to the words of one topic."""
    rng, path = random.Random(0), tmp_path_factory.mktemp("text") / "topics.txt"
    lines = [" ".join(rng.choices(rng.choice(TOPICS), k=rng.randint(1, 9))) for _ in range(1500)]
    path.write_text("\n".join(lines))
    return f"{path}::layout=lines"


def start(corpus, **options):
    return Pretraining("word2vec", corpus, **{"device": "cpu", "subsample": 0.02} | options)


def trained(corpus, **options):
    run = start(corpus, **options)
    return run, [event.loss for event in run.events() if isinstance(event, Evaluated)]


def tables(run):
    return torch.stack(run.objective.tables).detach().clone()


def under_way(corpus, **options):
    """A run whose tables are far from 0, so that every term of the gradient counts."""
    run = start(corpus, width=12, batch=2, steps=1, **options)
    rng = torch.Generator().manual_seed(0)
    for table in run.objective.tables:
        table.detach().normal_(std=0.3, generator=rng)
    return run


def plain_step(run, *, one_by_one):
    """The first step, straight from the formulas, with a backward pass for each example."""
    objective, settings, rate = run.objective, run.settings, run.settings.rate
    windows, weights = objective.sampler.windows(range(settings.batch)), tables(run).double()
    weights.requires_grad_()
    change, total = torch.zeros_like(weights), 0
    for centre, target in enumerate(windows.words.tolist()):
        places = range(centre - windows.before[centre], centre + windows.after[centre] + 1)
        near = [int(windows.words[place]) for place in places if place != centre]
        examples = [[word] for word in near] if settings.architecture == "skip-gram" else [near]
        for number, given in enumerate(filter(None, examples)):
            scores = weights[1] @ weights[0][given].mean(dim=0)
            loss = -log_softmax(scores, 0)[target]
            if settings.negatives:
                luck = torch.tensor([windows.luck[centre] + number * settings.negatives])
                noise = [word for word in objective.noise(luck)[0].tolist() if word != target]
                loss = -logsigmoid(scores[target]) - logsigmoid(-scores[noise]).sum()
            (gradient,) = torch.autograd.grad(loss, weights)
            gradient[0] *= len(given)  # CBOW's undivided gradient
            (weights.data if one_by_one else change).sub_(rate * gradient)
            total += loss.item()
    return (weights.detach() + change).float(), total


def first_step(run):
    (stepped,) = [event for event in run.events() if isinstance(event, Stepped)]
    count = run.objective.draw(0, range(run.settings.batch)).counts["word"]
    return tables(run), stepped.loss * count


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_a_step_equals_plain_autograd(topics, form, batched):
    """The kernel steps after each example. A batch this small is not damped."""
    run = under_way(topics, rate=0.005 if batched else 0.1, batched=batched, **form)
    before = tables(run)
    expected, expected_loss = plain_step(run, one_by_one=not batched)
    found, loss = first_step(run)
    assert (expected - before).abs().amax(dim=(1, 2)).min() > 0.003
    torch.testing.assert_close(found, expected, atol=2e-5, rtol=0)
    assert loss == pytest.approx(expected_loss, rel=1e-5)


@pytest.mark.parametrize("form", FORMS)
def test_at_a_low_rate_the_kernel_and_the_batch_take_the_same_step(topics, form):
    runs = [under_way(topics, rate=2e-4, batched=batched, **form) for batched in (False, True)]
    before = tables(runs[0])
    kernel, batch = (first_step(run)[0] - before for run in runs)
    assert (kernel - batch).norm() < 0.02 * kernel.norm()


@pytest.mark.parametrize("how", [{}, {"threads": 3}, {"batched": True, "batch": 8}], ids=str)
@pytest.mark.parametrize("form", FORMS)
def test_words_of_one_topic_become_neighbours(topics, form, how):
    run, losses = trained(topics, steps=30, width=16, **form, **how)
    assert losses[-1] < 0.75 * losses[0]
    words, vectors = word_vectors(run.model)
    cosines = unit(vectors) @ unit(vectors).T
    is_kin = np.array([[a[:3] == b[:3] for b in words] for a in words])
    assert cosines[is_kin].min() > cosines[~is_kin].max()


def test_the_full_softmax_starts_by_guessing_and_reports_perplexity(topics):
    run = start(topics, steps=20, negatives=0)
    first, last = (event for event in run.events() if isinstance(event, Evaluated))
    assert first.perplexity == pytest.approx(len(run.model.tokenizer), rel=1e-4)
    assert 7.5 < last.perplexity < 9  # a topic has eight words


@pytest.mark.parametrize("form", FORMS)
def test_a_batch_that_uses_every_word_hundreds_of_times_is_stable(topics, form):
    _, losses = trained(topics, steps=25, batch=48, width=8, rate=0.5, batched=True, **form)
    assert losses[-1] < 0.75 * losses[0]


@pytest.mark.parametrize("batched", [False, True])
def test_a_stopped_run_resumes_to_the_same_bits(topics, tmp_path, batched):
    options = {"steps": 12, "batch": 6, "batched": batched, "seed": 3}
    whole, _ = trained(topics, **options)
    broken = start(topics, out=tmp_path / "run", **options)
    list(broken.events(stop=lambda: broken.state.position.step >= 4))
    assert not torch.equal(tables(broken), tables(whole))
    resumed, _ = trained(topics, out=tmp_path / "run", resume=True)
    assert torch.equal(tables(resumed), tables(whole))
    assert torch.equal(lab.load(tmp_path / "run").backbone.table.cpu(), tables(whole)[0])
    assert not torch.equal(tables(trained(topics, **options | {"seed": 4})[0]), tables(whole))


@pytest.mark.parametrize("batched", [False, True])
def test_accumulation_changes_nothing(topics, batched):
    one, three = (
        tables(trained(topics, steps=6, batched=batched, accumulate=slices)[0]) for slices in (1, 3)
    )
    torch.testing.assert_close(three, one, atol=1e-5, rtol=1e-4)


@pytest.mark.slow
def test_two_processes_equal_one(topics, tmp_path):
    script = tmp_path / "train.py"
    options = {"steps": 8, "subsample": 0.02, "device": "cpu", "out": str(tmp_path / "run")}
    script.write_text(f"import lab\nlab.pretrain('word2vec', {topics!r}, **{options!r})")
    launch = [sys.executable, "-m", "torch.distributed.run", "--nnodes=1", "--nproc-per-node=2"]
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([*launch, *meeting, script], check=True, cwd=ROOT, timeout=300)
    one, _ = trained(topics, steps=8, batched=True)
    two = lab.load(tmp_path / "run", device="cpu").backbone.table.detach()
    torch.testing.assert_close(two, tables(one)[0], atol=1e-5, rtol=1e-4)


@pytest.mark.slow
def test_a_second_process_finds_the_kernel_compiled(topics, tmp_path):
    script = (
        f"import lab; lab.pretrain('word2vec', {topics!r}, steps=1, device='cpu', quiet=True);"
        "from lab.pretraining.word2vec_kernel import _descend;"
        "print(len(_descend.stats.cache_hits))"
    )
    place = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    hits = [subprocess.check_output([sys.executable, "-c", script], env=place) for _ in range(2)]
    assert [json.loads(each) for each in hits] == [0, 1]


@pytest.mark.parametrize("form", FORMS)
def test_on_another_device_no_tensor_stays_behind_and_no_value_is_read(topics, form):
    objective = start(topics, **form).objective.to("meta")
    assert objective.optimiser() is not None
    tensors = {name: each.to("meta") for name, each in objective.draw(0, range(2)).tensors.items()}
    objective(tensors, {})[0]["word"].backward()
    assert all(table.grad.is_meta for table in objective.tables)


def test_an_unknown_word_is_zero_and_context_changes_nothing(topics):
    model = trained(topics, steps=5)[0].model
    trace = model.read("Seaa unheard skyb")
    assert trace.states.shape == (1, 3, 32)
    assert trace.unknown == [False, True, False]
    assert not trace.vector("unheard").any()
    np.testing.assert_array_equal(trace.vector("seaa"), model.read("zooc seaa").vector("seaa"))


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin"])
def test_exported_vectors_are_read_back_and_can_be_trained_on(topics, tmp_path, name):
    model = trained(topics, steps=20)[0].model
    lab.export(model, tmp_path / name)
    theirs = references.gensim().KeyedVectors.load_word2vec_format(
        tmp_path / name, binary=name.endswith(".bin")
    )
    assert len(theirs) == 32
    np.testing.assert_array_equal(theirs["skyb"], model.read("skyb").states[0, 0])
    run = start(topics, start_from=tmp_path / name, steps=10)
    for other in (lab.load(tmp_path / name), run.model):
        np.testing.assert_array_equal(other.read("Skyb x").states, model.read("Skyb x").states)
    first, last = (event.loss for event in run.events() if isinstance(event, Evaluated))
    assert last < 0.6 * first


def test_training_on_keeps_the_words_that_the_new_text_lacks(topics, tmp_path):
    (tmp_path / "old.txt").write_text("seaa 1 2\nseab 2 1\nNew_York 3 4\n<s> 5 6\n")
    run, _ = trained(topics, start_from=tmp_path / "old.txt", steps=3, subsample=0)
    new = references.gensim().KeyedVectors.load_word2vec_format(
        save_vectors(run.model, tmp_path / "new.txt")
    )
    assert new["New_York"].tolist() == [3, 4]
    assert new["seaa"].tolist() != [1, 2]


def test_a_transformers_embedding_table_can_be_trained_on(tiny, tmp_path):
    _, losses = trained("demo-corpus", start_from=tiny.static(), steps=5, out=tmp_path / "run")
    assert losses[-1] < losses[0]
    assert lab.load(tmp_path / "run").read("playing").tokens == tiny.read("playing").tokens
    with pytest.raises(lab.LabError, match="cannot be trained as word2vec"):
        start("demo-corpus", start_from=tiny)


def test_polysemy_puts_every_use_of_a_word_on_one_spot():
    model = lab.pretrain("word2vec", "demo-corpus", steps=60, quiet=True)
    shown = widgets.Polysemy(model, word="play", runner=InlineRunner()).data["models"][0]
    positions = shown["positions"]
    assert positions.shape[0] == 1
    assert np.isfinite(positions).all()
    assert np.ptp(positions, axis=1).max() < 1e-4
    assert len({tuple(row) for row in shown["words"]["indices"][0]}) == 1


def test_the_papers_size_has_two_tables_of_692_000_by_300():
    settings = RECIPE.sizes["base"]
    with torch.device("meta"):
        backbone, heads = RECIPE.network(settings, settings.vocabulary)
    sizes = [each.numel() for part in (backbone, *heads.values()) for each in part.parameters()]
    assert sizes == [692_000 * 300] * 2


@pytest.mark.parametrize(
    "wrong",
    [{"window": 0}, {"negatives": -1}, {"subsample": 1.0}, {"subsample": math.nan}, {"threads": 0}],
    ids=str,
)
def test_a_setting_out_of_range_is_named(wrong):
    with pytest.raises(lab.LabError, match=f"setting {next(iter(wrong))} is"):
        replace(RECIPE.sizes["tiny"], **wrong)


def test_runs_that_cannot_work_say_why(topics, tmp_path):
    (tmp_path / "list.txt").write_text("\n".join(f"w{number}" for number in range(25_000)))
    words = f"{tmp_path / 'list.txt'}::layout=lines"
    with pytest.raises(lab.LabError, match="No sentence is left with two words"):
        start(words)
    with pytest.raises(lab.LabError, match="full softmax over"):
        start(words, negatives=0, vocabulary=30_000)
    with pytest.raises(lab.LabError, match="diverged"):
        trained(topics, rate=50, steps=30)


@pytest.mark.parametrize("negatives", [3, 0])
def test_mixed_precision_learns_as_much(topics, negatives):
    options = {"steps": 20, "batch": 8, "batched": True, "negatives": negatives}
    full, mixed = (trained(topics, precision=each, **options)[1] for each in ("fp32", "bf16"))
    assert mixed[-1] == pytest.approx(full[-1], rel=0.02)
