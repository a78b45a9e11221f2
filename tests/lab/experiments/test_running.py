import json
import math
import random
from dataclasses import dataclass, replace

import pytest
from filelock import FileLock
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lab
from apps.cli import main
from lab.analysis.probes import word_features
from lab.data.rows import Example
from lab.experiments import abstaining, tasks
from lab.experiments.contest import Entry, contest
from lab.experiments.frozen import PARTS, Reading, learned_from
from lab.experiments.jobs import WHOLE_JOB, JobRunner, OutOfTime, Size
from lab.experiments.pretrained import Pretrained
from lab.experiments.rate_search import MOST_FURTHER, best_rate, further_rate, is_at_edge
from lab.experiments.results import RECORDED, read_result, write_result
from lab.experiments.running import run_experiment
from lab.experiments.scoring import score_answers
from lab.experiments.studies import gpt
from lab.experiments.studies.probes import Probe
from lab.finetuning.metrics import metrics
from lab.progress import Stopped, silent
from lab.storage import cache_folder
from lab.weights import runs
from tests.hosts import ROOT

FIXTURE = ROOT / "tests" / "fixtures" / "result-1.json"
FEW = tasks.OPINIONS.sized(16, 24)


@pytest.fixture
def small_study(monkeypatch):
    def entries(size):
        options = {"strategy": "frozen", "steps": 2}
        return [Entry(FEW, arm, "word2vec-mini", (0.01,), options) for arm in gpt.ARMS]

    monkeypatch.setattr(gpt, "entries", entries)


@dataclass(frozen=True)
class Counting:
    number: int

    def run(self, folder, progress):
        progress("Counting", None)
        with (folder.parent / "calls").open("a") as calls:
            calls.write(str(self.number))
        return self.number**2


def test_a_stopped_study_goes_on_from_its_finished_jobs(tmp_path):
    def stop_halfway(doing, share):
        if share >= 0.5:
            raise Stopped

    jobs = [Counting(n) for n in (1, 2, 3, 3)]
    with pytest.raises(Stopped):
        JobRunner(Size("quick"), tmp_path / "work", progress=stop_halfway).do("Counting", jobs)
    assert JobRunner(Size("quick"), tmp_path / "work").do("Counting", jobs) == [1, 4, 9, 9]
    assert (tmp_path / "calls").read_text() == "123"


def test_a_study_that_is_out_of_time_says_so_and_the_same_command_goes_on(
    small_study, tmp_path, capsys
):
    command = ["experiment", "gpt", "--processes=1", f"--out={tmp_path / 'gpt.json'}"]
    assert main([*command, "--minutes=1e-9"]) == 0
    assert "time is over" in capsys.readouterr().out and not list(tmp_path.glob("*.json"))
    assert main([*command, "--minutes=0"]) == 1
    assert main([*command, "--minutes=9"]) == 0 and read_result(tmp_path / "gpt.json").rows


@pytest.mark.slow
def test_twins_that_run_out_of_time_in_several_processes_end_as_if_unbroken(tmp_path):
    shape = {"vocabulary": 200, "width": 8, "heads": 1, "layers": 1, "length": 48, "batch": 2}
    twins = [Pretrained("bert", "demo-corpus", "tiny", 8, shape, seed) for seed in (0, 1)]

    def stop_halfway(doing, share):
        if doing == WHOLE_JOB and share > 0.5:
            raise OutOfTime

    with pytest.raises(OutOfTime):
        twins[0].run(tmp_path / "broken", stop_halfway)
    assert (twins[0].place(tmp_path / "broken") / runs.CHECKPOINT).exists()
    with pytest.raises(OutOfTime):
        JobRunner(Size("gpu"), tmp_path / "broken", 2, stop_at=0).do("Pretraining", twins)
    for name in ("broken", "whole"):
        JobRunner(Size("gpu"), tmp_path / name).do("Pretraining", twins)
    for step in (2, 6, 8):
        ends = [lab.load(twins[0].place(tmp_path / name, step)) for name in ("broken", "whole")]
        assert len({model.read("a").states.tobytes() for model in ends}) == 1


