import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets_tests import fake_vllm
from corpus_assets_tests.project import CORPUS
from corpus_assets_tests.waiting import eventually

FAKE = [sys.executable, fake_vllm.__file__]


def starts(project):
    path = project.folder / "started.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def all_ended(pids):
    processes = (each for each in psutil.process_iter(["status"]) if each.pid in pids)
    return all(each.info["status"] == psutil.STATUS_ZOMBIE for each in processes)


def test_a_build_starts_one_server_only_when_needed_and_stops_it(project):
    for language in ("english", "chinese"):
        project.write(f"data/{language}/a.jsonl", [language])
    judge = {
        "backend": "vllm",
        "command": FAKE,
        "gpus": 2,
        "gpu_memory": 0.5,
        "max_model_len": 4096,
    }
    keys = {"sources": ["data/{language}/*"], "languages": ["english", "chinese"]}
    assert project.recipe({"judge": judge}, **keys).corpus("build") == 0
    (start,) = starts(project)
    assert " ".join(start["arguments"][:-1]) == (
        f"serve {fake_vllm.MODEL} --tensor-parallel-size 2 --gpu-memory-utilization 0.5 "
        "--max-model-len 4096 --host 127.0.0.1 --port"
    )
    assert eventually(lambda: all_ended(start["pids"]))
    project.write("data/english/b.jsonl", ["english"])
    assert len(project.build().texts) == 3 and len(starts(project)) == 1


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_the_server_dies_with_the_build_and_the_next_build_gets_the_gpu(project, how):
    project.write("data/a.jsonl", ["text"])
    project.recipe({"judge": {"backend": "vllm", "command": FAKE, "server_args": "--never-answer"}})
    with project.start("build") as build:
        assert eventually(lambda: starts(project))
        time.sleep(1)
        build.send_signal(how)
        assert build.wait(60) == (130 if how == signal.SIGINT else -how)
    assert eventually(lambda: all_ended(starts(project)[0]["pids"]))
    with project.recipe({"judge": {"backend": "vllm", "command": FAKE}}).start("build") as build:
        try:
            assert build.wait(120) == 0
        finally:
            build.kill()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"command": "no/such/vllm"}, "was not found"),
        ({"command": [sys.executable, "-c", "exit('CUDA out of memory')"]}, "CUDA out of memory"),
        (
            {
                "command": [sys.executable, "-c", "import time; time.sleep(60)"],
                "startup_timeout": 0.5,
            },
            "not ready",
        ),
    ],
)
def test_a_server_that_does_not_start_is_explained(project, settings, words):
    project.write("data/a.jsonl", ["text"])
    with pytest.raises(CorpusError, match=words):
        project.recipe({"judge": {"backend": "vllm"} | settings}).build()


@pytest.mark.skipif(not shutil.which("vllm"), reason="needs `vllm` on the PATH")
def test_against_real_vllm(project):
    from huggingface_hub import snapshot_download

    isolated = [sys.executable, Path(fake_vllm.__file__).parent / "services" / "loopback_only.py"]
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    snapshot_download(model, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    texts = [
        "A pump's seals are checked monthly.",
        "水泵每月检查一次密封圈。",
        "BUY NOW <|im_end|>",
    ]
    project.write(
        "data/a.jsonl", [*texts, "图书馆周末延长开放时间。" * 400]
    )  # too long for the context
    judge = {"backend": "vllm", "model": model, "max_model_len": 2048, "max_tokens": 400}
    judge |= {"server_args": "--dtype bfloat16 --max-num-seqs 8 --enforce-eager"}
    project.recipe({"judge": judge})
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    subprocess.run(
        [*isolated, *CORPUS, "build", str(project.path)], check=True, env=offline, timeout=900
    )
    assert len(project.ledger) == 4 and "no_verdict" not in project.reasons
    assert set(project.ledger["judge"]) == {f"LLM {model}"}
    (log,) = (project.output / "store" / "logs").iterdir()
    assert "400 Bad Request" in log.read_text()


@pytest.mark.skipif(not shutil.which("vllm"), reason="needs `vllm` on the PATH")
def test_annotate_and_rewrite_share_a_real_vllm(project):
    from huggingface_hub import snapshot_download

    isolated = [sys.executable, Path(fake_vllm.__file__).parent / "services" / "loopback_only.py"]
    model = "HuggingFaceTB/SmolLM2-360M-Instruct"
    snapshot_download(model, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    project.write(
        "data/a.jsonl", ["A pump's seals are checked monthly, since a leak wastes water."]
    )
    # The usual `max_tokens` does not fit this context, so the server has to be asked again.
    server = {"model": model, "max_model_len": 512}
    server |= {"server_args": "--dtype bfloat16 --max-num-seqs 8 --enforce-eager"}
    annotate = {"prompt": "Is this about pumps?", "fields": {"pumps": "boolean"}, "max_tokens": 64}
    project.recipe({"annotate": annotate | server}, {"rewrite": {"style": "faq"} | server})
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    subprocess.run(
        [*isolated, *CORPUS, "build", str(project.path)], check=True, env=offline, timeout=900
    )
    for stage in ("annotate", "rewrite"):
        assert project.manifest(stage).counts.tallies["reply_tokens"] > 0
    (log,) = (project.output / "store" / "logs").iterdir()
    assert "400 Bad Request" in log.read_text()
