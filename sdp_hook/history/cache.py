"""A cache of what is slow to get from git. Any fault in it only costs time."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import zstandard

_MOST_KEYS = 900  # in one query


class DiskCache:
    """Bytes by key in SQLite, which survives kills, full disks and other writers."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self._path, timeout=10)
        connection.execute("pragma synchronous = off")
        connection.execute("create table if not exists cache (key text primary key, value blob)")
        return connection

    def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        expand = zstandard.ZstdDecompressor().decompress
        rows: list[tuple[str, bytes]] = []
        try:
            with closing(self._connect()) as connection:
                for start in range(0, len(keys), _MOST_KEYS):
                    some = keys[start : start + _MOST_KEYS]
                    marks = ",".join("?" * len(some))
                    rows += connection.execute(f"select * from cache where key in ({marks})", some)
            # The key is stored inside the checksum, so a damaged index cannot swap two values.
            opened = ((key, expand(value).partition(b"\0")) for key, value in rows)
            return {key: value for key, (inner, _, value) in opened if inner == key.encode()}
        except (sqlite3.OperationalError, OSError):
            return {}
        except (sqlite3.DatabaseError, zstandard.ZstdError, TypeError):
            with suppress(OSError):
                self._path.unlink()
            return {}

    def put(self, values: dict[str, bytes]) -> None:
        compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
        rows = [(key, compress(key.encode() + b"\0" + v)) for key, v in values.items()]
        with suppress(sqlite3.Error, OSError), closing(self._connect()) as connection, connection:
            connection.executemany("insert or replace into cache values (?, ?)", rows)
