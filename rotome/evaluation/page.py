"""A study's report as one HTML page that loads nothing."""

import base64
import json
from typing import Any

import jinja2

from rotome.evaluation.metrics import NAMES
from rotome.evaluation.plots import CAPTIONS, plot, plot_names

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("rotome.evaluation", "."),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["figure"] = lambda value: "" if value is None else f"{value:.3f}"


def html_report(data: dict[str, Any]) -> str:
    report = data["report"]
    images = {name: base64.b64encode(plot(data, name, "svg")).decode() for name in plot_names(data)}
    return _TEMPLATES.get_template("page.html").render(
        report=report,
        names=NAMES,
        images=images,
        panels=len(data["diversity"]),
        captions=CAPTIONS,
        recipe=json.dumps(report["recipe"], indent=2),
    )
