"""`serve --share`, on loopback. Each browser context is one visitor."""

import json
import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from apps.cli import main
from tests import hosts
from tests.visitor import Visitor

STORED = Path(__file__).parents[1] / "fixtures" / "tour-1.toml"
# It sends a request to run code and then one that is allowed, and gives the replies' types.
TALK_TO_KERNEL = """([kernel, code]) => new Promise((resolve) => {
  const { labHome } = document.body.dataset;
  const path = `${labHome}api/kernels/${kernel}/channels?session_id=test`;
  const line = new WebSocket(`ws://${location.host}${path}`);
  const heard = [];
  const send = (msg_type, content) => line.send(JSON.stringify({
    channel: "shell", header: { msg_type, msg_id: msg_type, session: "test", version: "5.3" },
    parent_header: {}, metadata: {}, content,
  }));
  line.onopen = () => {
    send("execute_request", { code, silent: false });
    send("comm_info_request", {});
  };
  line.onerror = () => resolve("refused");
  line.onmessage = ({ data }) => {
    const { channel, header } = typeof data === "string" ? JSON.parse(data) : {};
    if (channel === "shell") heard.push(header.msg_type);
    if (heard.includes("comm_info_reply")) { line.close(); resolve(heard); }
  };
})"""


@pytest.fixture(scope="module")
def hall(lab_home, tmp_path_factory):
    """Under a path, as behind a proxy. The owner has a tour that is not offered."""
    (tours := tmp_path_factory.mktemp("owner") / "data" / "tours").mkdir(parents=True)
    (tours / "private.toml").write_text("format = 1\n")
    port = hosts.free_port()
    options = [f"--port={port}", f"--url=http://127.0.0.1:{port}/nlp", "--kernels=2"]
    env = {"TRANSFER_LAB_HOME": str(tours.parents[1]), "HF_HUB_CACHE": str(tours / "no models")}
    env["HF_HUB_OFFLINE"] = "1"
    with hosts.shared_server(*options, f"--tour={STORED}", **env) as address:
        yield address


def visit(page, hall, app, state="ready", **settings):
    page.goto(hosts.app_address(hall, app, **settings))
    return hosts.settle(page.locator(".lab-view").first, state)


def test_the_home_page_has_the_given_tours_and_the_link(page, hall):
    assert urlsplit(hall).path == "/nlp/"
    assert page.goto(hall.split("?")[0]).status == 403
    page.goto(hall)
    assert page.locator("nav a").all_text_contents() == [
        "Pretrained language representations",
        "Transfer learning in NLP",
        "Fans & <b>layers</b>",
        "QR code for the class",
    ]
    assert page.request.get(hosts.app_address(hall, "tours/private")).status == 404
    page.get_by_role("link", name="QR code").click()
    expect(page.locator("main p")).to_have_text(hall)
    expect(page.locator("main svg")).to_be_visible()


@pytest.mark.slow
def test_visitors_are_kept_apart_and_wait_politely_for_a_place(page, browser, hall, tmp_path):
    (private := tmp_path / "private.vec").write_text("2 2\nsecret 1 0\nword 0 1\n")
    view = visit(page, hall, "vectors", "error", model=str(private), tab="neighbours")
    expect(view.get_by_role("alert")).to_contain_text("does not offer")
    view.get_by_label("File of vectors").set_input_files(private)
    page.wait_for_url("**uploads**")
    uploaded = hosts.settle(view).get_by_label("Model", exact=True).input_value()
    assert Path(uploaded).is_file()

    kernel, marker = hosts.kernel_of(page), tmp_path / "ran"
    code = f"open({json.dumps(str(marker))}, 'w')"
    assert page.evaluate(TALK_TO_KERNEL, [kernel, code]) == ["comm_info_reply"]
    assert not marker.exists()

    with hosts.offline_page(browser) as third:
        with hosts.offline_page(browser) as other:
            theirs = visit(other, hall, "vectors", "error", model=uploaded)
            expect(theirs.get_by_role("alert")).to_contain_text("does not offer")
            assert other.evaluate(TALK_TO_KERNEL, [kernel, ""]) == "refused"
            ending = hosts.app_address(hall, f"voila/api/shutdown/{kernel}")
            assert other.request.post(ending).status == 403

            assert third.goto(hosts.app_address(hall, "evidence")).status == 503
            expect(third.locator("main")).to_contain_text("All 2 places")
        hosts.settle(third.locator(".lab-evidence"))  # the closed tab's place, with no click


@pytest.mark.slow
def test_reloading_a_blank_page_locks_nobody_out_and_ends_no_open_page(page, hall):
    view = visit(page, hall, "evidence")
    assert hosts.saved(view, "Interactive page")
    for _ in range(3):  # the same visitor, but no script runs; the hall has two places
        answer = page.request.get(hosts.app_address(hall, "evidence"))
        assert answer.ok
    assert hosts.saved(view, "Interactive page")
    last = re.search(r'"kernelId": "(.*?)"', answer.text())[1]
    assert page.request.post(hosts.app_address(hall, f"voila/api/shutdown/{last}")).ok


@pytest.mark.slow
def test_a_picture_arrives_without_the_websockets_subprotocol(lab_home):
    with hosts.shared_server() as home:
        visitor = Visitor(hosts.app_address(home, "polysemy"))
        visitor.edit(model="word2vec-mini", typed=["The play was long."])
        assert visitor.status["state"] == "ready" and not visitor.status["recorded"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--host=127.0.0.1"], "add --share"),
        (["--share", "--host=127.0.0.1", "--kernels=0"], "1 or more"),
        (["--url=example"], "no address for --url"),
        (["--tour=absent"], "no tour “absent”"),
    ],
)
def test_options_that_cannot_work_are_refused(capsys, options, message):
    assert main(["serve", "--no-browser", *options]) == 1 and message in capsys.readouterr().err
