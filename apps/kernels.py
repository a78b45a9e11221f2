"""The kernels behind the pages: how they start, whose each is, and how many there may be."""

import asyncio
import sys
import uuid
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_server.auth.authorizer import Authorizer
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from traitlets import Int

from lab import visitors

MOST_PAGES_A_VISITOR = 4
MOST_KERNEL_BYTES = 2 * 10**9  # its own; weights that are mapped from a file are shared
_MOST_SECONDS_TO_SEND = 30  # a page that takes longer to make is not waited for
# Even an optimiser on the CPU may open a CUDA context, so a visitor's torch is shown no GPU.
_NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1"}

arriving: ContextVar[Path | None] = ContextVar("arriving", default=None)
"""The folder of the visitor whose page is being made. None where the server is not shared."""


class ThisPython(KernelSpecManager):
    """Run the apps in this very environment, whatever kernels the user has installed."""

    def find_kernel_specs(self) -> dict[str, str]:
        return {"python3": ""}

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        # Relative paths start where the server was started. -P keeps that folder, which may hold
        # a "lab" of its own, off the import path.
        start = "import os, sys; os.chdir(sys.argv.pop(1)); "
        start += "sys.modules['debugpy'] = None; "  # no page has a debugger, which takes 7 MB
        start += "from ipykernel import kernelapp; kernelapp.launch_new_instance()"
        folder = str(arriving.get() or Path.cwd())
        launch = [sys.executable, "-P", "-c", start, folder, "-f", "{connection_file}"]
        options = ["--HistoryManager.enabled=False", "--InteractiveShellApp.ignore_cwd=True"]
        metadata = {"supported_encryption": ["curve"]}
        return KernelSpec(argv=launch + options, language="python", metadata=metadata)


class Kernels(AsyncMappingKernelManager):
    most = Int(0, help="for visitors, all together").tag(config=True)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)  # type: ignore[no-untyped-call]
        self.owners: dict[str, Path] = {}
        self._unheard: dict[str, asyncio.Task[Any] | None] = {}  # with what is sending its page
        self._sending: dict[str, asyncio.Task[Any] | None] = {}

    async def start_kernel(self, **options: Any) -> str:  # type: ignore[override]
        kernel_id = await self._start_if_room(options)
        self._sending[kernel_id] = asyncio.current_task()
        return kernel_id

    async def _start_if_room(self, options: dict[str, Any]) -> str:
        if not (visitor := arriving.get()):
            return await super().start_kernel(**options)
        if self._refusal(visitor):
            await self._end_abandoned(visitor)
        if refusal := self._refusal(visitor):
            raise visitors.NotForVisitors(refusal)
        kernel_id = str(uuid.uuid4())
        self.owners[kernel_id] = visitor  # before the first wait, as a class arrives all at once
        self._unheard[kernel_id] = asyncio.current_task()
        try:
            visitor.mkdir(exist_ok=True)
            options["env"] = options["env"] | _NO_GPU | {visitors.VARIABLE: str(visitor)}
            options["kernel_id"] = kernel_id
            return await super().start_kernel(**options)
        except BaseException:
            self.owners.pop(kernel_id, None)
            self._unheard.pop(kernel_id, None)
            raise

    def remove_kernel(self, kernel_id: str) -> Any:
        self.owners.pop(kernel_id, None)
        self._unheard.pop(kernel_id, None)
        self._sending.pop(kernel_id, None)
        return super().remove_kernel(kernel_id)

    async def end(self, kernel_id: str) -> None:
        """For a page that has gone. A kernel that is ended within its cell prints a traceback."""
        if sending := self._sending.get(kernel_id):
            await asyncio.wait([sending], timeout=_MOST_SECONDS_TO_SEND)
        await self.shutdown_kernel(kernel_id)  # type: ignore[no-untyped-call]

    async def end_undelivered(self) -> None:
        """End the kernel of the page that this task has just made, for a browser that had left."""
        for kernel_id, sending in list(self._sending.items()):
            if sending is asyncio.current_task():
                await self.shutdown_kernel(kernel_id)  # type: ignore[no-untyped-call]

    def hold(self, kernel_id: str) -> None:
        """A kernel with no connection is culled some minutes after this, or its last message."""
        kernel: Any = self.get_kernel(kernel_id)
        kernel.last_activity = datetime.now(UTC)
        self._unheard.pop(kernel_id, None)

    def notify_connect(self, kernel_id: str) -> None:
        super().notify_connect(kernel_id)  # type: ignore[no-untyped-call]
        self._unheard.pop(kernel_id, None)

    def notify_disconnect(self, kernel_id: str) -> None:
        """Or a page that was only being read would lose its kernel in any short gap."""
        super().notify_disconnect(kernel_id)  # type: ignore[no-untyped-call]
        if kernel_id in self:
            self.hold(kernel_id)

    def end_swollen(self) -> None:
        """Its page then offers a reload, as after any kernel's death."""
        for kernel_id in self.list_kernel_ids():
            if pid := getattr(self.get_kernel(kernel_id).provisioner, "pid", None):
                with suppress(psutil.Error):
                    memory = (process := psutil.Process(pid)).memory_info()
                    if memory.rss - getattr(memory, "shared", 0) > MOST_KERNEL_BYTES:
                        process.kill()

    async def _end_abandoned(self, visitor: Path) -> None:
        """A page that is reloaded while still blank cannot say goodbye. End the oldest such."""
        for kernel_id, sending in self._unheard.items():
            if self.owners[kernel_id] == visitor and sending and sending.done():
                del self._unheard[kernel_id]
                await self.shutdown_kernel(kernel_id, now=True)  # type: ignore[no-untyped-call]
                return

    def _refusal(self, visitor: Path) -> str | None:
        if list(self.owners.values()).count(visitor) >= MOST_PAGES_A_VISITOR:
            return (
                f"You have {MOST_PAGES_A_VISITOR} pages open on this shared server. "
                "Please close one, and this page will open."
            )
        if len(self.owners) >= self.most:
            return (
                f"All {self.most} places on this shared server are taken. "
                "Please wait: this page opens as soon as one is free."
            )
        return None


class OwnKernelsOnly(Authorizer):
    def is_authorized(self, handler: Any, user: Any, action: str, resource: str) -> bool:
        classroom, kernel_id = handler.settings["classroom"], handler.path_kwargs.get("kernel_id")
        owner = handler.kernel_manager.owners.get(kernel_id)
        return owner is None or bool(owner == classroom.folder_of(user))
