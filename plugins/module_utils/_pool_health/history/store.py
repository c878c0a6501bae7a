"""A node's record in SQLite: episodes, the times that were watched, and jobs' attempts."""

# Only our own names and numbers are put into a query's text.
# ruff: noqa: S608
from __future__ import annotations

import contextlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..._node.errors import NodeError
from .records import FINISHED, FORMAT, Attempt, History, Span, no_node, read_node
from .times import Period

# `age` is how long the node had been watched in all, which no step of the clock changes.
_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE watched (key INTEGER PRIMARY KEY, start REAL, end REAL, age REAL);
CREATE TABLE episodes (key INTEGER PRIMARY KEY, start REAL, end REAL, age REAL, body TEXT);
CREATE TABLE attempts (
    job TEXT, start REAL, machine TEXT, address TEXT, end REAL, outcome TEXT, reason TEXT,
    cut_off REAL, reconnected REAL, earlier_cuts TEXT, age REAL, PRIMARY KEY (job, start)
);
CREATE INDEX attempts_by_end ON attempts (end);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_ATTEMPTS = f"SELECT {', '.join(Attempt._fields)} FROM attempts"
# What gives way when the store is full, in this order.
_LEAST_NEEDED = (
    ("attempts", f"outcome = '{FINISHED}' AND cut_off IS NULL"),
    ("attempts", "end IS NOT NULL"),
    ("episodes", "end IS NOT NULL"),
    ("attempts", "1"),
)
_AT_ONCE = 500
_MAX_EPISODES, _MAX_ATTEMPTS = 2000, 20_000  # in one answer
_MEGABYTE = 1 << 20


class DamagedStoreError(NodeError):
    """No release wrote it so."""


