import json
from dataclasses import dataclass, replace

import pytest
from filelock import FileLock

import lab
from apps.cli import main
from lab.experiments import tasks
from lab.experiments.contest import Entry, contest
from lab.experiments.jobs import JobRunner, Size
from lab.experiments.pretrained import Pretrained
from lab.experiments.results import RECORDED, read_result, write_result
from lab.experiments.running import run_experiment
from lab.experiments.scoring import score_answers
from lab.experiments.studies import gpt
from lab.progress import Stopped
from lab.storage import cache_folder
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
            scores = [{0.1: (90, 10), 0.2: (50, 99)}[job.settings["rate"]] for job in jobs]
            measures = [[{"score": s, "left_out": [s] * 20} for s in own] for own in scores]
            return [{"validation": a, "test": b, "diverged": False} for a, b in measures]

    entry = Entry(FEW, "arm", "word2vec-mini", (0.1, 0.2))
    as_error = replace(entry, task=replace(FEW, name="Errors", metric="error"))
    rows = contest(Rigged(Size("quick"), tmp_path), [entry, as_error])
    assert [row.scores for row in rows if not row.trivial] == [[10] * 3, [99] * 3]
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
    [(["nothing"], "choose from elmo"), (["mrpc", "--scale=quick"], "choose from laptop")],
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
