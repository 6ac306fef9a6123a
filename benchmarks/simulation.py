"""Forecasts a build on a cluster from the tasks that `cluster.py` measured.

A task takes its CPU time, plus an assumed wait for each request to S3 and for each byte moved.
Each round of tasks ends before the next begins. A round gets tasks in proportion to the corpus,
drawn from the measured ones and given to the first free core. Three things do not scale that way:
the task that joins dedup's links gets longer, rows take more passes to reach more buckets, and the
building process's own CPU time is added whole, as if the cluster waited for all of it.
"""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from corpus_assets.store.exchange import ON_S3

SIZES = {"1 TB": 1e6, "10 TB": 1e7}
CORES = (64, 512)
SECONDS_A_REQUEST, BYTES_A_SECOND = 0.02, 50e6  # for each core
# The rounds that deal rows into buckets, each with the round that has a task for each bucket.
DEALING = {"_send_values": "_send_links", "_send": "_drop_copies", "_keep": "_counted"}


@dataclass(frozen=True)
class Run:
    megabytes: float
    documents: int
    builder_cpu: float
    rounds: list[dict]

    def tasks(self) -> dict[tuple[str, str], np.ndarray]:
        """The CPU time, requests and bytes of each. The partitions' rounds count as one, since they
        run at once."""
        found = defaultdict(list)
        for each in self.rounds:
            found[each["step"], each["work"]] += each["tasks"]
        return {name: np.array(each) for name, each in found.items()}

    def walls(self) -> dict[tuple[str, str], np.ndarray]:
        seconds = [1, SECONDS_A_REQUEST, 1 / BYTES_A_SECOND]
        return {name: each @ seconds for name, each in self.tasks().items()}


def seconds_on(cores: int, walls: np.ndarray, factor: float) -> float:
    free = [0.0] * cores
    for wall in np.random.default_rng(0).choice(walls, round(len(walls) * factor)):
        heapq.heapreplace(free, free[0] + wall)
    return max(free)


def passes(buckets: float) -> int:
    return max(1, math.ceil(math.log(buckets, ON_S3[0])))


def forecast(small: Run, large: Run, megabytes: float, cores: int) -> dict[str, float]:
    """The seconds of each step."""
    factor, walls, seconds = megabytes / large.megabytes, large.walls(), defaultdict(float)
    for (step, work), mine in walls.items():
        if work == "samples":  # one for each partition, whatever its size
            seconds[step] += max(mine)
        elif work == "_joined":
            seconds["joining dedup's links"] += factor * sum(mine)
        elif work != "_passed_on":
            more = 0
            if work == "_sent":  # about four slices make a file
                more = passes(4 * factor * len(walls[step, "_write"])) - 1
            elif work in DEALING:
                more = passes(factor * len(walls[step, DEALING[work]])) - 1
            # A further pass is taken to cost what the first did, though it only moves the rows.
            seconds[step] += (1 + more) * seconds_on(cores, mine, factor)
    a_megabyte = (large.builder_cpu - small.builder_cpu) / (large.megabytes - small.megabytes)
    seconds["the building process"] = small.builder_cpu + a_megabyte * megabytes
    return seconds


def report(small: Run, large: Run) -> None:
    print("Measured: each round's tasks, CPU-seconds, requests and gigabytes")
    for (step, work), mine in large.tasks().items():
        cpu, requests, size = mine.sum(axis=0)
        print(f"  {step:14}{work:20}{len(mine):6}{cpu:8.1f}{requests:8.0f}{size / 1e9:7.2f}")
    cases = [(name, cores) for name in SIZES for cores in CORES]
    found = [forecast(small, large, SIZES[name], cores) for name, cores in cases]
    print("Simulated, in minutes:", ", ".join(f"{name} on {cores} cores" for name, cores in cases))
    for step in found[0]:
        print(f"  {step:24}" + "".join(f"{each[step] / 60:8.1f}" for each in found))
    print(f"  {'in all':24}" + "".join(f"{sum(each.values()) / 60:8.1f}" for each in found))
