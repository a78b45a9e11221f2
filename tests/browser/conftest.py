import json
import sys

import nbformat
import pytest

from tests import hosts


@pytest.fixture(scope="session")
def browser():
    with hosts.chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Every test also proves that nothing asked an outside host, and that no script crashed."""
    with hosts.offline_page(browser) as page:
        yield page
        assert page.outside == []
        assert [crash for crash in page.crashes if "blob:" in crash or "/scripts/" in crash] == []


@pytest.fixture(scope="session")
def home(lab_home):
    """The address of the home page of a running `transfer-lab serve`."""
    with hosts.apps_server() as address:
        yield address


@pytest.fixture(scope="session")
def minis_only(lab_home, tmp_path_factory):
    """With no published model at hand, none is loaded behind the test's back."""
    with hosts.apps_server("--offline", HF_HUB_CACHE=str(tmp_path_factory.mktemp("hub"))) as home:
        yield home


@pytest.fixture
def open_app(page, home, tiny):
    """`open_app("polysemy", model=...)` opens an app by a link that holds these settings."""

    def open_app(name, state="ready", **settings):
        page.goto(hosts.app_address(home, name, **settings))
        return hosts.settle(page.locator(".lab-view"), state)

    return open_app


@pytest.fixture(scope="session")
def jupyterlab(lab_home, tmp_path_factory):
    folder = tmp_path_factory.mktemp("jupyterlab")
    preferences = {
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        "notebook-extension/tracker": {"windowingMode": "none"},
        "docmanager-extension/plugin": {"autosave": False},
    }
    for name, values in preferences.items():
        file = folder / f".config/lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += [
        f"--port={hosts.free_port()}",
        "--expose-app-in-browser",
        "--IdentityProvider.token=t",
    ]
    command += ["--LabApp.extension_manager=readonly", "--LabApp.news_url="]
    env = {"JUPYTER_CONFIG_DIR": str(folder / ".config"), "IPYTHONDIR": str(folder / ".ipython")}
    with hosts.server(command, env=env, cwd=folder) as address:
        yield address.split("/lab")[0], folder


@pytest.fixture
def run_in_jupyterlab(page, jupyterlab, tiny, request):
    """Run code cells in a new notebook, and give the locator of its views."""
    address, folder = jupyterlab
    run = "command => jupyterapp.commands.execute(command)"

    def run_cells(*cells):
        name = f"{request.node.originalname}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, folder / name)
        page.goto(f"{address}/lab/workspaces/{request.node.originalname}/tree/{name}?token=t")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'"
        )
        page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.ready")
        page.evaluate(run, "application:toggle-left-area")
        page.evaluate(run, "notebook:run-all-cells")
        return page.locator(".lab-view")

    yield run_cells
    page.evaluate("() => jupyterapp.serviceManager.sessions.shutdownAll()")
