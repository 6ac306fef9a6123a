"""The LLM stages on a list of servers, some of them slow, busy, wrong or gone."""

import threading

import dagster as dg
import pytest

from corpus_assets.build.driver import build_steps
from corpus_assets.core.errors import CorpusError
from corpus_assets.llm import client, connection, pool
from corpus_assets.orchestration.resources import VllmResource
from corpus_assets.recipe.load import load_recipe
from corpus_assets_tests.fake_vllm import FakeVllm, completion, error, verdict
from corpus_assets_tests.waiting import free_port

TEXTS = [f"Document {n}." for n in range(150)]


@pytest.fixture
def other():
    with FakeVllm() as server:
        yield server


@pytest.fixture
def judged(project, vllm, other):
    """Builds with no retries, requires a verdict on every document, and returns the notes."""
    project.write("data/a.jsonl", TEXTS)

    def judged(**settings):
        usual = {"url": [other.url, vllm.url], "concurrency": 4, "retries": 0}
        pipeline, notes = project.recipe(vllm.stage(**usual | settings)).pipeline(), []
        build_steps(pipeline, pipeline.wanted, workers=1, say=notes.append)
        assert project.texts == TEXTS
        return notes

    return judged


def kill(server):
    server.shutdown()
    server.server_close()


def test_each_server_is_filled_to_its_own_limit(vllm, other, judged):
    met, active, most = threading.Event(), [], []
    together = threading.Barrier(8, met.set, timeout=20)

    def answer_as(server):
        def answer(_):
            active.append(server)
            most.append(active.count(server))
            if len(server.requests) > 1 and not met.is_set():  # the first goes alone
                together.wait()
            active.remove(server)
            return verdict()

        return answer

    vllm.answer, other.answer = answer_as(vllm), answer_as(other)
    assert judged() == [] and met.is_set() and max(most) == 4
    assert len(vllm.requests) + len(other.requests) == len(TEXTS)


def test_a_slow_server_holds_up_only_what_it_has_taken(vllm, other, judged):
    rest_is_done = threading.Event()

    def quickly(_):
        if len(vllm.requests) >= len(TEXTS) - 4:
            rest_is_done.set()
        return verdict()

    vllm.answer, other.answer = quickly, lambda _: rest_is_done.wait(20) and verdict()
    assert judged() == [] and 1 <= len(other.requests) <= 8


def test_a_pause_is_kept_only_by_the_server_that_asked_for_it(vllm, other, judged):
    other.refuse = lambda _: (*error(429, "Slow down"), "300")
    assert judged() == [] and (len(other.requests), len(vllm.requests)) == (1, len(TEXTS))


def test_each_server_has_its_own_dialect(vllm, other, judged):
    other.refuse = lambda sent: "seed" in sent and error(400, "Unknown: seed")
    assert judged() == []
    assert all("seed" in sent for sent in vllm.requests) and "seed" not in other.requests[-1]


def dies(server):
    def answer(_):
        if len(server.requests) < 10:
            return verdict()
        kill(server)
        raise ConnectionError

    server.answer = answer


def hangs(server):
    server.refuse = lambda _: len(server.requests) >= 10 and server.awake.clear()


def answers_as_another_model(server):
    server.answer = lambda _: (200, verdict(keep=False)[1] | {"model": "tiny.gguf"})


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (kill, "does not answer"),
        (dies, "does not answer"),
        (hangs, "does not answer"),
        (lambda server: setattr(server, "answer", lambda _: error(500, "Oops")), "in a row"),
        (lambda server: setattr(server, "answer", lambda _: error(200, "Not loaded")), "in a row"),
        (lambda server: setattr(server, "answer", lambda _: completion("!!!!")), "in a row"),
        (lambda server: setattr(server, "key", "another"), "VLLM_API_KEY"),
        (lambda server: setattr(server, "model", "another"), "does not exist"),
        (answers_as_another_model, "`tiny.gguf`"),
    ],
)
def test_the_loss_of_one_costs_no_verdict(vllm, other, judged, monkeypatch, fault, words):
    monkeypatch.setattr(connection, "QUIET_SECONDS", 1.0)
    monkeypatch.setattr(pool, "MOST_FAILURES", 5)
    fault(other)
    (note,) = judged()
    assert other.url in note and words in note and "1 of 2 servers" in note


