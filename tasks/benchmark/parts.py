"""Each part of the data is generated and verified in a Prefect task of its own."""

from collections.abc import Callable, Sequence
from typing import Any

from prefect import task
from prefect.futures import PrefectFuture, as_completed

from ...gates.data import Dataset, Item
from ...gates.data.parts import Workers
from ...runtime import connections
from ...runtime.context import RunContext
from ..stage import ONCE

MOST_PARTS_AT_ONCE = 1000  # each has a thread here, also while a worker elsewhere does its work


@task(task_run_name="{action} {number}", **ONCE)
def part(action: str, number: int, work: Callable[[Any], None], item: object) -> None:
    work(item)


class MappedDataset(Dataset):
    def each(self, name: str, work: Callable[[Item], None], items: Sequence[Item], workers: Workers) -> None:
        """A task is submitted when the workers have room for it, so none begins after one has failed."""
        named, running = part.with_options(name=name), list[PrefectFuture[None]]()
        for position, item in enumerate(items, 1):
            while len(running) >= workers.parts_at_once():
                running.remove(finished := next(as_completed(running)))
                finished.result()
            running.append(named.submit(name, item if isinstance(item, int) else position, work, item))
        for finished in as_completed(running):
            finished.result()


def dataset_of(run: RunContext, scale: float) -> Dataset:
    workers = Workers()
    if connection := run.plan.request.dask:
        address = connections.scheduler_of(connection)
        from ...runtime.data.dask_cluster import DaskCluster

        workers = DaskCluster(connection, address, run.plan.benchmark)
    return MappedDataset(run.plan.benchmark, scale, run.progress, run.bucket, workers=workers)
