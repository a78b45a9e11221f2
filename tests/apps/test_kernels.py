import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psutil
import pytest

from apps import kernels
from lab.visitors import NotForVisitors


def with_kernels(folder, visit):
    async def run():
        kernels.arriving.set(folder / "visitor")
        manager = kernels.Kernels(
            most=5, kernel_spec_manager=kernels.ThisPython(), connection_dir=str(folder)
        )
        try:
            await visit(manager, await manager.start_kernel(env=dict(os.environ)))
        finally:
            await manager.shutdown_all(now=True)

    # After a browser test, Playwright's event loop holds this thread.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, run()).result()


def test_a_visitor_has_few_pages_and_a_swollen_kernel_is_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(kernels, "MOST_PAGES_A_VISITOR", 1)

    async def visit(manager, kernel):
        with pytest.raises(NotForVisitors, match="close one"):
            await manager.start_kernel(env=dict(os.environ))
        process = psutil.Process(manager.get_kernel(kernel).provisioner.pid)
        manager.end_swollen()
        with pytest.raises(psutil.TimeoutExpired):
            process.wait(0.3)
        monkeypatch.setattr(kernels, "MOST_KERNEL_BYTES", 0)
        manager.end_swollen()
        assert process.wait(10) != 0

    with_kernels(tmp_path, visit)


def test_a_visitors_kernel_is_shown_no_gpu(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")

    async def visit(manager, kernel):
        process = psutil.Process(manager.get_kernel(kernel).provisioner.pid)
        assert process.environ()["CUDA_VISIBLE_DEVICES"] == "-1"

    with_kernels(tmp_path, visit)


def test_a_quiet_page_keeps_its_kernel_through_a_short_gap(tmp_path):
    async def visit(manager, kernel):
        manager.cull_idle_timeout, manager.cull_busy = 120, True
        manager.notify_connect(kernel)
        manager.get_kernel(kernel).last_activity -= timedelta(hours=1)
        manager.notify_disconnect(kernel)
        await manager.cull_kernel_if_idle(kernel)
        assert kernel in manager
        manager.get_kernel(kernel).last_activity -= timedelta(minutes=3)
        await manager.cull_kernel_if_idle(kernel)
        assert kernel not in manager
        manager.notify_disconnect(kernel)

    with_kernels(tmp_path, visit)
