"""The trainers' own code on our exports. `make test-trainers` installs it."""

import json
import math
import os
import re
import subprocess
from pathlib import Path

import pytest

from corpus_assets_tests.project import english
from corpus_assets_tests.tiny_tokenizer import GPT2, save_word_tokenizer

pytestmark = pytest.mark.skipif(
    "TRAINERS_PYTHON" not in os.environ, reason="run by `make test-trainers`"
)
RANKS = 8

LOADERS = f"""
import json
from datatrove.utils.dataset import DatatroveFolderDataset
from megatron.core.datasets.indexed_dataset import IndexedDataset
from swift.dataset import load_dataset
from torch.utils.data import DistributedSampler
from transformers import AutoTokenizer

def by_rank(rows):
    return [[rows[n] for n in DistributedSampler(rows, {RANKS}, rank)] for rank in range({RANKS})]

# nanotron takes the width of an id, and the tokenizer, from this line.
name, width = open("export/nanotron/train/pretrain.ds.metadata").readline().split("|")
windows = DatatroveFolderDataset("export/nanotron/train", seq_len=2, token_size=int(width))
indexed = IndexedDataset("export/megatron/pretrain")
rows, _ = load_dataset(["export/ms_swift_pretrain/pretrain_00000.jsonl"])
json.dump(
    {{
        "megatron": by_rank([indexed[n].tolist() for n in range(len(indexed))]),
        "nanotron": by_rank([windows[n]["input_ids"].tolist() for n in range(len(windows))]),
        "ms_swift": by_rank([row["messages"][0]["content"] for row in rows]),
        "end": AutoTokenizer.from_pretrained(name).eos_token_id,
    }},
    open("read.json", "w"),
)
"""
TINY_MODEL = """
from transformers import LlamaConfig, LlamaForCausalLM
sizes = dict(hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
LlamaForCausalLM(LlamaConfig(vocab_size=50257, **sizes)).save_pretrained("tiny")
"""


def run(project, *command):
    programs = Path(os.environ["TRAINERS_PYTHON"]).absolute().parent
    private = dict.fromkeys(["HF_HOME", "MODELSCOPE_CACHE"], str(project.folder))
    private |= {"HF_HUB_OFFLINE": "1", "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(command, check=True, env=os.environ | private, cwd=project.output)


def test_every_rank_of_each_loader_gets_its_share_of_the_documents(project):
    project.write("data/a.jsonl", [f"w{n} w65536" for n in range(2 * RANKS + 1)])
    tokenizer = save_word_tokenizer(project.folder / "words", 151_643)
    exports = ["megatron", "nanotron", "ms_swift"]
    project.recipe({"split": {"validation": 1}}, tokenizer=tokenizer, exports=exports).build()
    run(project, "python", "-c", LOADERS)
    read = json.loads((project.output / "read.json").read_text())
    expected = [
        [[int(text.split()[0][1:]), 65_536, 151_643] for text in rank] for rank in read["ms_swift"]
    ]
    assert read["megatron"] == read["nanotron"] == expected and read["end"] == 151_643
    assert len({text for rank in read["ms_swift"] for text in rank}) == 2 * RANKS


def test_the_cards_swift_command_trains_every_weight(project):
    from transformers import AutoTokenizer

    project.write("data/a.jsonl", [f"The pump is checked. {english(n, 8)}" for n in range(40)])
    project.recipe({"split": {"validation": 4}}, exports=["ms_swift"]).build()
    run(project, "python", "-c", TINY_MODEL)
    AutoTokenizer.from_pretrained(GPT2).save_pretrained(project.output / "tiny")
    command = re.search(r"(?s)swift pt .*?(?=\n```)", (project.export / "README.md").read_text())[0]
    small = "--model_type llama --template dummy --use_cpu true --torch_dtype float32 --max_steps 6"
    small += " --learning_rate 0.03 --logging_steps 1 --gradient_accumulation_steps 1"
    small += " --report_to none --output_dir trained --add_version false"
    run(project, "bash", "-c", f"{command.replace('MODEL', 'tiny')} {small}")
    saved = project.output / "trained" / "checkpoint-6"
    history = json.loads((saved / "trainer_state.json").read_text())["log_history"]
    losses = [each["loss"] for each in history if "loss" in each]
    assert len(losses) == 6 and losses[-1] < losses[0] < 2 * math.log(50257)
    assert any("eval_loss" in each for each in history)
    assert (saved / "model.safetensors").exists() and not (saved / "adapter_config.json").exists()
