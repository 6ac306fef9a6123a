import json

import pytest
import yaml

from corpus_assets.cli import main
from corpus_assets.core.errors import CorpusError
from corpus_assets_tests.crawls import page, response
from corpus_assets_tests.office.office_files import lines, pdf, prose, wrapped
from corpus_assets_tests.project import chinese
from corpus_assets_tests.rewriting.llm import rewriting
from corpus_assets_tests.selection.topics import about, mixed
from corpus_assets_tests.services.ray_nodes import quiet_environment

# A task holds its node until the other has one too, or a quick node could take them all.
# The first worker to meet document 1500 is killed.
FUNCTIONS = """
import os, signal, time
from pathlib import Path

def noted(text):
    here = Path(__file__).parent
    if "RAY_JOB_ID" in os.environ:
        import ray
        (here / f"node-{ray.get_runtime_context().get_node_id()}").touch()
        deadline = time.monotonic() + 120
        while len(list(here.glob("node-*"))) < 2:
            if time.monotonic() > deadline:
                raise TimeoutError("No task has reached the other node.")
            time.sleep(0.1)
        if text.endswith(" 1500") and not (here / "killed").exists():
            (here / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)

def failing(text):
    raise ValueError("no")
"""


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    for name, value in quiet_environment(tmp_path_factory.mktemp("home")).items():
        monkeypatch.setenv(name, value)
    from ray.cluster_utils import Cluster

    nodes = Cluster()
    for _ in range(2):
        nodes.add_node(
            num_cpus=1,
            node_ip_address="127.0.0.1",
            include_dashboard=False,
            object_store_memory=2**27,
        )
    monkeypatch.setenv("RAY_ADDRESS", nodes.address)
    yield
    nodes.shutdown()


def test_two_nodes_and_a_killed_worker_give_the_local_bytes(project, cluster):
    project.write("own.py", FUNCTIONS)
    for file in range(8):
        project.write(
            f"data/{file}.jsonl",
            [f"{chinese(n % 1700)} {n}" for n in range(file * 250, file * 250 + 250)],
        )
    project.write("data/crawl.warc", response("https://pumps.example/", page()))
    project.write("data/manual.pdf", pdf([lines(wrapped(prose(1)))]))
    stages = ["rules", {"filter": {"function": "own.py:noted"}}, "dedup"]
    local = project.recipe(*stages).build().exported_bytes()
    assert (
        project.reasons.count("duplicate_near") == 300 and not (project.folder / "killed").exists()
    )

    assert project.recipe(*stages, engine="ray", output="on_ray").corpus("build") == 0
    project.export = project.folder / "on_ray" / "export"
    assert project.exported_bytes() == local and (project.folder / "killed").exists()
    assert len(list(project.folder.glob("node-*"))) == 2
    with pytest.raises(CorpusError, match=r"^`failing` failed on document"):
        project.recipe({"filter": {"function": "own.py:failing"}}, engine="ray").build()


def test_selecting_rewriting_and_comparing_on_ray_and_s3_give_the_local_result(
    project, s3, cluster, vllm
):
    project.write("data/a.jsonl", mixed(engines=100, baking=100))
    project.write("seeds.jsonl", [about("engines", -n) for n in range(1, 9)])
    project.write("held.jsonl", [about("engines", -n) for n in range(11, 31)])
    stages = [{"score": {"like": "seeds.jsonl"}}, {"select": {"by": "score", "top": 0.5}}]
    recipes = {
        "web": {"languages": "english", "sources": "data", "stages": stages},
        "faq": {"sources": [{"recipe": "web.yaml"}], "stages": [rewriting(vllm)()]},
        "trial": {
            "compare": ["web.yaml:documents", "faq.yaml"],
            "eval": "held.jsonl",
            "tokens": 10_000,
            "seeds": 2,
        },
    }
    for engine, place in (("local", "out"), ("ray", s3.url)):
        for name, recipe in recipes.items():
            keys = {"name": name, "engine": engine, "output": f"{place}/{name}"}
            project.write(f"{name}.yaml", yaml.safe_dump(keys | recipe))
        assert main(["build", str(project.folder / "trial.yaml"), "--workers", "1"]) == 0
    local = (project.folder / "out/trial/export/comparison.json").read_bytes()
    assert s3.read_all("trial/export")["comparison.json"] == local
    assert json.loads(local)["arms"]["faq.yaml"]["documents"] == 100
