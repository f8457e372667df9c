"""`rotome doctor`."""

from collections.abc import Iterator

import rotome
from app.commands.connecting import Url, connected
from app.commands.output import print_table

Finding = tuple[str, str, str]


def doctor(url: Url = None) -> None:
    """Say what is installed, and what each model still needs."""
    with connected(url) as client:
        cards = client.models()
        findings = [("server", "ok", f"Rotome {client.ready()['version']}")] if url else []
    unfetched = set()
    if not url:
        from rotome.proteins.weights import LANGUAGE_MODELS

        findings += _installed()
        unfetched = {name for name, own in LANGUAGE_MODELS.items() if not own.path.is_file()}
    for card in cards:
        remedy = card["remedy"]
        if card["kind"] == "pairs" and card["recipe"]["profile"] in unfetched:
            remedy = "Needs the language model's weights, as above."
        findings.append((f"model {card['name']}", "not ready" if remedy else "ready", remedy or ""))
    print_table(("what", "state", "detail"), findings)


def _installed() -> Iterator[Finding]:
    import platform
    import shutil

    from rotome.paths import data_dir
    from rotome.proteins.homology import database, programs
    from rotome.proteins.weights import LANGUAGE_MODELS

    yield "rotome", "ok", f"{rotome.__version__}, on Python {platform.python_version()}"
    yield (
        "data folder",
        "ok",
        f"{data_dir()}, {shutil.disk_usage(data_dir()).free / 1e9:.0f} GB free",
    )
    for name, weights in LANGUAGE_MODELS.items():
        if weights.path.is_file():
            yield name, "ok", f"{weights.title}, at {weights.path}"
        else:
            yield name, "missing", weights.remedy
    for program in ("psiblast", *database.BUILDERS):
        path = shutil.which(program)
        yield (
            program,
            "ok" if path else "missing",
            path or str(programs.installation_remedy(program)),
        )
    if found := database.installed():
        yield "sequence database", "ok", f"{found.release}, {found.sequences:,} sequences"
    else:
        yield "sequence database", "missing", database.NO_DATABASE
