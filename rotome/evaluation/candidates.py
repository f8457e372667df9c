"""The recipes of a study, from the names and partial objects that users give."""

from dataclasses import dataclass, replace
from typing import Any, get_args

from pydantic import ValidationError

from rotome.errors import InputError, listing
from rotome.evaluation.options import EvaluateOptions, RecipeChoice, StudyOptions
from rotome.expression import recipe as expression
from rotome.proteins import recipe as proteins
from rotome.proteins.descriptors import DESCRIPTORS
from rotome.trees.recipe import Method

SVM = {"method": "svm"}

_CLASSIFIERS: dict[str, dict[str, Any]] = {
    **{method: {"method": method} for method in get_args(Method)},
    "rotboost-pca": {"method": "rotboost", "rotation": "pca"},
    "rotboost-ica": {"method": "rotboost", "rotation": "ica"},
    "svm": SVM,
}
_PRESETS: dict[str, dict[str, Any]] = {"expression": expression.PRESETS, "pairs": proteins.PRESETS}
_PARTS: dict[str, dict[str, dict[str, Any]]] = {
    "expression": {name: {"selector": name} for name in get_args(expression.SelectorName)},
    "pairs": {name: {"descriptor": name} for name in DESCRIPTORS},
}


@dataclass(frozen=True)
class Candidate:
    name: str
    recipe: Any
    """An ExpressionRecipe or a PairRecipe."""
    svm: bool = False
    """An SVM takes the place of the recipe's trees."""

    def described(self) -> dict[str, Any]:
        return self.recipe.model_dump(mode="json") | ({"classifier": SVM} if self.svm else {})


def candidates(kind: str, options: StudyOptions) -> list[Candidate]:
    """With distinct names. The first is the subject of the report."""

    def resolved(choice: RecipeChoice, base: Candidate, field: str) -> Candidate:
        try:
            return _resolve(kind, choice, base, options.seed)
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, e['loc'])) or 'it'}: {e['msg']}" for e in error.errors()]
            detail = f"The recipe for {kind} is not valid ({listing(faults, 3, '; ')})."
            raise InputError(detail, field=field) from error
        except InputError as error:
            raise InputError(error.detail, field=field) from error

    default = Candidate("default", _PRESETS[kind]["default"])
    base = resolved(options.recipe or "default", default, "recipe")
    if not isinstance(options, EvaluateOptions) or not options.recipes:
        return [base]
    found = [resolved(choice, base, "recipes") for choice in options.recipes]
    names = [candidate.name for candidate in found]
    return [
        replace(one, name=f"{one.name} ({number})") if names.count(one.name) > 1 else one
        for number, one in enumerate(found, start=1)
    ]


def _resolve(kind: str, choice: RecipeChoice, base: Candidate, seed: int) -> Candidate:
    presets = _PRESETS[kind]
    if isinstance(choice, str):
        known = {name: {"preset": name} for name in presets} | _PARTS[kind]
        known |= {name: {"classifier": name} for name in _CLASSIFIERS}
        name = choice.strip().casefold()
        if name not in known:
            raise InputError(
                f'There is no recipe "{choice}" for {kind}. Use {listing([*known], 30)}.'
            )
        choice = {"name": name, **known[name]}
    changes = dict(choice)
    if preset := changes.pop("preset", None):
        if not isinstance(preset, str) or preset not in presets:
            raise InputError(f"A preset for {kind} is one of {listing([*presets], 30)}.")
        base = Candidate(preset, presets[preset])
    name = str(changes.pop("name", f"{base.name}, changed" if changes else base.name))[:80]

    fields = {"seed": seed, **base.recipe.model_dump(exclude_defaults=True)}
    fields |= {key: part for key, part in base.recipe if hasattr(part, "method")}
    svm = base.svm
    if "classifier" in changes:
        given = changes["classifier"]
        if isinstance(given, str):
            changes["classifier"] = _CLASSIFIERS.get(given.casefold(), {"method": given})
            del fields["classifier"]
        if svm := changes["classifier"] == SVM:
            del changes["classifier"]
    for key, value in changes.items():
        # Settings carry over within a method, but mean something else to another.
        old: Any = fields.get(key)
        if isinstance(value, dict) and hasattr(old, "method"):
            same = value.get("method", old.method) == old.method
            value = old.model_dump() | value if same else value
        fields[key] = value
    return Candidate(name, type(base.recipe).model_validate(fields), svm)
