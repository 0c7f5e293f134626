"""Spreads jobs over Ray. A job's result follows from the job alone, so it can be run again."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch

from zoo.io.errors import ZooError, needed
from zoo.runtime.threads import Job, Result, cores, map_on_cores

log = logging.getLogger(__name__)

LOCAL = "local"
RETRIES = 10  # of a job whose worker dies
# Under `uv run`, Ray would package the folder that it starts in, which is site-packages.
_ENVIRONMENT = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # despite its name, on any system


class _Ray:
    def __init__(self, ray: Any, gpus: int) -> None:
        self._ray = ray
        self._run = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=RETRIES)(_run)
        self._shared = lru_cache(2)(ray.put)  # a search sends its data once, not each generation

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
        try:
            return self._ray.get([self._run.remote([self._shared(work)], job) for job in jobs])
        except self._ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except self._ray.exceptions.RayError as error:
            raise ZooError(f"Ray failed: {str(error).strip().splitlines()[0]}") from error


_active: ContextVar[_Ray | None] = ContextVar("ray", default=None)


def spread(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    otherwise: Callable[..., Iterable[Result]] = map_on_cores,
) -> list[Result]:
    """Runs the jobs on Ray's workers inside `on_ray`, and through `otherwise` outside it."""
    ray = _active.get()
    return list(otherwise(work, jobs)) if ray is None else ray.map(work, jobs)


def _run(shared: list[Any], job: Any) -> Any:
    torch.set_num_threads(1)  # the worker's process is ours
    return _fetched(shared[0])(job)


@lru_cache(2)
def _fetched(reference: Any) -> Any:
    return needed("ray", "ray").get(reference)


@contextmanager
def on_ray(address: str | None = LOCAL, gpus: int = 0) -> Iterator[None]:
    """Starts a Ray on loopback, or joins the cluster at `address`. None uses no Ray."""
    if address is None:
        yield
        return
    with patch.dict(os.environ, _ENVIRONMENT | (_LOOPBACK_ONLY if address == LOCAL else {})):
        ray = needed("ray", "ray")
        is_ours = not ray.is_initialized()
        if is_ours:
            _start(ray, address)
        token = _active.set(_Ray(ray, gpus))
        try:
            resources = ray.cluster_resources()
            if gpus > resources.get("GPU", 0):
                raise ZooError("This Ray has no GPU.")
            log.info("Ray has %d cores", resources.get("CPU", 0))
            yield
        finally:
            _active.reset(token)
            if is_ours:
                ray.shutdown()


def _start(ray: Any, address: str) -> None:
    options = {"num_cpus": cores(), "include_dashboard": False} if address == LOCAL else {}
    # Ray reads its environment once, on import, which the user's program may have done already.
    constants = {"RAY_ENABLE_UV_RUN_RUNTIME_ENV": False}
    constants |= {"ENABLE_RAY_CLUSTER": False} if address == LOCAL else {}
    with (
        # Workers import from the driver's folder first, where a user may have a `datamodules`.
        chdir(Path(__file__).parent.parent),
        # Even with statistics off, that server asks the clouds' metadata addresses where it runs.
        patch("ray._private.node.Node.start_api_server"),
        patch.multiple("ray._private.ray_constants", **constants),  # type: ignore[call-overload]
    ):
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
        except (OSError, ValueError, RuntimeError) as error:
            cause = " ".join(str(error).split())
            raise ZooError(f"Could not use the Ray at {address!r}: {cause}") from None
