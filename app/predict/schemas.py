from pydantic import Field

from app.inputs import File, MaxRate, ModelName, PairFields, SampleFields


class PredictRequest(SampleFields, PairFields):
    model: ModelName | None = Field(
        None, description="One of `GET /models`. For pairs, the default is `human`."
    )
    max_false_positive_rate: MaxRate = 0.05
    explain: int = Field(
        0, ge=0, le=1000, description="List this many of the genes that drove each sample's label."
    )
    annotation: File = Field(None, description="A table of gene ids and readable names for them.")
    guards: bool = Field(
        True,
        description="False labels even samples that look like another scale or platform, with a"
        " note on each.",
    )
