"""Which profile sources and programs the workers have, and what to do about one that they lack."""

import threading
import time
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, get_args

from rotome.errors import NotReadyError
from rotome.proteins.homology.programs import installation_remedy
from rotome.proteins.profiles import SourceName
from rotome.proteins.sources import source_status
from rotome.proteins.weights import DEFAULT_SOURCE, LANGUAGE_MODELS, LARGE_SOURCE
from rotome.store import register
from rotome.store.database import Database
from worker.logs import log

CLUSTERING = "clustering"
ALL = (*get_args(SourceName), CLUSTERING)
_RETRY_SECONDS = 60


class Offer(NamedTuple):
    fingerprint: str | None
    release: str | None
    remedy: str | None
    """None when the source is ready."""


Offers = dict[str, Offer]


def tag(name: str, fingerprint: str | None) -> str:
    """What a part needs. It holds the fingerprint, so that a job never mixes two databases."""
    return f"{name}:{fingerprint}"


def tags(offers: Offers) -> set[str]:
    return {
        "",
        *(tag(name, offer.fingerprint) for name, offer in offers.items() if not offer.remedy),
    }


def _local_offer(name: Any, on_demand: bool) -> Offer:
    if name == CLUSTERING:
        return Offer("", None, installation_remedy("mmseqs"))
    status = source_status(name)
    fetchable = on_demand and LANGUAGE_MODELS[name].downloadable
    return Offer(status.fingerprint, status.release, None if fetchable else status.remedy)


def local_offers(
    names: Sequence[str] = ALL, on_demand: Collection[str] = LANGUAGE_MODELS.keys()
) -> Offers:
    """The language models in `on_demand` count as ready if they may yet be downloaded."""
    return {name: _local_offer(name, name in on_demand) for name in names}


def worker_offers() -> Offers:
    """Workers leave the default weights to `WeightsFetch`, and do other jobs meanwhile."""
    return local_offers(on_demand=[LARGE_SOURCE])


def _registered(database: Database) -> list[Offers]:
    return [
        {name: Offer(**offer) for name, offer in node.sources.items()}
        for node in register.known_nodes(database)
    ]


def registered_offers(database: Database) -> Offers:
    """For each source, the offer of the node last heard from that has it ready."""
    nodes = _registered(database)
    if not nodes:  # The first worker has yet to start. It will fetch the weights when it does.
        return local_offers()
    ready = {name: o for offers in nodes[::-1] for name, o in offers.items() if not o.remedy}
    return nodes[0] | ready


def unmet(database: Database, needs: str) -> str | None:
    """Why no worker can take the parts with this tag; None if one can."""
    if any(needs in tags(offers) for offers in _registered(database)):
        return None
    offer = registered_offers(database)[needs.partition(":")[0]]
    return offer.remedy or "The workers' sequence database changed during the job. Submit it again."


class WeightsFetch:
    """Fetches the default language model in the background. Jobs that need it wait in the queue."""

    def __init__(self) -> None:
        self._failure: str | None = None
        threading.Thread(target=self._fetch, daemon=True).start()

    def offers(self, names: Sequence[str] = ALL) -> Offers:
        if (failure := self._failure) is None:
            return local_offers(names)
        offers = local_offers(names, on_demand=())
        if DEFAULT_SOURCE in offers and offers[DEFAULT_SOURCE].remedy:
            offers[DEFAULT_SOURCE] = offers[DEFAULT_SOURCE]._replace(remedy=failure)
        return offers

    def _fetch(self) -> None:
        while True:
            try:
                LANGUAGE_MODELS[DEFAULT_SOURCE].fetch()
                self._failure = None
            except (NotReadyError, OSError) as error:
                if self._failure is None:
                    log.warning(f"{error} Expression models work meanwhile.")
                self._failure = str(error)
            time.sleep(_RETRY_SECONDS)
