"""The weights that come with the package. `benchmarks/embedded_judge.py` makes them."""

from pathlib import Path

SHIPPED = Path(__file__).parent / "weights" / "quality.safetensors"
SHIPPED_TOPICS = SHIPPED.with_name("topics.safetensors")
