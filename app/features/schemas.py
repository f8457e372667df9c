from pydantic import Field

from app.inputs import LabelledSampleFields, ModelName, ProteinFields
from rotome.evaluation.options import RecipeChoice
from rotome.proteins.descriptors import DescriptorName
from rotome.proteins.profiles import SourceName


class FeaturesRequest(LabelledSampleFields, ProteinFields):
    profile: SourceName | None = Field(
        None, description="Where profiles come from. Default: the model's, else `language-model`."
    )
    descriptor: DescriptorName | None = Field(
        None,
        description="Default: the model's, else `matrix` (PᵀP / L). `2dpca` needs axes, and"
        " without a `model` takes those of the shipped human one.",
    )
    model: ModelName | None = Field(None, description="Use this model's recipe.")
    recipe: RecipeChoice | None = Field(
        None, description="For expression: a preset, a gene selector's name, or a recipe object."
    )
