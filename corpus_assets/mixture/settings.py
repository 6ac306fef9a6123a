"""One phase of a mixture, as its recipe gives it."""

from typing import Annotated, Any

from pydantic import BeforeValidator, PositiveInt, model_validator

from corpus_assets.core.settings import Settings, Share


def _whole(value: Any) -> Any:
    """Accepts a number such as 4e9, which YAML reads as a string."""
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return value


class Phase(Settings):
    tokens: Annotated[PositiveInt, BeforeValidator(_whole)]
    shares: dict[str, Share]

    @model_validator(mode="after")
    def _add_up(self) -> "Phase":
        if abs((total := sum(self.shares.values())) - 1) > 1e-3:
            raise ValueError(f"the shares add up to {total:g}, not to 1.")
        return self

    def share_of(self, component: str) -> float:
        return self.shares.get(component, 0) / sum(self.shares.values())
