"""The process that runs the checks. If a faulty device ends it or hangs it, another starts."""

import multiprocessing
import os
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from lab.errors import LabError


class Failed(Exception):
    """With the cause, which may still name private things."""


class Worker:
    """`prepare` is called in each new process."""

    def __init__(self, prepare: Callable[[], None] | None = None) -> None:
        self._prepare = prepare
        self._pool: ProcessPoolExecutor | None = None
        self._process: psutil.Process | None = None

    def run(self, work: Callable[..., Any], *arguments: Any, seconds: float) -> Any:
        try:
            if self._pool is None:
                self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
                self._process = psutil.Process(self._pool.submit(os.getpid).result())
                self._pool.submit(_settle_in, self._prepare)
            return self._pool.submit(_told_plainly, work, *arguments).result(seconds)
        except TimeoutError:
            self.close()
            raise Failed(f"it had not finished after {seconds:.0f} s") from None
        except BrokenProcessPool:
            self.close()
            raise Failed("it ended its process without a word") from None
        except Failed as error:
            if "CUDA" in str(error):  # such an error comes back in every later call
                self.close()
            raise

    def close(self) -> None:
        if self._process:
            with suppress(psutil.Error):
                self._process.kill()
        if self._pool:
            self._pool.shutdown()
        self._pool = self._process = None


def _settle_in(prepare: Callable[[], None] | None) -> None:
    os.environ["HF_HUB_OFFLINE"] = "1"
    os.environ["NVIDIA_TF32_OVERRIDE"] = "0"  # or cuDNN rounds fp32 too much to compare
    if prepare:
        prepare()


def _told_plainly(work: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return work(*arguments)
    except LabError as error:
        raise Failed(str(error)) from None
    except Exception as error:
        said = str(error).strip().partition("\n")[0]
        frames = traceback.extract_tb(error.__traceback__)
        ours = [each for each in frames if "lab" in Path(each.filename).parts[-4:]] or frames
        place = f"{Path(ours[-1].filename).name}, line {ours[-1].lineno}"
        raise Failed(f"{type(error).__name__} in {place}: {said}") from None
