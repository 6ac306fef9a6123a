from collections import Counter

import yaml

from corpus_assets.cli import main
from corpus_assets.recipe.categories import BUILT_IN
from corpus_assets.recipe.load import load_recipe
from corpus_assets.recipe.partitions import Partition
from corpus_assets_tests.project import Project


def test_the_industry_template_builds_and_every_stage_has_work(project):
    assert main(["init", str(project.folder)]) == 0
    project.export = project.folder / "build" / "industry" / "export"
    stages = Counter(project.build().ledger["stage"])
    assert stages.total() == 150 and stages["rules"] == 18
    assert stages["judge"] >= 15 and stages["dedup"] >= 7 and stages[None] >= 90
    recipe = load_recipe(project.path)
    assert list(recipe.categories) == list(BUILT_IN)
    film = recipe.stages[0].by_partition[Partition("film_entertainment", "chinese")]
    assert (film.max["perplexity"], film.max["word_rep_ratio"], film.min["quality_score"]) == (
        900,
        0.1,
        3.5,
    )


def test_nothing_is_overwritten(project, capsys):
    project.write("recipe.yaml", "mine")
    assert main(["init", str(project.folder)]) == 1
    assert project.path.read_text() == "mine" and "exists" in capsys.readouterr().err


def test_from_fits_the_recipe_to_the_files(project, capsys):
    for name in ("sports/zh/1", "sports/en/1", "gaming/en/2"):
        project.write(f"files/{name}.jsonl", [{"text": name, "perplexity": 5}])
    project.write("files/sports/en/broken.jsonl", b"\xff\xd8 not text")
    project.write("files/forum.csv", "url;post\nu1;A long message about pumps and their seals.\n")
    project.write("files/notes/a.txt", "A note.")
    project.write("files/photo.png", b"\x89PNG")
    new = Project(project.folder / "new")
    assert main(["init", str(new.folder), "--from", str(project.folder / "files")]) == 0
    skipped = [line for line in capsys.readouterr().out.splitlines() if line.startswith("Skipped")]
    assert len(skipped) == 2 and "photo.png" in skipped[0] and "broken.jsonl" in skipped[1]
    text = new.path.read_text()
    assert "perplexity" in text and "quality_score" not in text
    recipe = yaml.safe_load(text)
    assert recipe["categories"] == ["sports", "gaming", "general"]
    assert {"path": "../files/forum.csv", "text": "post"} in recipe["sources"]
    new.export = new.folder / "build" / "industry" / "export"
    assert Counter(new.build().ledger["category"]) == {"sports": 2, "gaming": 1, "general": 2}


def test_from_nothing_readable_writes_nothing(project, capsys):
    assert (
        main(["init", str(project.folder / "new"), "--from", str(project.folder / "*.jsonl")]) == 1
    )
    assert "matches no file" in capsys.readouterr().out and not (project.folder / "new").exists()
