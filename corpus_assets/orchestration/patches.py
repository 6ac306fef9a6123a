"""What this package changes in Dagster's own behaviour. It is why Dagster's version is pinned."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import dagster as dg
import sqlalchemy
from dagster._core.execution.plan.instance_concurrency_context import InstanceConcurrencyContext
from dagster._core.storage.tags import EXTERNALLY_MANAGED_ASSETS_TAG

BUSY_SECONDS = 30
SLOT_SECONDS = 1.0


def sleep_while_waiting_for_a_slot() -> None:
    """Dagster's in-process executor works out a pause of no time, and so spins."""

    def pause(self: InstanceConcurrencyContext) -> float:
        return SLOT_SECONDS if self.has_pending_claims() else 0.0

    InstanceConcurrencyContext.interval_to_next_pending_claim_check = pause  # type: ignore[method-assign]


@contextmanager
def slot_in(pool: str | None, context: dg.OpExecutionContext) -> Iterator[None]:
    """Takes a pool's slot for an op that needs one only for some of its mapping keys."""
    step = f"{context.op.name}[{context.get_mapping_key()}]"
    with InstanceConcurrencyContext(context.instance, context.run) as slots:
        if pool and not slots.claim(pool, step):
            context.log.info(f"Waiting for a slot in the pool `{pool}`.")
            while not slots.claim(pool, step):
                time.sleep(SLOT_SECONDS)
        try:
            yield
        finally:
            slots.free_step(step)


def quiet_output(run: dg.DagsterRun) -> Iterator[dg.Output]:
    """An asset's output, which lets later steps run. Without this, Dagster would record a
    materialization of every partition in the run, those that failed too."""
    tags: Any = run.tags  # this process's copy
    tags[EXTERNALLY_MANAGED_ASSETS_TAG] = "true"
    try:
        yield dg.Output(None)
    finally:
        del tags[EXTERNALLY_MANAGED_ASSETS_TAG]


@contextmanager
def kept_engines(instance: dg.DagsterInstance) -> Iterator[None]:
    """Reuses the engines of Dagster's SQLite event log, which on its own makes a new one and
    compiles its SQL again for every event. Any other kind of storage is left alone."""
    log: Any = instance.event_log_storage
    if type(log).__name__ != "SqliteEventLogStorage" or "run_connection" in vars(log):
        yield
        return
    own_connection = log.run_connection

    def engine(shard: str, **pooling: Any) -> sqlalchemy.Engine:
        with own_connection(shard):  # creates the tables
            address = log.conn_string_for_shard(shard)
        made = sqlalchemy.create_engine(address, connect_args={"timeout": BUSY_SECONDS}, **pooling)
        # With a write-ahead log, NORMAL cannot corrupt the file, and it waits less on the disk.
        sqlalchemy.event.listen(
            made, "connect", lambda connection, _: connection.execute("PRAGMA synchronous=NORMAL")
        )
        return made

    index = engine("index")
    # A run's connection is closed after each event, since the UI follows a run by watching its
    # file, and the file changes only when the connection closes.
    of_run = lru_cache(maxsize=1)(lambda run: engine(run, poolclass=sqlalchemy.NullPool))
    log.index_connection, log.run_connection = index.begin, lambda run_id: of_run(run_id).begin()
    try:
        yield
    finally:
        del log.index_connection, log.run_connection
        index.dispose()
