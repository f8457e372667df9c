from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from rotome.store.models import Entry
from worker.offers import Offers


class Card(BaseModel):
    """A model's recipe, training data and evaluation, and whether it can be used here."""

    model_config = ConfigDict(extra="allow")

    name: str
    kind: Literal["pairs", "expression"]
    shipped: bool = Field(description="Shipped models are read-only, and everyone sees them.")
    ready: bool = Field(description="Whether a worker has the model's profile source.")
    remedy: str | None = Field(description="What makes it ready.")
    checksum: str = Field(description="The SHA-256 of its file.")

    @classmethod
    def of(cls, entry: Entry, offers: Offers) -> Self:
        card = entry.card
        remedy = offers[card["recipe"]["profile"]].remedy if card["kind"] == "pairs" else None
        state = {"shipped": entry.shipped, "ready": not remedy, "remedy": remedy}
        return cls.model_validate({**card, **state, "name": entry.name, "checksum": entry.checksum})


class Cards(BaseModel):
    items: list[Card]
