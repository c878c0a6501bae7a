"""A node's record in SQLite: episodes, the times that were watched, and jobs' attempts."""

# Only our own names and numbers are put into a query's text.
# ruff: noqa: S608
from __future__ import annotations

import contextlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..._node.errors import NodeError
from .records import (
    FINISHED,
    MALFORMED,
    REMOVED,
    RETRIED,
    Attempt,
    History,
    Span,
    Usage,
    no_node,
    read_episode,
    read_node,
)
from .times import Period

# `age` is how long the node had been watched in all, which no step of the clock changes.
_FORMAT_1 = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE watched (key INTEGER PRIMARY KEY, start REAL, end REAL, age REAL);
CREATE TABLE episodes (key INTEGER PRIMARY KEY, start REAL, end REAL, age REAL, body TEXT);
CREATE TABLE attempts (
    job TEXT, start REAL, machine TEXT, address TEXT, end REAL, outcome TEXT, reason TEXT,
    cut_off REAL, reconnected REAL, earlier_cuts TEXT, age REAL, PRIMARY KEY (job, start)
);
CREATE INDEX attempts_by_end ON attempts (end);
"""
_FORMAT_2 = "".join(
    f"ALTER TABLE attempts ADD COLUMN {each};"
    for each in (
        *("owner TEXT DEFAULT ''", "cores INTEGER DEFAULT 1", "executing REAL", "exited REAL"),
        *("code INTEGER DEFAULT 0", "subcode INTEGER DEFAULT 0", "other_machines TEXT DEFAULT ''"),
    )
)
_FORMAT_3 = """
ALTER TABLE attempts ADD COLUMN exit_code INTEGER DEFAULT 0;
ALTER TABLE attempts ADD COLUMN server TEXT DEFAULT '';
CREATE TABLE usage (minute INTEGER PRIMARY KEY, core_seconds INTEGER, age INTEGER);
"""
_MIGRATIONS = (_FORMAT_1, _FORMAT_2, _FORMAT_3)
_COLUMNS = ", ".join(Attempt._fields)
_PROMPT = "coalesce(executing - start, 0) + coalesce(end - exited, 0) < 8"  # were its transfers
# What gives way when the store is full, in this order.
_LEAST_NEEDED = (
    ("attempts", f"outcome = '{FINISHED}' AND cut_off IS NULL AND exit_code = 0 AND {_PROMPT}"),
    ("attempts", f"outcome IN ('{FINISHED}', '{RETRIED}', '{REMOVED}') AND cut_off IS NULL"),
    ("attempts", "end IS NOT NULL"),
    ("episodes", "end IS NOT NULL"),
    ("attempts", "1"),
    ("usage", "1"),
)
_AT_ONCE = 500
_MAX_EPISODES = 2000  # in one answer
_MEGABYTE = 1 << 20
# SQLite's words for what is wrong around a file. Any other error is in the file.
_NO_DAMAGE = ("locked", "disk is full", "disk I/O", "unable to open", "readonly", "out of memory")


class DamagedStoreError(NodeError):
    """No release wrote it so."""


class Store:
    """Only root can read it: it quotes logs, and a reader can take locks. Raises NodeError."""

    def __init__(self, path: Path, *, is_writer: bool = False) -> None:
        self._path = path
        with self._translated():
            if is_writer:
                path.touch(0o600)
                path.chmod(0o600)
            # Not read-only, so that root can roll back what a killed watcher left half written.
            timeout = 0.2 if is_writer else 5
            self._db = sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, timeout=timeout)
            found = self._one("PRAGMA user_version")
            if found > len(_MIGRATIONS):
                raise NodeError(f"{path} is from a newer release of poolnet.htcondor; use that.")
            if not found and not is_writer:
                raise NodeError(f"{path} holds no record yet.")
            if is_writer:  # With a write-ahead log, no reader keeps it from writing.
                self._db.executescript("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;")
            elif found < len(_MIGRATIONS):  # An older watcher may still write it.
                with contextlib.closing(self._db) as file:
                    self._db = sqlite3.connect(":memory:")
                    file.backup(self._db)
            for version, script in enumerate(_MIGRATIONS[found:], found + 1):
                self._db.executescript(f"BEGIN; {script} PRAGMA user_version = {version}; COMMIT;")

    def close(self) -> None:
        self._db.close()

    def fact(self, name: str) -> Any:  # noqa: ANN401
        with self._translated():
            return json.loads(self._one("SELECT value FROM facts WHERE name = ?", name) or "null")

    def history(self, period: Period) -> History:
        """Where there are too many episodes, the time of the oldest counts as not watched."""
        overlapping = "WHERE start <= ? AND (end IS NULL OR end >= ?)"
        order = f"ORDER BY end IS NULL DESC, end DESC LIMIT {_MAX_EPISODES}"
        episodes = [*self._episodes(f"{overlapping} {order}", period.end, period.start).values()]
        episodes.reverse()
        whole_from = self.fact("whole_from") or 0
        if len(episodes) == _MAX_EPISODES:
            whole_from = max(whole_from, episodes[0]["end"] or 0)
        watched = self._rows(
            "SELECT max(start, ?), end FROM watched WHERE end > ? ORDER BY start",
            *(whole_from, max(whole_from, period.start - 60)),
        )
        with self._translated():
            node = read_node(self.fact("node") or no_node())
            spans = [(float(start), float(end)) for start, end in watched]
        return History(node=node, episodes=episodes, watched=spans)

    def attempts_of(self, job: str) -> list[Attempt]:
        return list(self._attempts("job = ?", job))

    def running(self) -> list[Attempt]:
        return list(self._attempts("end IS NULL"))

    def attempts_during(self, span: Span) -> Iterator[Attempt]:
        return self._attempts("(end IS NULL OR end >= ?) AND start <= ?", *span)

    def usage(self, period: Period) -> Usage:
        """A minute at either end counts with its share."""
        inside = "min(60 * minute + 60, ?2) - max(60 * minute, ?1)"
        query = f"SELECT total(core_seconds * ({inside}) / 60.0), total({inside}) FROM usage"
        return Usage(*self._rows(f"{query} WHERE {inside} > 0", *period)[0])

    def add_usage(self, age: float, core_seconds: Mapping[int, float]) -> None:
        earlier = "coalesce((SELECT core_seconds FROM usage WHERE minute = ?1), 0)"
        rows = [(minute, round(each), round(age)) for minute, each in core_seconds.items()]
        with self._translated(), self._db:
            self._db.executemany(f"REPLACE INTO usage VALUES (?1, ?2 + {earlier}, ?3)", rows)

    def last_watched(self) -> float:
        return float(self._one("SELECT end FROM watched ORDER BY age DESC LIMIT 1") or 0)

    def end_open_episodes(self) -> None:
        """Those that an earlier watcher left, at the last moment that it recorded."""
        with self._translated():
            last, left = self.last_watched(), self._episodes("WHERE end IS NULL")
            ended = {key: each | {"end": max(each["start"], last)} for key, each in left.items()}
            self.save(float(self.fact("age") or 0), {}, {}, ended, ())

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
                (key, each["start"], each["end"], age, json.dumps(each, default=str))
                for key, each in episodes.items()
            ],
            f"attempts ({_COLUMNS}, age)": [
                (*(json.dumps(v) if isinstance(v, tuple) else v for v in each), age)
                for each in attempts
            ],
        }
        with self._translated(), self._db:
            for table, rows in tables.items():
                if rows:
                    marks = ", ".join("?" * len(rows[0]))
                    self._db.executemany(f"REPLACE INTO {table} VALUES ({marks})", rows)

    def require_room(self, megabytes: int) -> None:
        """The write-ahead log is emptied only while nobody reads."""
        with self._translated():
            most = 0.1 * megabytes * _MEGABYTE / self._one("PRAGMA page_size")
            is_large = self._rows("PRAGMA wal_checkpoint")[0][1] > most
        if is_large and self._one("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise NodeError(f"{self._path}: a program of root's keeps a read open.")

    def expire(self, age: float) -> None:
        """Forget what was over when the node had been watched for that long."""
        with self._translated(), self._db:
            self._forget("episodes", f"end IS NOT NULL AND age < {age:f}", -1)
            for table in ("attempts", "watched"):
                self._db.execute(f"DELETE FROM {table} WHERE age < ? AND end > 0", (age,))
            self._db.execute("DELETE FROM usage WHERE age < ?", (age,))

    def shrink_to(self, megabytes: int) -> None:
        most = 0.9 * megabytes * _MEGABYTE / self._one("PRAGMA page_size")
        for table, condition in _LEAST_NEEDED:
            while self._one("PRAGMA page_count") > most:
                with self._translated(), self._db:
                    if not self._forget(table, condition, _AT_ONCE):
                        break

    def _forget(self, table: str, condition: str, count: int) -> int:
        order = "minute" if table == "usage" else "end"
        chosen = f"SELECT rowid FROM {table} WHERE {condition} ORDER BY {order} LIMIT {count}"
        if table == "episodes":  # Without them, that time would look calm.
            until = self._one(f"SELECT max(end) FROM episodes WHERE rowid IN ({chosen})") or 0
            self._db.execute("DELETE FROM watched WHERE end <= ?", (until,))
            self._db.execute("REPLACE INTO facts SELECT 'whole_from', ?1 WHERE ?1", (until,))
        return self._db.execute(f"DELETE FROM {table} WHERE rowid IN ({chosen})").rowcount

    def _episodes(self, where: str, *values: object) -> dict[int, dict[str, Any]]:
        with self._translated():
            rows = self._rows(f"SELECT key, body FROM episodes {where}", *values)
            episodes = {key: json.loads(body) for key, body in rows}
            for each in episodes.values():
                read_episode(each)  # which raises if it is damaged
        return episodes

    def _attempts(self, where: str, *values: object) -> Iterator[Attempt]:
        with self._translated():
            for row in self._db.execute(f"SELECT {_COLUMNS} FROM attempts WHERE {where}", values):
                named = dict(zip(Attempt._fields, row), earlier_cuts=json.loads(row[9]))
                yield Attempt.from_json([*named.values()])

    def _one(self, query: str, *values: object) -> Any:  # noqa: ANN401
        return next((row[0] for row in self._rows(query, *values)), None)

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._translated():
            return self._db.execute(query, values).fetchall()

    @contextlib.contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise NodeError(f"{self._path}: {error.strerror}.") from None
        except (sqlite3.DatabaseError, *MALFORMED) as error:
            if any(words in str(error) for words in _NO_DAMAGE):
                raise NodeError(f"{self._path}: {error}.") from None
            raise DamagedStoreError(f"{self._path} is damaged: {error}.") from None
