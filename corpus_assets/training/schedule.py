"""How a model is trained. Every arm of a comparison gets the same schedule."""

from dataclasses import dataclass

# The tiny model: a Llama of these sizes, with a vocabulary that is made for the comparison.
VOCABULARY, WIDTH, LAYERS, HEADS = 2048, 64, 1, 2
WARMUP = 0.1


@dataclass(frozen=True)
class Schedule:
    context: int
    rows: int  # in each step
    steps: int
    learning_rate: float

    @classmethod
    def of(cls, tokens: int, pretrained: bool, learning_rate: float | None = None) -> "Schedule":
        """It trains on at most `tokens`. The batch grows with them, so that a short run still has
        enough steps."""
        context, wanted, fewest, most = (512, 200, 1, 512) if pretrained else (64, 500, 4, 128)
        rows = min(most, max(fewest, tokens // (context * wanted)))
        # Above this rate, the tiny model's seeds differ by as much as the corpora do.
        rate = learning_rate or (1e-4 if pretrained else 2e-3)
        return cls(context, rows, max(1, tokens // (context * rows)), rate)

    @property
    def tokens(self) -> int:
        return self.context * self.rows * self.steps

    def share_of_rate(self, step: int) -> float:
        """Rises in a line, and then falls in a line to zero."""
        rising = max(1.0, WARMUP * self.steps)
        return min((step + 1) / rising, (self.steps - step) / max(1.0, self.steps - rising), 1)
