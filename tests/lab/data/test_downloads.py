import io
import json
import shutil

import pytest

from lab import downloads, visitors
from lab.data.corpus import open_corpus
from lab.data.examples import read_examples
from lab.data.fetching import catalogue
from lab.data.preview import preview
from lab.errors import DataError
from lab.progress import Stopped

TABLE = b"text,label\nup,a\ndown,b\n"
CONVERTED = "refs%2Fconvert%2Fparquet"


def parquet(classes=None, **columns):
    import pyarrow.parquet

    features = {"label": {"names": classes, "_type": "ClassLabel"}} if classes else {}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    output = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns, metadata=metadata), output)
    return output.getvalue()


def publish(host, repository, revision, files):
    siblings = [{"rfilename": name, "size": len(body)} for name, body in files.items()]
    listing = json.dumps({"id": repository, "siblings": siblings}).encode()
    host.pages[f"/api/datasets/{repository}/revision/{revision}"] = listing
    for name, body in files.items():
        host.pages[f"/datasets/{repository}/resolve/{revision}/{name}"] = body


@pytest.fixture
def declare(monkeypatch):
    def declare(url):
        fields = ("toy", "A toy", "classification", "accuracy", "nobody", "toy")
        entry = catalogue.DataSet(*fields, url=url, files={"train": "train.csv"})
        monkeypatch.setitem(catalogue.data_sets(), "toy", entry)
        return entry

    return declare


def test_the_data_folder_then_the_cache_then_the_host(host, declare, write, monkeypatch):
    entry = declare(f"{host.url}/toy/")
    host.pages["/toy/train.csv"] = (302, {"Location": "/moved"}, b"")
    host.pages["/moved"] = TABLE
    assert not catalogue.is_available(entry)
    reports = []
    assert len(read_examples("toy", progress=lambda *report: reports.append(report))) == 2
    assert ("Downloading toy", 1.0) in reports
    assert catalogue.is_available(entry)
    assert len(read_examples("toy")) == 2
    assert host.asked == [("/toy/train.csv", None), ("/moved", None)]  # once, and with no token
    local = write("data/toy/train.csv", "text,label\nlocal,a\n")
    monkeypatch.setenv("TRANSFER_LAB_DATA", str(local.parents[1]))
    assert read_examples("toy")[0].text == "local"


def test_a_published_archive(host, declare, write, tmp_path):
    write("packed/toy-1.0/train.csv", TABLE)
    shutil.make_archive(tmp_path / "toy", "zip", tmp_path / "packed")
    host.pages["/toy.zip"] = (tmp_path / "toy.zip").read_bytes()
    declare(f"{host.url}/toy.zip")
    assert read_examples("toy").labels == ("a", "b")


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ((200, {"Content-Length": 999}, TABLE), "no connection"),
        ((503, {}, b""), "error 503"),
        ((200, {"Content-Type": "text/html"}, b"<p>Log in"), "a web page came"),
        ((200, {"Content-Length": downloads.MOST_BYTES + 1}, TABLE), "larger than the limit"),
    ],
)
def test_a_failed_download_leaves_no_file_and_can_be_repeated(host, declare, home, page, message):
    declare(f"{host.url}/")
    host.pages["/train.csv"] = page
    with pytest.raises(DataError, match=message):
        read_examples("toy")
    assert not any(home.rglob("train.csv"))
    host.pages["/train.csv"] = TABLE
    assert len(read_examples("toy")) == 2


def test_a_stopped_download_leaves_no_file(host, declare, home):
    def stop(doing, share):
        if share:
            raise Stopped

    declare(f"{host.url}/")
    host.pages["/train.csv"] = TABLE
    with pytest.raises(Stopped):
        read_examples("toy", progress=stop)
    assert not any(home.rglob("train.csv"))


@pytest.mark.parametrize("source", ["snli", "someone/reviews"])
def test_with_no_network_the_error_names_what_is_here(no_network, source):
    with pytest.raises(DataError, match=r"TRANSFER_LAB_DATA.*demo-sentiment"):
        read_examples(source)


