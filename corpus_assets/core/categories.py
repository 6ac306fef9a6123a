"""The built-in categories: IndustryCorpus2's 22 industries, and `general`."""

from pathlib import Path

import yaml

from corpus_assets.core.settings import Settings


class Category(Settings):
    name: str
    # The topic, as the judges are told it. Without a description, they do not test the topic.
    description: str | None = None
    # Vacancies, duties and CVs are rejected unless a category is about them.
    wants_employment: bool = False


GENERAL = "general"

# Every command reads this file, so it takes the compiled parser if there is one.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_ENTRIES = yaml.load(Path(__file__).with_suffix(".yaml").read_bytes(), _LOADER)

BUILT_IN = {
    slug: Category(name=entry["name"], description=entry["description"])
    for slug, entry in _ENTRIES.items()
} | {GENERAL: Category(name="General")}

# IndustryCorpus2's other industries. A recipe can list them, but the topic test was not trained on
# them, and they are no rivals in it.
FURTHER = {
    slug: Category(name=name, description=description)
    for slug, name, description in [
        (
            "mathematics_statistics",
            "Mathematics & Statistics",
            "Mathematics, proofs, probability and statistics",
        ),
        (
            "computer_programming_code",
            "Programming",
            "Programming, source code and software development",
        ),
        (
            "artificial_intelligence_machine_learning",
            "AI & Machine Learning",
            "Artificial intelligence, machine learning and data science",
        ),
        ("biomedicine", "Biomedicine", "Biology, genetics, biotechnology and drug research"),
        ("aerospace", "Aerospace", "Aircraft, rockets, satellites and space flight"),
        ("mining", "Mining", "Mines, ores, coal, minerals and geology"),
        ("petrochemical", "Petrochemicals", "Oil, gas, refining, chemicals and plastics"),
        (
            "technology_scientific_research",
            "Science & Technology",
            "Science, research, inventions and engineering",
        ),
    ]
}
KNOWN = BUILT_IN | FURTHER

# Keyed by description, so that a category which a recipe redefines loses its built-in subtopics.
SUBTOPICS: dict[str | None, list[str]] = {
    entry["description"]: entry["subtopics"] for entry in _ENTRIES.values()
}
