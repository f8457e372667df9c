"""Training and evaluation: proteins are summarised once, then each fold is a part of its own."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rotome.arrays import FloatArray
from rotome.evaluation.options import EvaluateOptions, StudyOptions, TrainOptions
from rotome.expression.samples import Samples
from rotome.model_file import ModelFile
from rotome.proteins.pairs import Pairs
from rotome.proteins.recipe import PairRecipe
from rotome.store import models
from rotome.store.jobs import Part, Plan
from rotome.store.queue import Output
from worker.offers import CLUSTERING
from worker.parcels import pack
from worker.planning import Encodable, Planner, scored_by
from worker.work import DRAWING_DATA, REPORT, Work

if TYPE_CHECKING:
    from rotome.evaluation.plan import Plan as StudyPlan
    from rotome.evaluation.study import Outcome, Study

_TASK_SECONDS = 5
_OPTIONS: dict[str, type[StudyOptions]] = {"train": TrainOptions, "evaluate": EvaluateOptions}


def _summarising(
    planner: Planner, encodable: Encodable | None, recipes: list[PairRecipe]
) -> tuple[list[Part], dict[str, Any]]:
    """Parts that encode each protein once a source, and the options that find their output."""
    parts, counts, releases = [], {}, {}
    for source in dict.fromkeys(recipe.profile for recipe in recipes):
        assert encodable is not None
        own = {at: r.model_dump(mode="json") for at, r in enumerate(recipes) if r.profile == source}
        new = planner.encoding_parts("studies.summarise", source, encodable, recipes=own)
        parts += new
        counts[source], releases[source] = len(new), planner.release(source, encodable)
    return parts, {"summarised": [counts[r.profile] for r in recipes], "releases": releases}


def plan(
    planner: Planner,
    data: Samples | Pairs,
    encodable: Encodable | None,
    options: TrainOptions | EvaluateOptions,
    name: str | None = None,
    overwrite: bool = False,
) -> Plan:
    from rotome.evaluation.plan import Plan as StudyPlan

    kind = "train" if isinstance(options, TrainOptions) else "evaluate"
    study = StudyPlan(data, options)
    preparing, shared = _summarising(planner, encodable, study.pair_recipes)
    shared |= {"kind": kind, "study": options.model_dump(mode="json", exclude_unset=True)}
    if study.needs_clusters:
        needs = planner.needs(CLUSTERING)
        preparing.insert(0, Part("studies.cluster", _TASK_SECONDS, shared, needs=needs))
    tasks = [Part("studies.run", _TASK_SECONDS, {**shared, "task": n}) for n in range(study.tasks)]
    finishing = [Part("studies.finish", 1, {**shared, "name": name, "overwrite": overwrite})]
    stages = [stage for stage in (preparing, tasks, finishing) if stage]
    return Plan(kind, stages, {"data": pack(data)}, model=name)


def plan_assessment(
    planner: Planner,
    entry: models.Entry,
    data: Samples | Pairs,
    encodable: Encodable | None,
    options: EvaluateOptions,
) -> Plan:
    from rotome.evaluation import stored

    stored.check(_file(planner.database, planner.owner, entry.name, entry.checksum), data, options)
    recipes = [PairRecipe.model_validate(entry.card["recipe"])] if encodable else []
    preparing, shared = _summarising(planner, encodable, recipes)
    shared["study"] = options.model_dump(mode="json", exclude_unset=True)
    stages = [stage for stage in (preparing, [Part("studies.assess", 1, shared)]) if stage]
    return scored_by(entry, Plan("evaluate", stages, {"data": pack(data)}))


def _file(*address: Any) -> ModelFile:
    return ModelFile.from_bytes(models.read(*address))


def summarise(work: Work) -> Output:
    encodings = list(work.encodings())
    return Output(
        blobs={
            f"summaries/{at}/{work.options['number']}": pack(
                PairRecipe.model_validate(recipe).summarise(encodings)
            )
            for at, recipe in work.options["recipes"].items()
        }
    )


def _summaries(work: Work) -> list[FloatArray]:
    return [
        np.concatenate([work.blob(f"summaries/{at}/{number}") for number in range(count)])
        for at, count in enumerate(work.options["summarised"])
    ]


def _study_plan(work: Work) -> "StudyPlan":
    from rotome.evaluation.plan import Plan as StudyPlan

    options = _OPTIONS[work.options["kind"]].model_validate(work.options["study"])
    return StudyPlan(work.blob("data"), options)


def cluster(work: Work) -> Output:
    return Output(blobs={"clusters": pack(_study_plan(work).cluster(work.threads, work.progress))})


def _study(work: Work) -> "Study":
    from rotome.evaluation.study import Study

    def build() -> Study:
        study = _study_plan(work)
        clusters = work.blob("clusters") if study.needs_clusters else None
        return Study(study, _summaries(work), clusters)

    return work.kept("study", build)


def run(work: Work) -> Output:
    task = work.options["task"]
    return Output(blobs={f"task/{task}": pack(_study(work).run(task, work.threads, work.progress))})


def _reported(work: Work, outcome: "Outcome", **about: Any) -> Output:
    from rotome.evaluation.plots import plot_names

    plots = {name: f"/jobs/{work.part.job_id}/plots/{name}" for name in plot_names(outcome.data)}
    report = {
        **about,
        **outcome.report,
        "profile_releases": work.options["releases"],
        "plots": plots,
    }
    texts = {REPORT: report, DRAWING_DATA: outcome.data}
    return Output(
        blobs={name: json.dumps(t, allow_nan=False).encode() for name, t in texts.items()}
    )


def finish(work: Work) -> Output:
    study = _study(work)
    outcome = study.finish([work.blob(f"task/{task}") for task in range(study.plan.tasks)])
    if outcome.model is None:
        return _reported(work, outcome)
    name = work.options["name"]
    for release in work.options["releases"].values():
        outcome.model.card["profile_release"] = release
    trained = models.NewModel(name, outcome.model, work.options["overwrite"])
    return replace(_reported(work, outcome, model=name), model=trained)


def assess(work: Work) -> Output:
    from rotome.evaluation import stored

    named = {key: work.options[key] for key in ("model", "model_checksum")}
    outcome = stored.assess(
        _file(work.database, work.options["owner"], *named.values()),
        work.blob("data"),
        EvaluateOptions.model_validate(work.options["study"]),
        next(iter(_summaries(work)), None),
        work.threads,
        work.progress,
    )
    return _reported(work, outcome, **named)
