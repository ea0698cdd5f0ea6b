"""Who was in which room, as intervals."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from kg_store.database import Database
from kg_store.errors import StorageError
from kg_store.history.pictures import Pictures
from kg_store.history.schema import CLOCK_SET, FOREVER, SPANS
from kg_store.history.watches import SILENCE_S

Kind = Literal["person", "stranger", "someone"]

WRITE_EVERY_S = 30.0
# An open interval says nothing about times this long after its last sighting, as when the clock is wrong.
OPEN_REACH_S = 7 * 86_400

_SPANS_DECADES = f"start < {CLOCK_SET} AND ?2 > {CLOCK_SET}"
_SELECT = (
    "SELECT id, room, camera, who, kind, start, end, last_seen, score, corrected,"
    " EXISTS (SELECT 1 FROM thumbnail WHERE presence = presence.id) FROM presence"
)


@dataclass(frozen=True, slots=True)
class Presence:
    id: int
    room: str
    camera: str
    who: str | None
    kind: Kind
    start: float
    end: float | None
    last_seen: float
    score: float = 0.0
    corrected: bool = False
    """Labelled by the user, not by the face matcher."""
    has_thumbnail: bool = False


class Presences:
    def __init__(self, database: Database, may_track: Callable[[str], bool]) -> None:
        self._database = database
        self._may_track = may_track
        self._written: dict[int, float] = {}
        self._held: dict[int, float] = {}
        self._ends: dict[int, float] = {}

    def _label(self, who: str | None, kind: Kind) -> tuple[str | None, Kind]:
        # Someone who is not tracked still counts as a person in the room, or a bystander would be blamed.
        return (None, "someone") if who and not self._may_track(who) else (who, kind)

    def open(self, room: str, camera: str, who: str | None, kind: Kind, at: float, score: float = 0.0) -> Presence:
        who, kind = self._label(who, kind)
        number = self._database.insert(
            "presence", room=room, camera=camera, who=who, kind=kind, start=at, last_seen=at, score=score
        )
        self._written[number] = at
        return Presence(number, room, camera, who, kind, at, None, at, score)

    def extend(self, presence: int, at: float) -> None:
        """Notes a sighting. Queries see it at once; the disk gets it with the next change, or in half a minute."""
        self._held[presence] = at
        if abs(at - self._written.get(presence, -FOREVER)) >= WRITE_EVERY_S:
            self.flush()

    def flush(self) -> None:
        if not self._held and not self._ends:
            return
        with self._database.transaction():
            held, ends = dict(self._held), dict(self._ends)
            news = [(presence, at) for presence, at in held.items() if at != self._written.get(presence)]
            for assignment, condition, rows in (
                ("last_seen = max(?2, start)", "1", news),
                # An interval that began before the clock was set starts again, or it would span decades.
                ("start = ?2", _SPANS_DECADES, news),
                (f"end = iif({_SPANS_DECADES}, last_seen, max(?2, start))", "1", ends.items()),
            ):
                sql = f"UPDATE presence SET {assignment} WHERE id = ?1 AND end IS NULL AND {condition}"
                self._database.execute_many(sql, rows)
            self._database.on_rollback(lambda: self._hold_again(held, ends))
            self._written |= held
            for presence in ends:
                for notes in (self._held, self._written, self._ends):
                    notes.pop(presence, None)

    def _hold_again(self, held: dict[int, float], ends: dict[int, float]) -> None:
        self._written.clear()
        for presence, at in held.items():
            self._held.setdefault(presence, at)
        self._ends |= ends

    def relabel(
        self, presence: int, who: str | None, kind: Kind, score: float | None = None, *, corrected: bool = False
    ) -> None:
        """Says who it was. The user's correction is not overruled by the matcher."""
        label = self._label(who, kind)
        with self._database.transaction():
            self._database.execute(
                "UPDATE presence SET who = ?, kind = ?, score = coalesce(?, score), corrected = ?4"
                " WHERE id = ? AND corrected <= ?4",
                (*label, score, corrected, presence),
            )
            if label != (who, kind):
                Pictures(self._database).remove_of(presence)

    def close(self, presence: int, at: float) -> None:
        """If the disk refuses, queries still see the end, and it is written with whatever is stored next."""
        self._ends[presence] = at
        with suppress(StorageError):
            self.flush()

    def close_all(self) -> None:
        """Ends every open interval at its last sighting, or at a change in its room that it was still open for."""
        with self._database.transaction():
            self.flush()
            self._database.execute(
                "UPDATE presence SET end = coalesce((SELECT max(at) FROM change WHERE room = presence.room"
                f" AND timing = 'seen' AND at BETWEEN last_seen AND last_seen + {SILENCE_S}), last_seen)"
                f" WHERE span = {FOREVER} AND end IS NULL"
            )
            self._held.clear()
            self._written.clear()

    def remove(self, presence: int) -> None:
        self._database.execute("DELETE FROM presence WHERE id = ?", (presence,))

    def _presence(self, row: tuple[Any, ...]) -> Presence:
        number, room, camera, who, kind, start, end, last_seen, score, corrected, thumbnail = row
        if end is None:
            last_seen, end = max(last_seen, self._held.get(number, last_seen)), self._ends.get(number)
        return Presence(number, room, camera, who, kind, start, end, last_seen, score, bool(corrected), bool(thumbnail))

    def get(self, presence: int) -> Presence | None:
        rows = self._database.rows(f"{_SELECT} WHERE id = ?", (presence,))
        return self._presence(rows[0]) if rows else None

    def current(self, room: str | None = None) -> list[Presence]:
        """The open intervals, newest first."""
        rows = self._database.rows(f"{_SELECT} WHERE span = {FOREVER} AND end IS NULL ORDER BY id DESC")
        return [one for one in map(self._presence, rows) if one.end is None and room in (None, one.room)]

    def during(
        self,
        start: float | None = None,
        end: float | None = None,
        *,
        room: str | None = None,
        who: str | None = None,
        kind: Kind | None = None,
        limit: int | None = None,
    ) -> list[Presence]:
        """The intervals that overlap a range, the latest to begin first."""
        where = f"start <= :end AND coalesce(end, last_seen + {OPEN_REACH_S}) >= :start"
        index = "presence_by_time"
        if room is not None:
            where, index = f"{where} AND room = :room", "presence_by_room"
        if who is not None or kind in ("stranger", "someone"):
            where, index = f"{where} AND who IS :who", "presence_by_person"
        if who is not None or kind is not None:
            where += " AND kind = :kind"
        ranges = " UNION ALL ".join(
            f"SELECT * FROM ({_SELECT} INDEXED BY {index} WHERE span = {span} AND start >= :start - {span} AND {where}"
            " ORDER BY start DESC LIMIT :limit)"
            for span in SPANS
        )
        parameters = {
            "start": -FOREVER if start is None else start,
            "end": FOREVER if end is None else end,
            "room": room,
            "who": who,
            "kind": kind or "person",
            "limit": -1 if limit is None else limit,
        }
        rows = self._database.rows(f"{ranges} ORDER BY start DESC, id DESC LIMIT :limit", parameters)
        return [one for one in map(self._presence, rows) if start is None or one.end is None or one.end >= start]

    def in_room(self, room: str, start: float, end: float) -> list[Presence]:
        return self.during(start, end, room=room)

    def of_person(
        self, person: str, start: float | None = None, end: float | None = None, limit: int | None = None
    ) -> list[Presence]:
        return self.during(start, end, who=person, limit=limit)
