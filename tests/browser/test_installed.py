"""The package as users get it: installed outside the checkout, and started by its command."""

import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from apps.catalogue import APPS
from apps.install import install_torch, program
from apps.platforms import this_machine, torch_build
from tests import hosts


def run(*command):
    subprocess.run(command, check=True)


def check_apps(page, folder, **env):
    command = [program(folder / "env", "transfer-lab"), "serve", "--port=0", "--no-browser"]
    with hosts.server(command, cwd=folder, env=env) as home:
        page.goto(hosts.app_address(home, "polysemy", model=hosts.TINY, word="fan"))
        assert hosts.settle(page.locator(".lab-view")).locator(".use").count() == 108
        for name in APPS:
            assert "lab-stored" in page.request.get(hosts.app_address(home, name)).text()
    script = "import apps, lab, widgets; print(apps.__file__, lab.__file__, widgets.__file__)"
    places = subprocess.check_output([program(folder / "env"), "-c", script], cwd=folder, text=True)
    assert places.count(str(folder)) == 3


@pytest.mark.slow
def test_the_wheel_serves_the_apps(page, tiny, tmp_path):
    """To be quick, it borrows the dependencies of the tests' own environment."""
    run(sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}")
    venv.create(tmp_path / "env", symlinks=sys.platform != "win32")
    wheel, python = next(tmp_path.glob("*.whl")), program(tmp_path / "env")
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel)
    packages = sysconfig.get_path("purelib", vars={"base": tmp_path / "env"})
    Path(packages, "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    check_apps(page, tmp_path, JUPYTER_PATH=str(Path(sys.prefix, "share/jupyter")))


@pytest.mark.slow
def test_a_git_url_installs_all_that_the_apps_need(page, tiny, tmp_path):
    if not (hosts.ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    venv.create(tmp_path / "env", symlinks=sys.platform != "win32", with_pip=True)
    pins, url = hosts.ROOT / "constraints.txt", f"git+{hosts.ROOT.as_uri()}"
    install_torch(program(tmp_path / "env"), torch_build(this_machine(), card=None))
    pip = program(tmp_path / "env", "pip")
    run(pip, "install", "--quiet", "--no-compile", "--constraint", pins, url)
    check_apps(page, tmp_path)
