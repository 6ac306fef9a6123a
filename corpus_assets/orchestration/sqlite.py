"""Makes Dagster's SQLite storage cheaper to create and to use. This relies on its private parts."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

import dagster as dg
import sqlalchemy
from alembic.script import ScriptDirectory
from dagster._core.storage.event_log import sql_event_log
from dagster._core.storage.event_log.sqlite import sqlite_event_log
from dagster._core.storage.runs.sqlite import sqlite_run_storage
from dagster._core.storage.schedules.sqlite import sqlite_schedule_storage

BUSY_SECONDS = 30


def new_engine(address: str) -> sqlalchemy.Engine:
    engine = sqlalchemy.create_engine(address, connect_args={"timeout": BUSY_SECONDS})

    @sqlalchemy.event.listens_for(engine, "connect")
    def wait_less(connection: sqlite3.Connection, _: Any) -> None:
        # Dagster turns the write-ahead log on too, but only once it has synced each new table.
        with suppress(sqlite3.OperationalError):  # another process is creating the file
            connection.execute("PRAGMA journal_mode=WAL")
            # With that log, NORMAL cannot corrupt the file.
            connection.execute("PRAGMA synchronous=NORMAL")

    return engine


@contextmanager
def quick_storage() -> Iterator[None]:
    """On its own, Dagster makes a new engine for each query on runs, imports all of its
    migrations twice for each file that it creates, and serializes a check's event three times."""
    scripts: dict[str | None, ScriptDirectory] = {}
    read_scripts = ScriptDirectory.from_config

    @cache
    def engine(address: str) -> sqlalchemy.Engine:
        stack.callback((made := new_engine(address)).dispose)
        return made

    def scripts_of(config: Any) -> ScriptDirectory:
        if (folder := config.get_main_option("script_location")) not in scripts:
            scripts[folder] = read_scripts(config)
        return scripts[folder]

    def replace(owner: Any, name: str, value: Any) -> None:
        stack.callback(setattr, owner, name, vars(owner)[name])
        setattr(owner, name, value)

    with ExitStack() as stack:
        for module in (sqlite_event_log, sqlite_run_storage, sqlite_schedule_storage):
            replace(module, "create_engine", lambda address, **_: engine(address))
        replace(ScriptDirectory, "from_config", staticmethod(scripts_of))
        replace(sql_event_log, "serialize_value", _keeping_the_last(sql_event_log.serialize_value))
        yield


def _keeping_the_last(serialize: Callable[..., str]) -> Callable[..., str]:
    last: tuple[Any, str] = None, ""

    def once(value: Any, **options: Any) -> str:
        nonlocal last
        if options or not isinstance(value, dg.EventLogEntry):
            return serialize(value, **options)
        if (known := last)[0] is not value:
            known = last = value, serialize(value)
        return known[1]

    return once