@pytest.mark.parametrize("seed", range(20))
def test_a_search_widens_until_it_has_passed_the_peak(seed):
    dice = random.Random(seed)
    peak, sign = dice.uniform(-4.4, -1.6), dice.choice([1, -1])
    rates, scores = [3e-4, 1e-3, 3e-3], {}
    for rate in rates:
        scores[rate] = -sign * abs(math.log10(rate) - peak)
        if rate == rates[-1] and (further := further_rate(scores, sign)):
            rates.append(further)
    assert len(rates) <= 3 + MOST_FURTHER and not is_at_edge(scores, sign)
    assert abs(math.log10(best_rate(scores, sign)) - peak) < 0.27


@pytest.mark.parametrize("seed", range(5))
def test_no_threshold_for_giving_no_answer_beats_the_chosen_one(seed):
    dice, rows = random.Random(seed), lab.read_examples("demo-questions").sample(30, seed)
    rows = replace(rows, rows=tuple(dice.choice([r, replace(r, answers=())]) for r in rows))
    guesses = [(dice.choice([*row.answers * 2, "wrong"]), dice.randrange(-4, 4)) for row in rows]

    def f1(threshold):
        return metrics("questions", rows, abstaining.answers_above(threshold, guesses))["F1"]

    best = max(f1(half / 2) for half in range(-10, 10))
    assert f1(abstaining.best_threshold(rows, guesses)) == pytest.approx(best)


def test_a_study_of_questions_records_each_seeds_threshold(tmp_path):
    options = {"strategy": "frozen", "steps": 1}
    entry = Entry(tasks.PASSAGES.sized(16, 8), "arm", "word2vec-mini", (0.01,), options)
    assert len(contest(JobRunner(Size("quick"), tmp_path), [entry])[0].how["thresholds"]) == 3


def test_a_probe_of_stored_states_answers_as_one_fitted_straight_from_the_model(tmp_path):
    task = tasks.OPINIONS.sized(40, 30)
    train, _, test = readings = [Reading("bert-mini", task, part) for part in PARTS]
    for reading in readings:
        reading.run(tmp_path, silent)
    model, rows = lab.load("bert-mini"), [train.rows()[n] for n in learned_from(40, 1).tolist()]
    known, unknown = (
        [model.read(r.text).states[0].mean(0) for r in part] for part in (rows, test.rows())
    )
    probe = make_pipeline(StandardScaler(), LogisticRegression(C=0.1))
    wanted = probe.fit(known, [r.label for r in rows]).score(
        unknown, [r.label for r in test.rows()]
    )
    found = Probe("bert-mini", task, False, 0.1, 1).run(tmp_path, silent)
    assert found["test"]["score"] == pytest.approx(100 * wanted)


def test_a_word_that_is_too_long_or_has_no_token_still_gets_a_vector():
    rows = [Example("", words=("See", word, "now")) for word in ("a.b/" * 100, "\ufe0f")]
    assert len(word_features(lab.load("bert-mini"), rows)) == 6


def test_the_bar_moves_during_a_job_and_never_goes_back(tmp_path):
    shares = []
    runner = JobRunner(Size("quick"), tmp_path, progress=lambda doing, share: shares.append(share))
    entry = Entry(FEW, "arm", "word2vec-mini", (), {"strategy": "frozen", "steps": 4})
    runner.do("Training", [entry.job(0.01, seed) for seed in (0, 1)])
    assert shares == sorted(shares)
    assert set(shares) == {eighths / 8 for eighths in range(9)}


def test_the_rate_is_chosen_on_validation_rows_and_never_on_the_test_rows(tmp_path):
    class Rigged(JobRunner):
        def do(self, doing, jobs):
            rigged = {0.05: (60, 0), 0.1: (90, 10), 0.2: (50, 99), 0.4: (70, 0)}
            scores = [rigged[job.settings["rate"]] for job in jobs]
            measures = [[{"score": s, "left_out": [s] * 20} for s in own] for own in scores]
            return [{"validation": a, "test": b, "diverged": False} for a, b in measures]

    entry = Entry(FEW, "arm", "word2vec-mini", (0.1, 0.2))
    as_error = replace(entry, task=replace(FEW, name="Errors", metric="error"))
    rows = contest(Rigged(Size("quick"), tmp_path), [entry, as_error])
    assert [row.scores for row in rows if not row.trivial] == [[10] * 3, [99] * 3]
    assert [list(row.how["validation"]) for row in rows[:2]] == [
        ["0.05", "0.1", "0.2"],
        ["0.1", "0.2", "0.4"],
    ]
    parts = [{row.text for row in part} for part in FEW.parts()]
    assert len(set().union(*parts)) == sum(map(len, parts))


