"""The feature cache in SQL, shared by all workers and bounded in size."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from sqlalchemy import BigInteger, bindparam, delete, func, literal, select, update

from rotome.store.database import Database
from rotome.store.tables import Now, features

_WANTED = features.c.key.in_(bindparam("keys", expanding=True))
# Use is recorded once a day, so that a hit is almost always a read alone.
_STALE = (features.c.used_at < Now() - 86_400).label("stale")
_GET = select(features.c.key, features.c.data, _STALE).where(_WANTED)
_HELD = select(features.c.key).where(_WANTED)


def _batches(keys: Iterable[str]) -> Iterator[dict[str, list[str]]]:
    ordered = sorted(keys)
    return ({"keys": ordered[start : start + 1000]} for start in range(0, len(ordered), 1000))


class SqlCache:
    """A `rotome.proteins.cache.FeatureCache` that counts its hits and misses as `level`."""

    def __init__(self, database: Database, counts: Counter[tuple[str, str]], level: str) -> None:
        self.database = database
        self.level = level
        self.counts = counts

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        found = {}
        for batch in _batches(keys):
            rows = self.database.rows(_GET, batch)
            found.update({row.key: row.data for row in rows})
            if any(row.stale for row in rows):
                with self.database.write() as connection:
                    connection.execute(update(features).where(_WANTED).values(used_at=Now()), batch)
        self.counts["cache_hit", self.level] += len(found)
        return found

    def put(self, entries: Mapping[str, bytes]) -> None:
        rows = [{"key": k, "size": len(data), "data": data} for k, data in sorted(entries.items())]
        if rows:
            statement = self.database.insert(features).values(used_at=Now())
            with self.database.write() as connection:
                connection.execute(statement.on_conflict_do_nothing(), rows)
        self.counts["cache_miss", self.level] += len(rows)


def held(database: Database, keys: Iterable[str]) -> set[str]:
    return {row.key for batch in _batches(keys) for row in database.rows(_HELD, batch)}


def evict(database: Database, max_bytes: int) -> None:
    """Drop the entries that were used longest ago, until the rest fit."""
    newer = func.sum(features.c.size).over(order_by=features.c.used_at.desc()).label("newer")
    ranked = select(features.c.used_at, newer).subquery()
    beyond = ranked.c.newer > literal(max_bytes, BigInteger)
    (cutoff,) = database.row(select(func.max(ranked.c.used_at)).where(beyond))
    if cutoff is not None:
        with database.write() as connection:
            connection.execute(delete(features).where(features.c.used_at <= cutoff))
