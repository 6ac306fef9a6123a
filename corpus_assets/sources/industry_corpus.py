"""The folder layout of BAAI's IndustryCorpus2, as downloaded."""

import re
from typing import NamedTuple

PREFIX = "IndustryCorpus2_"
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
LAYOUT = re.compile(rf"{PREFIX}(\w+)/(chinese|english)/(high|middle|low)/[^/]+$")


class Location(NamedTuple):
    dataset: str
    category: str
    language: str
    quality_bucket: str


def locate(path: object) -> Location | None:
    if not (match := LAYOUT.search(str(path))):
        return None
    suffix, language, bucket = match.groups()
    return Location(f"BAAI/{PREFIX}{suffix}", SUFFIXES.get(suffix, suffix), language, bucket)


def is_description(path: object) -> bool:
    """The card and the metadata that each sub-dataset has beside its language folders."""
    return bool(re.search(rf"/{PREFIX}[^/]*/[^/]*\.(md|json)$", str(path)))
