from pydantic import Field

from app.inputs import MaxRate, ModelName, ProteinFields, Sequences
from rotome.proteins.screen import Keep


class ScreenRequest(ProteinFields, Keep):
    targets: Sequences = Field(
        None, description="Score `proteins` against these, and not against each other."
    )
    model: ModelName = Field("human", description="One of `GET /models`.")
    max_false_positive_rate: MaxRate = 0.05
