"""Runs a sweep's training in other processes, here or on Ray."""

import io
import logging
import multiprocessing
import socket
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bj_agents.runs import RECORD, write_atomically
from bj_agents.settings import Settings
from bj_agents.training import train
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.extras import require

Outcomes = Iterator[tuple[Path, str | None]]
"""Each run's folder as it ends, with the cause if it failed."""


def train_locally(jobs: Mapping[Path, Settings], workers: int) -> Outcomes:
    """A process for each run, so that even a crash takes no other run with it."""
    context, waiting = multiprocessing.get_context("spawn"), list(jobs)
    running: dict[Any, tuple[Path, Any]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                folder, (receiver, sender) = waiting.pop(0), context.Pipe(duplex=False)
                process = context.Process(
                    target=_local_job, args=(folder, jobs[folder].to_dict(), sender)
                )
                process.start()
                sender.close()
                running[receiver] = folder, process
            ended: list[Any] = wait(list(running))
            for ready in ended:
                folder, process = running.pop(ready)
                process.join()
                try:
                    yield folder, ready.recv()
                except EOFError:
                    yield folder, f"its process died with the code {process.exitcode}"
    finally:
        for _, process in running.values():
            process.terminate()  # A trainer saves a checkpoint on this.
        for _, process in running.values():
            process.join()


def _local_job(folder: Path, settings: dict[str, Any], sender: Connection) -> None:
    try:
        train(out=folder, resume=True, **settings)
        sender.send(None)
    except (Exception, KeyboardInterrupt) as error:
        sender.send(_cause(error))


def train_on_ray(jobs: Mapping[Path, Settings], address: str) -> Outcomes:
    """Run folders travel as bytes, both ways, so no disk is shared."""
    import ray

    ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    try:
        remote = ray.remote(_ray_job)
        running = {
            remote.options(num_cpus=getattr(settings, "threads", 1)).remote(
                settings.to_dict(), _pack(folder)
            ): folder
            for folder, settings in jobs.items()
        }
        while running:
            (ready,), _ = ray.wait(list(running))
            folder, failure = running.pop(ready), None
            try:
                _unpack(ray.get(ready), folder)
            except (ray.exceptions.RayError, OSError) as error:
                failure = _cause(getattr(error, "cause", None) or error)
            yield folder, failure
    finally:
        ray.shutdown()


def check_ray(address: str) -> None:
    """Refuse a wrong address at once, which Ray itself would retry for many minutes."""
    require("ray", "ray")
    import ray

    if address in ("auto", "local"):
        return
    try:
        parts = urlsplit(address if "//" in address else "//" + address)
        if not (parts.hostname and parts.port):
            raise InputError("it must be HOST:PORT, ray://HOST:PORT or auto")
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
        if not parts.scheme and parts.hostname in ("localhost", "127.0.0.1"):
            address += f", which Ray takes to mean {ray.util.get_node_ip_address()}"
            socket.create_connection(
                (ray.util.get_node_ip_address(), parts.port), timeout=10
            ).close()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach Ray at {address}: {error}") from None


def _ray_job(settings: dict[str, Any], begun: bytes) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "run")
        _unpack(begun, folder)
        train(out=folder, resume=True, **settings)
        return _pack(folder)


def _pack(folder: Path) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in filter(Path.is_file, folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return packed.getvalue()


def _unpack(packed: bytes, folder: Path) -> None:
    """The record goes last, so that a run is marked finished only once it is whole."""
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        names = archive.namelist()
        archive.extractall(folder, [name for name in names if name != RECORD])
        if RECORD in names:
            write_atomically(folder / RECORD, lambda file: file.write(archive.read(RECORD)))


def _cause(error: BaseException) -> str:
    text = " ".join(str(error).split())[:300]
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}".rstrip(": ")