def test_twins_are_pretrained_for_each_seed_and_can_be_taken_up_on_the_way(tmp_path):
    shape = {"vocabulary": 200, "width": 8, "heads": 1, "layers": 1, "length": 48, "batch": 2}
    twin = Pretrained("bert", "demo-corpus", "tiny", 8, shape)
    options = {"steps": 1, "head": "bilstm", "vectors": None, "lstm_width": 4}
    entry = Entry(FEW, "early", twin, (0.01,), options, at=2, step=2, seeds=(0, 1))
    early, trivial = contest(JobRunner(Size("quick"), tmp_path), [entry])
    assert (len(early.scores), early.at, trivial.scores) == (2, 2, [50])
    places = [replace(twin, seed=seed).place(tmp_path, step) for seed in (0, 1) for step in (2, 8)]
    assert len({lab.load(place).read("a").states.tobytes() for place in places}) == 4


def test_our_f1_for_questions_is_that_of_torchmetrics():
    from lab.experiments.checks.squad import _independent_f1

    rows = lab.read_examples("demo-questions")
    rows = replace(rows, rows=tuple(row for row in rows if row.answers))
    given = [
        row.pair[max(0, row.spans[0][0] - n % 9) :][: 3 + n % 23] for n, row in enumerate(rows)
    ]
    wanted = 100 * sum(map(_independent_f1, rows, given)) / len(rows)
    assert 10 < wanted < 90
    assert score_answers(rows, given, "F1")["score"] == pytest.approx(wanted, abs=1e-3)


def test_the_command_says_demonstration_and_leaves_the_recorded_results(
    small_study, tmp_path, capsys
):
    before = {file: file.read_bytes() for file in RECORDED.glob("*")}
    assert main(["experiment", "gpt", "--processes=1", f"--out={tmp_path / 'gpt.json'}"]) == 0
    assert "A demonstration" in capsys.readouterr().out
    result = read_result(tmp_path / "gpt.json")
    assert result.command == "transfer-lab experiment gpt --scale quick"
    assert result.seeds == [0, 1, 2] and "demo-sentiment" in result.data["Opinions"]
    assert before == {file: file.read_bytes() for file in RECORDED.glob("*")}
    assert not (cache_folder("experiments") / "gpt-quick").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["nothing"], "choose from taggers"), (["mrpc", "--scale=quick"], "choose from laptop")],
)
def test_a_wrong_name_or_scale_is_one_sentence(arguments, words, capsys):
    assert main(["experiment", *arguments]) == 1
    assert words in capsys.readouterr().err


def test_another_file_is_never_replaced_and_a_study_runs_only_once_at_a_time(tmp_path):
    (tmp_path / "mine.json").write_text("{}")
    with pytest.raises(lab.LabError, match="no result of gpt"):
        run_experiment("gpt", out=tmp_path / "mine.json")
    lock = FileLock(cache_folder("experiments") / "gpt-quick.lock")
    with lock, pytest.raises(lab.LabError, match="running elsewhere"):
        run_experiment("gpt")


def test_a_result_of_format_1_opens_whole_and_a_newer_or_damaged_one_is_refused(tmp_path):
    write_result(file := tmp_path / "copy.json", read_result(FIXTURE))
    stored = json.loads(FIXTURE.read_bytes())
    assert stored == json.loads(file.read_bytes())
    for text, words in [
        (json.dumps(stored | {"format": 2}), "newer"),
        (json.dumps(stored | {"rows": [stored["rows"][0] | {"scores": []}]}), "not a whole"),
        (FIXTURE.read_text(encoding="utf-8")[:200], "not a whole"),
    ]:
        file.write_text(text, encoding="utf-8")
        with pytest.raises(lab.LabError, match=words):
            read_result(file)