@pytest.mark.parametrize("source", ["snli", "someone/reviews"])
def test_a_host_that_never_answers_is_given_up(home, no_network, monkeypatch, source):
    no_network.listen()
    monkeypatch.setattr(downloads, "ANSWER_SECONDS", 0.2)
    with pytest.raises(DataError, match="demo-sentiment"):
        read_examples(source)


def test_a_named_set_from_the_hub(host):
    body = parquet(["yes", "no"], premise=["p", "q"], hypothesis=["h", "i"], label=[1, -1])
    publish(host, "nyu-mll/glue", "main", {"mnli/validation_matched-00000-of-00001.parquet": body})
    (row,) = read_examples("mnli", split="validation")
    assert (row.text, row.pair, row.label) == ("p", "h", "no")
    assert host.asked[0][1] == "Bearer made-up"
    assert preview("mnli::dev")["name"] == "mnli-2::dev_matched"
    assert len(host.asked) == 1  # the preview did not fetch the training split


def test_wikitext_from_the_hub_keeps_its_articles(host):
    lines = ["", " = One = \n", "", " It is . So . \n", "", " = = Part = = \n", "", " = Two = \n"]
    name = "wikitext-2-raw-v1/train-00000-of-00001.parquet"
    publish(host, "Salesforce/wikitext", "main", {name: parquet(text=lines)})
    assert list(open_corpus("WikiText-2").documents()) == [
        ["= One =", "It is .", "So .", "= = Part = ="],
        ["= Two ="],
    ]


def test_hellaswag_from_the_hub_is_as_it_is_scored(host):
    body = parquet(
        activity_label=["Tea"],
        ctx_a=["[header] Brew it [title] Boil water."],
        ctx_b=["then"],
        endings=[["pour [step] it.", "sleep."]],
        label=["0"],
    )
    publish(host, "Rowan/hellaswag", "main", {"data/validation-00000-of-00001.parquet": body})
    (row,) = read_examples("hellaswag::dev")
    assert (row.text, row.choices[row.choice]) == ("Tea: Brew it. Boil water. Then", "pour it.")


def test_any_hub_set_by_its_id(host):
    files = {
        f"{config}/{split}/000{shard}.parquet": parquet(text=[f"{config} {split}"], label=[shard])
        for config in ("en", "fr")
        for split in ("train", "test")
        for shard in (0, 1)
    }
    publish(host, "someone/reviews", CONVERTED, files)
    with pytest.raises(DataError, match="en and fr; add ::config=NAME"):
        read_examples("someone/reviews")
    source = "someone/reviews::config=fr::test"
    examples = read_examples(source)
    assert (examples.name, examples[0].text, examples.labels) == (source, "fr test", ("0", "1"))
    host.pages.clear()
    assert read_examples(source) == examples


def test_a_hub_set_that_was_never_converted_is_read_without_its_code(host):
    missing = (404, {"X-Error-Code": "RevisionNotFound"}, b"")
    host.pages[f"/api/datasets/someone/plain/revision/{CONVERTED}"] = missing
    publish(
        host, "someone/plain", "main", {"data/train.csv": TABLE, "plain.py": b"", "README.md": b""}
    )
    assert len(read_examples("someone/plain")) == 2
    assert not any(path.endswith(".py") for path, _ in host.asked)


def test_an_unknown_id(host):
    with pytest.raises(DataError, match="neither a file nor a data set"):
        read_examples("someone/nothing")


@pytest.mark.parametrize("source", ["toy", "someone/reviews"])
def test_no_host_is_asked_for_a_visitor(host, declare, tmp_path, monkeypatch, source):
    declare(f"{host.url}/")
    monkeypatch.setenv(visitors.VARIABLE, str(tmp_path))
    with pytest.raises(visitors.NotForVisitors):
        read_examples(source)
    assert host.asked == []


def test_a_download_that_was_cut_short_in_the_cache_is_fetched_again(host, declare, home):
    declare(f"{host.url}/")
    host.pages["/train.csv"] = TABLE
    assert len(read_examples("toy")) == 2
    next(home.rglob("train.csv")).write_bytes(TABLE[:-7])
    assert len(read_examples("toy")) == 2
