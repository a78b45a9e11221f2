import time

from apps import first_download
from apps.first_download import FirstDownload
from lab import visitors


def wait_for(download, state):
    end = time.monotonic() + 60
    while download.described()["state"] != state:
        assert time.monotonic() < end, download.described()
        time.sleep(0.02)


def test_it_names_its_size_and_outlasts_a_network_that_comes_and_goes(
    mirror, monkeypatch, capsys, tmp_path
):
    monkeypatch.setattr(first_download, "_SECONDS_BETWEEN_TRIES", 0.05)
    monkeypatch.setenv(visitors.VARIABLE, str(tmp_path))  # as in a shared server
    mirror.refusal = 503
    (download := FirstDownload()).start()
    wait_for(download, "failed")
    mirror.refusal = None
    wait_for(download, "done")
    download._thread.join(30)
    printed = capsys.readouterr().out
    assert "Downloading BERT-base, BERT-tiny and GPT-2 in the background (1,006 MB)" in printed
    assert printed.count("error 503") == 1 and "GPT-2 is ready." in printed

    asked = len(mirror.asked)
    FirstDownload().start()
    assert capsys.readouterr().out == "" and len(mirror.asked) == asked


def test_stop_ends_it_even_while_the_host_hangs(mirror):
    mirror.flowing.clear()
    (download := FirstDownload()).start()
    download.stop()
    download._thread.join(30)
    assert not download._thread.is_alive() and download.described()["state"] == "stopped"
