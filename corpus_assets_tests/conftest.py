import pytest

from corpus_assets_tests.fake_vllm import FakeVllm
from corpus_assets_tests.project import Project


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    for name in ("DAGSTER_HOME", "CORPUS_RECIPES", "VLLM_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def vllm(monkeypatch):
    monkeypatch.setattr("corpus_assets.llm.client.FIRST_BACKOFF", 0.01)
    monkeypatch.setattr("corpus_assets.llm.connection.REFUSED_SECONDS", 0.08)
    monkeypatch.setattr("corpus_assets.llm.pace.FIRST_PAUSE", 0.01)
    with FakeVllm() as server:
        yield server
