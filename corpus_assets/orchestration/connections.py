"""Reuses SQLAlchemy engines for the length of a build. On its own, Dagster makes a new engine and
compiles its SQL again for every event."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import dagster as dg
import sqlalchemy

BUSY_SECONDS = 30


@contextmanager
def kept_engines(instance: dg.DagsterInstance) -> Iterator[None]:
    """Reuses the engines of Dagster's SQLite event log, without changing what its files hold. Any
    other kind of storage is left alone."""
    log: Any = instance.event_log_storage
    if type(log).__name__ != "SqliteEventLogStorage":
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
