"""Training and evaluation in one process, by the tasks that the service spreads over workers."""

from typing import Any

from rotome.arrays import FloatArray
from rotome.evaluation.options import EvaluateOptions, TrainOptions
from rotome.evaluation.plan import Plan
from rotome.evaluation.report import Outcome
from rotome.evaluation.stored import assess, check
from rotome.evaluation.study import Study
from rotome.expression.samples import Samples
from rotome.model_file import ModelFile
from rotome.progress import Progress, silent, span
from rotome.proteins.cache import FolderCache, cached_encodings
from rotome.proteins.model import PairModel
from rotome.proteins.pairs import Pairs
from rotome.proteins.recipe import PairRecipe
from rotome.proteins.sources import open_source


def train(
    data: Samples | Pairs, *, threads: int = 1, progress: Progress = silent, **options: Any
) -> Outcome:
    """A calibrated model and its report. `options` are the fields of `TrainOptions`."""
    return carry_out(Plan(data, TrainOptions(**options)), threads, progress)


def evaluate(
    data: Samples | Pairs,
    *,
    model: ModelFile | None = None,
    threads: int = 1,
    progress: Progress = silent,
    **options: Any,
) -> Outcome:
    """Resample recipes, or test a `model`. `options` are the fields of `EvaluateOptions`."""
    asked = EvaluateOptions(**options)
    if model is None:
        return carry_out(Plan(data, asked), threads, progress)
    check(model, data, asked)
    summaries = None
    if isinstance(data, Pairs):
        recipe = PairModel.from_file(model).recipe
        summaries = summarise(recipe, data.proteins.sequences, threads, span(progress, 0, 0.9))
    return assess(model, data, asked, summaries, threads, span(progress, 0.9, 1))


def carry_out(plan: Plan, threads: int = 1, progress: Progress = silent) -> Outcome:
    """Encode the proteins if there are any, run every task, and finish."""
    recipes = plan.pair_recipes
    n_steps = plan.needs_clusters + len(recipes) + plan.tasks
    steps = (span(progress, i / n_steps, (i + 1) / n_steps) for i in range(n_steps))
    clusters = plan.cluster(threads, next(steps)) if plan.needs_clusters else None
    sequences = plan.data.proteins.sequences if isinstance(plan.data, Pairs) else []
    study = Study(plan, [summarise(r, sequences, threads, next(steps)) for r in recipes], clusters)
    return study.finish([study.run(task, threads, step) for task, step in enumerate(steps)])


def summarise(
    recipe: PairRecipe, sequences: list[str], threads: int = 1, progress: Progress = silent
) -> FloatArray:
    """The recipe's summaries, with encodings kept in the per-user cache folder."""
    source = open_source(recipe.profile, threads)
    return recipe.summarise(cached_encodings(source, sequences, FolderCache(), progress))
