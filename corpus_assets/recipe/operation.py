"""The keys that say when and where a recipe runs. None of them changes what it builds."""

import zoneinfo
from typing import Any, Literal

from pydantic import PositiveInt, field_validator, model_validator

from corpus_assets.core.errors import suggest
from corpus_assets.core.settings import Name, Output, Settings

WATCH_SECONDS = 30
NAMED_SCHEDULES = ("@hourly", "@daily", "@weekly", "@monthly")


class Schedule(Settings):
    cron: str
    timezone: str = "UTC"

    @model_validator(mode="before")
    @classmethod
    def _bare_line(cls, value: Any) -> Any:
        return {"cron": value} if isinstance(value, str) else value

    @field_validator("cron")
    @classmethod
    def _five_fields(cls, line: str) -> str:
        from croniter import croniter

        if len(line.split()) != 5 and line not in NAMED_SCHEDULES:
            raise ValueError(
                'needs five fields, such as "0 2 * * *": minute, hour, day, month, weekday.'
            )
        try:
            croniter.expand(line, strict=True)
        except ValueError as error:
            raise ValueError(f"is no cron line: {error}") from None
        return " ".join(line.split())

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if name not in (zones := zoneinfo.available_timezones()):
            near = suggest(name, zones)
            raise ValueError(
                f"unknown time zone. {near if len(near) < 99 else 'One is Asia/Shanghai.'}"
            )
        return name


class Operation(Settings):
    name: Name
    output: Output = None
    seed: int = 0
    engine: Literal["local", "ray"] = "local"
    schedule: Schedule | None = None
    # How often the sensor checks the sources for changes, in seconds.
    watch: PositiveInt | None = None

    @field_validator("watch", mode="before")
    @classmethod
    def _switch(cls, value: Any) -> Any:
        return {True: WATCH_SECONDS, False: None}[value] if isinstance(value, bool) else value
