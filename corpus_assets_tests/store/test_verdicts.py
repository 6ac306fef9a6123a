import json
import random
import shutil

import pytest

from corpus_assets.llm import cache
from corpus_assets.llm.cache import VerdictCache, key_of
from corpus_assets_tests.project import english

VERDICT = {
    "keep": True,
    "quality": "high",
    "content_type": "news",
    "reason": "好",
    "issue_tags": [],
}


def filled(folder, files, each=1):
    verdicts = VerdictCache(folder, tidy=False)
    for n in range(files * each):
        verdicts.put(key_of(str(n)), VERDICT | {"reason": str(n)})
        if n % each == each - 1:
            verdicts.flush()
    return [key_of(str(n)) for n in range(files * each)]


def test_any_changed_byte_costs_at_most_its_own_verdict_and_never_gives_a_wrong_one(tmp_path):
    keys, rng = filled(tmp_path, 1, each=3), random.Random(0)
    [path] = tmp_path.iterdir()
    content = path.read_bytes()
    for at, byte in enumerate(content):
        for new in {byte ^ 1, ord("\n"), rng.randrange(256)} - {byte}:
            path.write_bytes(content[:at] + bytes([new]) + content[at + 1 :])
            found = list(map(VerdictCache(tmp_path, tidy=False).get, keys))
            assert found.count(None) <= 1
            assert all(each in (None, VERDICT | {"reason": str(n)}) for n, each in enumerate(found))


def test_small_files_are_merged_while_verdicts_arrive_and_on_opening(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "FULL_BYTES", 4000)
    keys = filled(tmp_path, 100)
    assert len(list(tmp_path.iterdir())) == 100
    verdicts = VerdictCache(tmp_path)
    assert len(list(tmp_path.iterdir())) <= 5
    for n in range(100, 300):
        verdicts.put(key_of(str(n)), VERDICT | {"reason": str(n)})
        verdicts.flush()
        keys.append(key_of(str(n)))
    assert len(list(tmp_path.iterdir())) < 15 + cache.MOST_SMALL
    reasons = [each["reason"] for each in map(VerdictCache(tmp_path).get, keys)]
    assert reasons == list(map(str, range(300)))


def test_files_that_another_run_merges_meanwhile_are_still_found(tmp_path, monkeypatch):
    keys, listing = filled(tmp_path, 40), cache.files_below

    def overtaken(folder):
        found = listing(folder)
        monkeypatch.setattr(cache, "files_below", listing)
        VerdictCache(folder)
        return found

    monkeypatch.setattr(cache, "files_below", overtaken)
    assert all(map(VerdictCache(tmp_path).get, keys))


def test_the_first_releases_files_are_rewritten_and_the_earliest_verdict_wins(tmp_path):
    lines = [
        {"key": key_of("a"), "verdict": VERDICT},
        {"key": key_of("topic"), "verdict": [0.25, "Sports"]},
        {"key": key_of("damaged"), "verdict": VERDICT | {"quality": "hiGh"}},
    ]
    (tmp_path / f"{1:020}-0123456789ab.jsonl").write_text(
        "".join(json.dumps(e) + "\n" for e in lines)
    )
    later = {"key": key_of("a"), "verdict": VERDICT | {"keep": False}}
    (tmp_path / f"{2:020}-0123456789ab.jsonl").write_text(json.dumps(later) + "\n")
    for verdicts in (VerdictCache(tmp_path), VerdictCache(tmp_path)):
        assert verdicts.get(key_of("a")).items() >= VERDICT.items()
        assert verdicts.get(key_of("topic")) == [0.25, "Sports"] and not verdicts.get(
            key_of("damaged")
        )
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("old", [b'"high"', b'"verdict"'])
def test_verify_names_a_damaged_file_and_that_one_document_is_asked_again(
    project, vllm, capsys, old
):
    project.write("data/a.jsonl", [english(n) for n in range(5)])
    before = project.recipe(vllm.stage()).build().exported_bytes()
    path = min(project.output.glob("store/verdicts/*/*.jsonl"))
    path.write_bytes(path.read_bytes().replace(old, old[:-2] + b'x"', 1))
    assert project.corpus("verify") == 1 and f"{path.name} is damaged" in capsys.readouterr().out
    assert project.build().corpus("verify") == 0
    for folder in ("receipts", "manifests"):
        shutil.rmtree(project.output / "store" / folder)
    assert project.build().exported_bytes() == before and len(vllm.requests) == 6
