import json
import signal
from contextlib import nullcontext
from dataclasses import asdict

import pytest

import lab
from apps.cli import main
from apps.commands import parser
from lab.experiments import comparison
from tests.benchmarks import domain_recipe

COMMAND = ["compare", "word2vec-mini", "--data=demo-question-types", "--seeds=2", "--labels=60"]
COMMAND += ["--strategies", "scratch", "frozen", "--rate=0.03", "--set", "steps=5"]


def test_it_prints_what_the_call_gives(capsys):
    options = {"seeds": 2, "labels": 60, "rate": 0.03, "steps": 5, "metric": "macro F1"}
    ways = ["scratch", "frozen"]
    wanted = lab.compare("word2vec-mini", "demo-question-types", strategies=ways, **options)
    assert main([*COMMAND, "--metric=macro F1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == asdict(wanted)
    assert main([*COMMAND, "--metric=macro F1"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("Macro F1 in points") and wanted.conclusion in lines
    assert lines[4].split()[:2] == ["frozen", f"{wanted.arms[1].mean:.1f}"]


@pytest.mark.parametrize(
    ("more", "said"),
    [("--seeds=1", "two seeds"), ("data=x", "not a setting"), ("epochs", "NAME=VALUE")],
)
def test_a_mistake_gets_one_sentence(capsys, more, said):
    assert main([*COMMAND, more]) == 1
    out, error = capsys.readouterr()
    assert out == "" and said in error and error.count("\n") == 1


def test_progress_is_shown_and_ctrl_c_ends_it(monkeypatch, capsys):
    shares = []

    def watch(doing, share):
        if doing == "Comparing":
            shares.append(share)
            if share > 0.5:
                signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(comparison, "progress_bar", lambda: nullcontext(watch))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert main(COMMAND) == 130
    finally:
        signal.signal(signal.SIGINT, before)
    out, error = capsys.readouterr()
    assert out == "" and error.startswith("Stopped.")
    assert shares == sorted(shares) and shares[0] == 0 and shares[-1] < 0.6


def test_the_manual_shows_the_recipe_that_is_run():
    assert domain_recipe.RECIPE in domain_recipe.PAGE.read_text(encoding="utf-8")
    pretrain, compare = map(parser().parse_args, domain_recipe.commands())
    assert compare.models == [pretrain.start_from, pretrain.out]
