"""The keys that say when and where a recipe runs. None of them changes what it builds."""

import re
import zoneinfo
from typing import Any, Literal

from pydantic import PositiveInt, field_validator, model_validator

from corpus_assets.errors import suggest
from corpus_assets.recipe.settings import Name, Output, Settings

WATCH_SECONDS = 30
CRON_FIELDS = {
    "minute": (0, 59),
    "hour": (0, 23),
    "day": (1, 31),
    "month": (1, 12),
    "weekday": (0, 7),
}
CRON_PART = r"(\*|\d+(-\d+)?|[A-Za-z]{3}(-[A-Za-z]{3})?)(/[1-9]\d*)?"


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
        if line in ("@hourly", "@daily", "@weekly", "@monthly"):
            return line
        if len(fields := line.split()) != len(CRON_FIELDS):
            raise ValueError(f'needs five fields, such as "0 2 * * *": {", ".join(CRON_FIELDS)}.')
        for field, (name, (least, most)) in zip(fields, CRON_FIELDS.items(), strict=True):
            numbers = map(int, re.findall(r"(?<![/\d])\d+", field))
            well_formed = all(re.fullmatch(CRON_PART, part) for part in field.split(","))
            if not well_formed or any(not least <= number <= most for number in numbers):
                raise ValueError(f"`{field}` is no {name}, which runs from {least} to {most}.")
        return " ".join(fields)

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
    # Seconds between the sensor's looks at the sources.
    watch: PositiveInt | None = None

    @field_validator("watch", mode="before")
    @classmethod
    def _switch(cls, value: Any) -> Any:
        return {True: WATCH_SECONDS, False: None}[value] if isinstance(value, bool) else value
