"""The folder layout of BAAI's IndustryCorpus2, as downloaded."""

import re
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from corpus_assets.core.categories import GENERAL, KNOWN
from corpus_assets.readers.patterns import WILDCARD

NAME = "IndustryCorpus2"
PREFIX = f"{NAME}_"
# The sub-dataset's suffix, where it is not our slug.
SUFFIXES = {
    "subject_education_education": "subject_education",
    "medicine_health_psychology_traditional_chinese_medicine": "health_medicine",
    "accommodation_catering_hotel": "hospitality_catering",
    "agriculture_forestry_animal_husbandry_fishery": "agriculture_fisheries",
    "current_affairs_government_administration": "politics_administration",
    "other_manufacturing": "manufacturing",
    "computer_communication": "computing_telecom",
    "news_media": "media_journalism",
    "fire_safety_food_safety": "safety_management",
    "other_information_services_information_security": "information_services",
    "literature_emotion": "literature_emotions",
    "water_resources_ocean": "water_marine",
    "electric_power_energy": "power_energy",
    "game": "gaming",
}
# Each industry is a data set of its own, and a folder of the combined one.
LAYOUT = re.compile(
    rf"(?:({PREFIX})|({NAME}/)|/)(\w+)/(chinese|english)/(high|middle|low)/([^/]+)$"
)


class Location(NamedTuple):
    dataset: str
    category: str
    language: str
    quality_bucket: str


def locate(path: object) -> Location | None:
    if not (match := LAYOUT.search(str(path))):
        return None
    own, combined, suffix, language, bucket, file = match.groups()
    category = SUFFIXES.get(suffix := suffix.removeprefix(PREFIX), suffix)
    # The combined download's folder may have any name.
    is_named = own or combined or f"{PREFIX}{suffix}/" in str(path)
    if not (is_named or (category in KNOWN and re.fullmatch(r"rank_\d+\.parquet", file))):
        return None
    return Location(f"BAAI/{PREFIX}{suffix}", category, language, bucket)


def is_download(name: str, path: Path) -> bool:
    """Whether a source's name or pattern says so, or the folders near the top of its path."""
    fixed = Path(*takewhile(lambda part: not WILDCARD.search(part), path.expanduser().parts))
    if NAME in name or not fixed.is_dir():
        return NAME in name
    industries = [*(each for each in KNOWN if each != GENERAL), *SUFFIXES]
    tops = [fixed.parent, fixed, fixed / NAME, fixed / "BAAI" / NAME]
    folders = (
        top / f"{prefix}{each}" for top in tops for prefix in ("", PREFIX) for each in industries
    )
    inside = (each for each in folders if each.is_relative_to(fixed) and each.is_dir())
    return any(locate(next(each.glob("*/*/rank_*"), "")) for each in inside)


def is_description(path: object) -> bool:
    """The card and the metadata that each data set has beside its folders."""
    return bool(re.search(rf"/{NAME}(_[^/]*)?/[^/]*\.(md|json)$", str(path)))