def test_a_server_that_comes_back_is_used_again(vllm, other, judged, monkeypatch):
    monkeypatch.setattr(client, "WATCH_SECONDS", 0.02)
    monkeypatch.setattr(pool, "RETRY_SECONDS", 0.02)
    other.key, is_used = "not yet", threading.Event()

    def once_the_other_is_used(_):
        if len(vllm.requests) > 20:
            other.key = None
            is_used.wait(20)
        return verdict()

    vllm.answer = once_the_other_is_used
    other.refuse = lambda sent: "Document " in sent["messages"][-1]["content"] and is_used.set()
    _, back = judged()
    assert is_used.is_set() and f"{other.url} answers again" in back


def test_one_that_has_just_come_back_takes_over_from_the_last(vllm, other, judged):
    other.key = "not yet"

    def swap(_):
        if len(vllm.requests) == 30:
            other.key, vllm.key = None, "no longer"

    vllm.refuse = swap
    assert "answers again" in judged(concurrency=1)[-1] and len(vllm.requests) == 30


def test_the_loss_of_all_stops_the_build_and_names_each(vllm, other, judged):
    dies(vllm)
    other.key = "another"
    with pytest.raises(CorpusError, match="None of the 2 servers") as stop:
        judged(concurrency=1)
    assert f"{vllm.url} does not answer" in str(stop.value)
    assert f"{other.url} refused" in str(stop.value)
    other.key = None
    judged()
    assert len(other.requests) == len(TEXTS) - 9


def test_a_document_that_every_server_fails_is_only_without_a_verdict(project, vllm, other):
    project.write("data/a.jsonl", ["awkward", *TEXTS])
    vllm.answer = other.answer = lambda text: error(500, "Oops") if "awkward" in text else verdict()
    project.recipe(vllm.stage(url=[vllm.url, other.url], retries=1)).build()
    assert project.reasons[0] == "no_verdict" and project.texts == TEXTS
    assert len(vllm.requests) + len(other.requests) == len(TEXTS) + 4


def test_another_list_is_no_change_and_is_not_exported(project, vllm, other, judged):
    judged()
    assert not any(b"127.0.0.1" in content for content in project.exported_bytes().values())
    project.recipe(vllm.stage(url=[vllm.url, "http://127.0.0.1:1"], concurrency=4, retries=0))
    assert project.build().ran == []


def test_a_rewrite_survives_the_loss_of_one(project, vllm):
    project.write("data/a.jsonl", [text := "The pump has a seal, which is checked every month."])
    vllm.needs_schema, vllm.answer = False, lambda _: completion(text)
    urls = [f"http://127.0.0.1:{free_port()}", vllm.url]
    project.recipe({"rewrite": {"prompt": "Say it plainly.", "url": urls, "retries": 0}})
    assert project.build(until="rewrite").manifest("rewrite").counts.pending == 0
    assert len(vllm.requests) == 1


@pytest.mark.parametrize(
    "url", ["http://me:secret@a/v1", "http://:secret@a", "http://a?key=secret"]
)
def test_a_key_in_a_url_is_refused_and_not_repeated(project, vllm, url):
    project.write("data/a.jsonl", TEXTS)
    with pytest.raises(CorpusError, match="no credentials") as refusal:
        project.recipe(vllm.stage(url=[vllm.url, url])).pipeline()
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("url", [["http://a", "http://b/v1/"], dg.EnvVar("SERVERS")])
def test_dagsters_resource_takes_a_list_or_a_variable(project, vllm, url, monkeypatch):
    monkeypatch.setenv("SERVERS", "http://a, http://b")
    project.write("data/a.jsonl", TEXTS)
    with dg.build_resources({"vllm": VllmResource(url=url)}) as resources:
        recipe = resources.vllm.applied_to(load_recipe(project.recipe(vllm.stage()).path))
    assert recipe.stages[0].base.urls == ("http://a/v1", "http://b/v1")
