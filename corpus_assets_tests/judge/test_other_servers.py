"""The judge on servers that are busy, or that differ from vLLM."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets.engine import tether
from corpus_assets.llm import startup
from corpus_assets_tests.fake_vllm import completion, error, verdict
from corpus_assets_tests.judge.smollm import as_gguf
from corpus_assets_tests.waiting import eventually, free_port

TEXTS = [f"Document {n}." for n in range(100)]


@pytest.fixture
def judged(project, vllm):
    project.write("data/a.jsonl", TEXTS)
    return lambda **settings: project.recipe(vllm.stage(**settings)).build().texts


def test_a_busy_server_is_waited_for_and_then_asked_more_gently(vllm, judged):
    times = []

    def refuse(_):
        times.append(time.monotonic())
        return len(times) > 1 and times[-1] - times[1] < 1 and (*error(429, "Slow down"), "1")

    vllm.refuse = refuse
    assert judged(concurrency=16, retries=0) == TEXTS
    assert len(times) <= len(TEXTS) + 16


def test_the_limit_is_halved_until_the_server_keeps_up(vllm, judged):
    active = []

    def answer(_):
        active.append(1)
        try:
            time.sleep(0.01)
            return error(429, "Too many at once") if len(active) > 4 else verdict()
        finally:
            active.pop()

    vllm.answer = answer
    assert judged(concurrency=32, retries=0) == TEXTS and len(vllm.requests) < 250


@pytest.mark.parametrize(
    "refusal", [(*error(429, "Later"), "3600"), error(429, "insufficient_quota")]
)
def test_a_wait_that_is_too_long_stops_the_build_at_once(vllm, judged, refusal):
    vllm.refuse = lambda _: refusal
    with pytest.raises(CorpusError, match="takes no more requests"):
        judged()
    assert len(vllm.requests) == 1


@pytest.mark.parametrize("names_it", [True, False])
@pytest.mark.parametrize("key", ["chat_template_kwargs", "max_tokens", "response_format", "seed"])
def test_what_a_server_refuses_is_left_out(vllm, judged, key, names_it):
    vllm.needs_schema = False
    vllm.refuse = lambda sent: key in sent and error(400, f"Unknown: {key}" * names_it)
    assert judged(retries=0) == TEXTS and len(vllm.requests) < len(TEXTS) + 15
    assert vllm.requests[-1].keys() & {"max_tokens", "max_completion_tokens"}


def test_a_server_that_refuses_everything_says_why_at_the_first_document(vllm, judged):
    vllm.refuse = lambda _: error(400, "This model only embeds.")
    with pytest.raises(CorpusError, match="only embeds"):
        judged()
    assert len(vllm.requests) < 20


@pytest.mark.parametrize("form", ["```json\n{}\n```", "<think>{{a}}</think>Here it is: {}"])
def test_a_reply_may_be_wrapped(vllm, judged, form):
    content = verdict()[1]["choices"][0]["message"]["content"]
    vllm.answer = lambda _: completion(form.format(content))
    assert judged(retries=0) == TEXTS


def test_the_environments_proxy_is_used_but_not_for_a_server_nearby(vllm, judged, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(CorpusError, match="through the proxy"):
        judged(url="http://llm.example/v1")
    assert judged() == TEXTS
    monkeypatch.setenv("http_proxy", vllm.url.removesuffix("/v1"))
    assert judged(url="http://llm.example/v1", rubric="technical") == TEXTS


def test_torch_in_a_server_that_the_build_starts_listens_only_where_it_is_told():
    code = f"""
import psutil, torch.distributed as dist
store = next(dist.rendezvous("tcp://127.0.0.1:{free_port()}", 0, 1))
print([c.laddr.ip for c in psutil.Process().net_connections() if c.status == "LISTEN"])
"""
    own = os.environ | {"PYTHONPATH": str(Path(startup.__file__).parent)}
    listening = subprocess.check_output([sys.executable, "-c", code], env=own, text=True)
    assert listening.strip() == "['127.0.0.1']"


@pytest.mark.skipif(not shutil.which("llama-server"), reason="needs `llama-server` on the PATH")
def test_against_real_llama_cpp(project):
    texts = [
        "A pump's seals are checked monthly.",
        "水泵每月检查一次密封圈。",
        "图书馆周末延长开放时间。" * 400,
    ]
    project.write("data/a.jsonl", texts)
    port, log = free_port(), project.folder / "server.log"
    command = ["llama-server", "--model", str(as_gguf(project.folder)), "--ctx-size", "1536"]
    with log.open("wb") as output:
        server = tether.start([*command, "--host", "127.0.0.1", "--port", str(port)], stderr=output)
    try:
        assert eventually(lambda: "listening on" in log.read_text(errors="replace"))
        judge = {"backend": "vllm", "url": f"http://127.0.0.1:{port}", "max_tokens": 400}
        project.recipe({"judge": judge}).build()
    finally:
        tether.stop(server)
    assert len(project.ledger) == 3 and "no_verdict" not in project.reasons
    assert "exceeds the available context size" in log.read_text(errors="replace")