class Store:
    """Every method raises NodeError."""

    def __init__(self, path: Path, *, is_writer: bool = False) -> None:
        self._path = path
        with self._translated():
            # Not read-only, so that root can roll back what a killed watcher left half written.
            mode = "rwc" if is_writer else "rw"
            self._db = sqlite3.connect(f"{path.as_uri()}?mode={mode}", uri=True, timeout=5)
            found = self._one("PRAGMA user_version")
            if found > FORMAT:
                raise NodeError(f"{path} is from a newer release of poolnet.htcondor; use that.")
            if not found and not is_writer:
                raise NodeError(f"{path} holds no record yet.")
            if not found:
                self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def fact(self, name: str) -> Any:  # noqa: ANN401
        return json.loads(self._one("SELECT value FROM facts WHERE name = ?", name) or "null")

    def history(self, period: Period) -> History:
        """Where there are too many episodes, the time of the oldest counts as not watched."""
        overlapping = "WHERE start <= ? AND (end IS NULL OR end >= ?)"
        rows = self._rows(
            f"SELECT body FROM episodes {overlapping} ORDER BY end IS NULL DESC, end DESC LIMIT ?",
            *(period.end, period.start, _MAX_EPISODES),
        )
        episodes = [json.loads(body) for (body,) in reversed(rows)]
        whole_from = self.fact("whole_from") or 0
        if len(rows) == _MAX_EPISODES:
            whole_from = max(whole_from, episodes[0]["end"] or 0)
        watched = self._rows(
            "SELECT max(start, ?), end FROM watched WHERE end > ? ORDER BY start",
            *(whole_from, max(whole_from, period.start - 60)),
        )
        node = read_node(self.fact("node") or no_node())
        return History(node=node, episodes=episodes, watched=watched)

    def attempts_of(self, job: str) -> list[Attempt]:
        return self._attempts("job = ?", job)

    def running(self) -> list[Attempt]:
        return self._attempts("end IS NULL", limit=-1)

    def attempts_during(self, span: Span, workers: Sequence[str] | None) -> list[Attempt]:
        """Those that ended then or may have been cut off then, on these workers or on any."""
        where = "(end BETWEEN ?1 AND ?2 OR (start <= ?2 AND cut_off >= ?1))"
        names = set(workers or ())
        self._db.create_function("is_wanted", 2, lambda *its: not names.isdisjoint(its))
        return self._attempts(where + " AND is_wanted(machine, address)" * bool(workers), *span)

    def end_open_episodes(self) -> None:
        """Those that an earlier watcher left, at the last moment that it recorded."""
        last = self._one("SELECT end FROM watched ORDER BY age DESC LIMIT 1") or 0
        rows = self._rows("SELECT key, body FROM episodes WHERE end IS NULL")
        bodies = {key: json.loads(body) for key, body in rows}
        ended = {key: its | {"end": max(its["start"], last)} for key, its in bodies.items()}
        self.save(self.fact("age") or 0, {}, {}, ended, ())

    def save(
        self,
        age: float,
        facts: Mapping[str, object],
        watched: Mapping[int, Span],
        episodes: Mapping[int, Mapping[str, Any]],
        attempts: Iterable[Attempt],
    ) -> None:
        tables: dict[str, list[tuple[object, ...]]] = {
            "facts": [(name, json.dumps(value)) for name, value in {**facts, "age": age}.items()],
            "watched": [(key, *span, age) for key, span in watched.items()],
            "episodes": [
                (key, its["start"], its["end"], age, json.dumps(its, default=str))
                for key, its in episodes.items()
            ],
            "attempts": [(*each[:-1], json.dumps(each.earlier_cuts), age) for each in attempts],
        }
        with self._translated(), self._db:
            for table, rows in tables.items():
                if rows:
                    marks = ", ".join("?" * len(rows[0]))
                    self._db.executemany(f"REPLACE INTO {table} VALUES ({marks})", rows)

    def expire(self, age: float) -> None:
        """Forget what was over when the node had been watched for that long."""
        with self._translated(), self._db:
            self._forget("episodes", f"end IS NOT NULL AND age < {age:f}", -1)
            for table in ("attempts", "watched"):
                self._db.execute(f"DELETE FROM {table} WHERE age < ? AND end > 0", (age,))

    def shrink_to(self, megabytes: int) -> None:
        most = 0.9 * megabytes * _MEGABYTE / self._one("PRAGMA page_size")
        for table, condition in _LEAST_NEEDED:
            while self._one("PRAGMA page_count") > most:
                with self._translated(), self._db:
                    if not self._forget(table, condition, _AT_ONCE):
                        break

    def _forget(self, table: str, condition: str, count: int) -> int:
        chosen = f"SELECT rowid FROM {table} WHERE {condition} ORDER BY end LIMIT {count}"
        if table == "episodes":  # Without them, that time would look calm.
            until = self._one(f"SELECT max(end) FROM episodes WHERE rowid IN ({chosen})") or 0
            self._db.execute("DELETE FROM watched WHERE end <= ?", (until,))
            self._db.execute("REPLACE INTO facts SELECT 'whole_from', ?1 WHERE ?1", (until,))
        return self._db.execute(f"DELETE FROM {table} WHERE rowid IN ({chosen})").rowcount

    def _attempts(self, where: str, *values: object, limit: int = _MAX_ATTEMPTS) -> list[Attempt]:
        troubled_first = f"outcome = '{FINISHED}' AND cut_off IS NULL"
        rows = self._rows(
            f"{_ATTEMPTS} WHERE {where} ORDER BY {troubled_first}, start LIMIT {limit}", *values
        )
        return [Attempt.from_json([*row[:-1], json.loads(row[-1])]) for row in rows]

    def _one(self, query: str, *values: object) -> Any:  # noqa: ANN401
        return next((row[0] for row in self._rows(query, *values)), None)

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._translated():
            return self._db.execute(query, values).fetchall()

    @contextlib.contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:  # such as a full disk, or a lock
            raise NodeError(f"{self._path}: {error}.") from None
        except sqlite3.DatabaseError as error:
            raise DamagedStoreError(f"{self._path} is damaged: {error}.") from None
