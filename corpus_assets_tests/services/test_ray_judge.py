import pytest

from corpus_assets.models import vector_files, word_vectors
from corpus_assets.store.s3 import S3Path
from corpus_assets_tests.judge.test_embedded import MENU, sample
from corpus_assets_tests.services.test_ray import cluster  # noqa: F401


@pytest.fixture
def bare_nodes(request, s3, tmp_path_factory, monkeypatch):
    """Two nodes that have no models, and cannot download any. Returns their cache."""
    word_vectors.word_vectors()  # this process finds its own cache before the nodes get theirs
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("HF_HOME", str(cache))
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    request.getfixturevalue("cluster")
    return cache


def test_the_nodes_judge_with_word_vectors_from_the_store(project, s3, bare_nodes):
    project.write("data/a.jsonl", [sample("sports", 1), sample("health_medicine", 2), MENU])
    sources = [{"path": "data", "category": "sports"}]
    assert project.recipe("judge", sources=sources).build().reasons[1] == "off_topic"
    ledgers = [path.read_bytes() for path in sorted(project.export.glob("ledger/*"))]

    recipe = project.recipe("judge", sources=sources, engine="ray", output=s3.url)
    assert recipe.corpus("build") == 0
    assert [content for _, content in sorted(s3.read_all("export/ledger").items())] == ledgers
    [downloaded] = bare_nodes.rglob("*.safetensors")
    downloaded.unlink()  # it is large


def test_a_node_downloads_once_and_again_after_a_cut(s3, tmp_path, monkeypatch):
    def offline(*_, **__):
        raise FileNotFoundError("no network")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    monkeypatch.setattr("huggingface_hub.cached_assets_path", lambda *_: tmp_path)
    store, name = S3Path.parse(s3.url), vector_files.WEIGHTS
    (store / "tokenizers" / f"word_vectors.{name}").put(b"whole")
    path = vector_files.fetched(name, store)
    for left, found in ((b"wh", b"whole"), (b"WHOLE", b"WHOLE")):
        path.write_bytes(left)
        assert vector_files.fetched(name, store).read_bytes() == found
