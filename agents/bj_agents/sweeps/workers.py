"""Trains several runs in parallel, in local processes or on Ray."""

import logging
import multiprocessing
import signal
import socket
import tempfile
import threading
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bj_agents.base.settings import Settings
from bj_agents.runs.folder import contains_run, locked, replace_run, run_files
from bj_agents.runs.training import Status, train
from bj_gym._inputs.errors import InputError
from bj_gym._system.extras import require
from bj_gym._system.garbage_collector import collect_rarely
from bj_gym._system.signals import ignoring_ctrl_c

RunProgress = Callable[[Path, Status], None]
Outcomes = Generator[tuple[Path, str | None], None, None]
"""Yields each run's folder when the run ends, with the cause of failure or None."""


def train_locally(
    jobs: Mapping[Path, Settings], workers: int, progress: RunProgress | None
) -> Outcomes:
    """Train each run in its own process, so that a crash cannot affect another run."""
    context, waiting = multiprocessing.get_context("spawn"), list(jobs)
    running: dict[Any, tuple[Path, Any]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                folder, (receiver, sender) = waiting.pop(0), context.Pipe()
                process = context.Process(target=_local_job, args=(folder, jobs[folder], sender))
                with ignoring_ctrl_c():  # A worker is stopped through its pipe instead.
                    process.start()
                sender.close()
                running[receiver] = folder, process
            for ready in wait(list(running)):
                folder, process = running[ready]
                message = _receive(ready, process)
                if not isinstance(message, Status):
                    del running[ready]
                    process.join()
                    yield folder, message
                elif progress:
                    progress(folder, message)
    finally:
        for receiver in running:
            receiver.close()  # This tells the worker to save and stop, on every OS.
        for _, process in running.values():
            process.join()


def _receive(receiver: Any, process: Any) -> Any:
    """Return a worker's next message: a `Status`, the cause of its failure, or None on success."""
    try:
        return receiver.recv()
    except (EOFError, ConnectionError):
        process.join()
        return f"its process died with exit code {process.exitcode}"


def _local_job(folder: Path, settings: Settings, sender: Connection) -> None:
    def send(message: object) -> None:
        with suppress(OSError):
            sender.send(message)

    collect_rarely()
    threading.Thread(target=_stop_when_closed, args=(sender,), daemon=True).start()
    try:
        train(
            settings.algorithm, folder, resume=contains_run(folder), progress=send, **vars(settings)
        )
        send(None)
    except (Exception, KeyboardInterrupt) as error:
        send(_cause(error))


def _stop_when_closed(connection: Connection) -> None:
    with suppress(EOFError, OSError):
        connection.recv()
    signal.raise_signal(signal.SIGTERM)  # Training saves and stops. Until then, the worker exits.


def train_on_ray(jobs: Mapping[Path, Settings], address: str) -> Outcomes:
    """Train the runs on Ray. Run folders are sent as bytes, so no shared disk is needed."""
    import ray

    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except (RuntimeError, ConnectionError, ValueError) as error:  # as when the versions differ
        raise InputError(f"cannot join Ray at {address}: {' '.join(str(error).split())}") from None
    try:
        max_cpus = max(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"])
        threads = {folder: getattr(settings, "threads", 1) for folder, settings in jobs.items()}
        if max(threads.values()) > max_cpus:  # Ray would wait for ever.
            raise InputError(
                f"a run needs {max(threads.values())} CPUs, but no Ray node has more than "
                f"{max_cpus:g}; lower threads, or add a node"
            )
        remote = ray.remote(_ray_job)
        running = {
            remote.options(num_cpus=threads[folder]).remote(settings, _pack(folder)): folder
            for folder, settings in jobs.items()
        }
        while running:
            (ready,), _ = ray.wait(list(running))
            folder, failure = running.pop(ready), None
            try:
                _unpack(ray.get(ready), folder)
            except (ray.exceptions.RayError, OSError, InputError) as error:
                failure = _cause(getattr(error, "cause", None) or error)
            yield folder, failure
    finally:
        ray.shutdown()


def check_ray(address: str) -> None:
    """Reject an unreachable address at once. Ray itself would retry for many minutes."""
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


def _ray_job(settings: Settings, files: dict[str, bytes]) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "run")
        _unpack(files, folder)
        train(settings.algorithm, folder, resume=contains_run(folder), **vars(settings))
        return _pack(folder)


def _pack(folder: Path) -> dict[str, bytes]:
    with locked(folder):
        return run_files(folder)


def _unpack(files: dict[str, bytes], folder: Path) -> None:
    with locked(folder):
        replace_run(folder, files)


def _cause(error: BaseException) -> str:
    text = " ".join(str(error).split())[:300]
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}".rstrip(": ")
