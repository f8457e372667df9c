from pydantic import Field

from app.inputs import LabelledSampleFields, ModelName, PairFields
from rotome.evaluation.options import EvaluateOptions, TrainOptions
from rotome.expression.samples import Samples
from rotome.proteins.pairs import Pairs
from worker.planning import Encodable


class LabelledFields(LabelledSampleFields, PairFields):
    @property
    def kind(self) -> str:
        return "expression" if self.holds_samples(("pairs", "proteins", "pssms")) else "pairs"

    def read(self, genes: list[str] | None = None) -> tuple[Samples | Pairs, Encodable | None]:
        if self.kind == "pairs":
            return self.read_pairs(labelled=True)
        return self.read_labelled(genes), None


class TrainRequest(TrainOptions, LabelledFields):
    name: ModelName = Field(description="What to call the model.")
    overwrite: bool = Field(False, description="Replace your model of that name, if you have one.")


class EvaluateRequest(EvaluateOptions, LabelledFields):
    model: ModelName | None = Field(
        None, description="Test this stored model on the data, in place of resampling a recipe."
    )
