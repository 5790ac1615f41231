"""Starts kernels on ports that no other process can take first.

Jupyter finds a free port by binding it and letting it go, so kernels that start side by side may be given the same one.
This provisioner keeps each port bound, without listening. Linux then gives it to nobody who asks for any port,
and lets the kernel, which also sets SO_REUSEADDR, listen on it.
"""

import socket
from typing import Any

from jupyter_client.provisioning import LocalProvisioner


class Provisioner(LocalProvisioner):
    held: tuple[socket.socket, ...] = ()

    async def pre_launch(self, **kwargs: Any) -> dict[str, Any]:
        manager = self.parent
        if manager.transport == "tcp" and not self.held:
            manager.cache_ports = False
            for channel in ["shell", "iopub", "stdin", "hb", "control"]:
                holder = socket.socket()
                holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                holder.bind((manager.ip, 0))
                setattr(manager, channel + "_port", holder.getsockname()[1])
                self.held += (holder,)
        return await super().pre_launch(**kwargs)

    async def cleanup(self, restart: bool = False) -> None:
        if not restart:
            for holder in self.held:
                holder.close()
        await super().cleanup(restart)
