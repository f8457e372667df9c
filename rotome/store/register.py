"""What workers say about themselves: the profile sources that each node has, and counters."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Row, delete, select

from rotome.store.database import Database
from rotome.store.tables import Now, counters, nodes

ANNOUNCE_SECONDS = 5
REMEMBERED_SECONDS = 600
"""Jobs wait this long for a silent node that alone has their profile source."""

_KNOWN = select(nodes, (Now() - nodes.c.seen_at).label("silence")).order_by(nodes.c.seen_at.desc())


def announce(database: Database, node: str, sources: dict[str, Any]) -> None:
    values = {"seen_at": Now(), "sources": sources}
    statement = database.insert(nodes).values(id=node, **values)
    with database.write() as connection:
        connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=values))
        connection.execute(delete(nodes).where(nodes.c.seen_at < Now() - REMEMBERED_SECONDS))


def known_nodes(database: Database) -> Sequence[Row[Any]]:
    """Each node's `id`, `sources` and seconds of `silence`, the latest heard first."""
    return database.rows(_KNOWN)


def live_nodes(database: Database) -> list[str]:
    return [node.id for node in known_nodes(database) if node.silence < 3 * ANNOUNCE_SECONDS]


def add_counts(database: Database, counts: Mapping[tuple[str, str], float]) -> None:
    statement = database.insert(counters)
    total = {"value": counters.c.value + statement.excluded.value}
    rows = [{"name": key[0], "label": key[1], "value": n} for key, n in sorted(counts.items())]
    with database.write() as connection:
        connection.execute(
            statement.on_conflict_do_update(index_elements=["name", "label"], set_=total), rows
        )


def counts(database: Database) -> Sequence[Row[Any]]:
    return database.rows(select(counters))
