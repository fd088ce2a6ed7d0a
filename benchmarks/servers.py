"""Servers on the loopback address that answer as late as a distant one."""

import asyncio
import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

LOOPBACK = "127.0.0.1"


@contextmanager
def delayed(port, delay):
    """Another port that leads to that one, with every request held back by `delay` seconds."""
    loop = asyncio.new_event_loop()

    async def forward(reader, writer, wait):
        with suppress(OSError):
            while data := await reader.read(1 << 20):
                if wait:
                    loop.call_later(wait, writer.write, data)
                else:
                    writer.write(data)
                    await writer.drain()
        loop.call_later(wait, writer.close)

    async def connect(from_client, to_client):
        from_server, to_server = await asyncio.open_connection(LOOPBACK, port, limit=1 << 20)
        await asyncio.gather(
            forward(from_client, to_server, delay), forward(from_server, to_client, 0)
        )

    server = loop.run_until_complete(asyncio.start_server(connect, LOOPBACK, 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield server.sockets[0].getsockname()[1]
    loop.call_soon_threadsafe(server.close)


@contextmanager
def xrootd_serving(folder):
    """The port of an xrootd server that lets this machine read the folder."""
    with socket.create_server((LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    settings = folder / "xrootd.cfg"
    settings.write_text(f"xrd.allow host localhost\nall.export {folder} r/o\n")
    user = ["-R", "nobody"] if os.geteuid() == 0 else []  # it refuses to run as root
    words = ["xrootd", "-I", "v4", "-p", str(port), "-c", settings, *user]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        time.sleep(1)
        try:
            yield port
        finally:
            server.kill()
