"""One connection's database as the world describes it, and what is not known about its tables."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import NamedTuple

from dagcheck import extras
from dagcheck.fakes.sql.dialects import OTHER, POSTGRES, Dialect
from dagcheck.fakes.sql.lexer import code_of, without_comments
from dagcheck.fakes.sql.outcomes import (
    Description,
    Footprint,
    Guessed,
    Rejected,
    Result,
    Unparsed,
    Unsupported,
)
from dagcheck.model import world
from dagcheck.model.regex import regex
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.sandbox import Sandbox, current

GIVES_ROWS = regex(r"^\W*(select|with|values|table|show|desc|describe|explain)\b|\breturning\b", re.I)
LONGEST_SUMMARY = 160
SESSION_OPTIONS = ("options", "connect_args", "init_command", "session_parameters", "timezone", "time_zone")
# As in `-c timezone=Asia/Seoul`, `SET time_zone = '+09:00'` and `{"TIMEZONE": "Asia/Seoul"}`.
ZONE_SETTING = regex(r"""time[_ ]?zone[\\'"\s]*[=:]?[\\'"\s]*([\w/+:-]+)""", re.I)
NAMES_OF_UTC = ("utc", "etc/utc", "gmt", "+00:00")


class Uncertainty(NamedTuple):
    """Why a table's rows may differ from the real ones."""

    unknown: Unknown
    misses_a_change: bool = False  # a statement that would have changed it was not carried out


class Database:
    def __init__(self, sandbox: Sandbox, conn_id: str, dialect: Dialect) -> None:
        self.sandbox = sandbox
        self.conn_id = conn_id
        self.dialect = dialect
        self.connection = sandbox.world.connections.get(conn_id)
        self.spec = sandbox.world.sql.get(conn_id, world.Database())
        self.complete = sandbox.is_complete("sql") or self.spec.real is not None
        self.described = self.complete or conn_id in sandbox.world.sql
        self.is_being_set_up = False
        self.has_trailing_spaces = False  # whether any stored text may end in a space
        self.has_accents = False  # whether any text that is not ASCII has been stored
        self._session_options = {self.connection.extra or ""} if self.connection else set()
        self._uncertain_tables: dict[str, Uncertainty | None] = {}
        self._uncertainty_of_all: Uncertainty | None = None
        self._names: dict[str, str] = {}

    @property
    def is_known(self) -> bool:
        return self.connection is not None or self.conn_id in self.sandbox.world.sql

    def can_be_inspected(self) -> bool:
        return self.is_known and self.dialect is not OTHER and not self.missing_engine()

    def missing_engine(self) -> Unknown | None:
        """Mark the attempt if the extra is not installed. A world that fills the database is refused."""
        if extras.SQL.is_installed:
            return None
        unknown = self.sandbox.mark(UnknownKind.PACKAGE, "pytest-dagcheck[sql]", extras.SQL.command)
        if self.complete or self.spec.setup or self.spec.tables:
            raise extras.SQL.refusal(f"the world's database {self.conn_id!r}")
        return unknown

    def require_name(self, level: str, name: str, stated: str | None) -> None:
        """Mark the attempt if a hook asks for another database or schema than the connection's.

        If the connection names none, the first name that is asked for becomes its own.
        """
        own = self._names.setdefault(level, stated or name)
        is_same = own == name or (self.dialect is not POSTGRES and own.casefold() == name.casefold())
        if self.is_known and not is_same:
            what = f"{self.conn_id}: the {level} {name!r}, which is not the connection's {own!r}"
            self._mark(Unknown(UnknownKind.SQL, what, f"connections: {{NAME: a connection to {name}}}"))

    def note_session_options(self, options: Mapping[str, object]) -> None:
        """Take note of the arguments by which a hook or a driver sets up its session."""
        self._session_options |= {f"{name}={options[name]}" for name in SESSION_OPTIONS if options.get(name)}

    def other_time_zone(self) -> str | None:
        """Give the zone that the clients ask for, or else the server's, unless it is UTC."""
        zones = ZONE_SETTING.findall(" ".join(sorted(self._session_options))) or [self.spec.timezone]
        return next((zone for zone in zones if zone.lower() not in NAMES_OF_UTC), None)

    def has_search_path(self) -> bool:
        return any("search_path" in option for option in self._session_options)

    def mark_result(self, obstacle: str, remedy: str | None = None) -> None:
        """Mark the attempt for a statement that ran, but that the real database may answer otherwise."""
        key = "real: ..." if self.dialect is POSTGRES else "answers: [...]"
        remedy = remedy or f"sql: {{{self.conn_id}: {{{key}}}}}"
        self.sandbox.mark(UnknownKind.SQL, f"{self.conn_id}: {obstacle}", remedy)

    def make_uncertain(self, table: str, cause: Unknown) -> None:
        self._uncertain_tables[table] = self.uncertainty_of(table) or Uncertainty(cause)

    def record(self, statement: str, count: int = -1, **details: object) -> None:
        summary = " ".join(statement.split())
        if len(summary) > LONGEST_SUMMARY:  # cut between words, so that no secret is left half shown
            summary = summary[:LONGEST_SUMMARY].rpartition(" ")[0] + " ..."
        details = {"conn_id": self.conn_id, "sql": statement, "rows": None if count < 0 else count, **details}
        self.sandbox.record("sql", f"{self.conn_id}: {summary}", **details)

    def answer(self, statement: str) -> Result | None:
        """Give the result of the first of the world's `answers` that matches the statement."""
        text = self._comparable(statement) if self.spec.answers else ""
        for answer in self.spec.answers:
            if fnmatchcase(text, self._comparable(answer.match).replace("[", "[[]")):
                if answer.error is not None:
                    raise Rejected("58000", answer.error)
                return _answered(answer) if answer.rows or self.gives_rows(statement) else Result()
        return None

    def gives_rows(self, statement: str) -> bool:
        return bool(GIVES_ROWS.search(code_of(statement, self.dialect)))

    def uncertainty_of(self, table: str) -> Uncertainty | None:
        return self._uncertain_tables.get(table, self._uncertainty_of_all)

    def missed_change(self, table: str) -> Unknown | None:
        """Say why a statement that would have changed the table was not carried out, if there was one."""
        uncertainty = self.uncertainty_of(table)
        return uncertainty.unknown if uncertainty and uncertainty.misses_a_change else None

    def has_missed_changes(self) -> bool:
        known = (self._uncertainty_of_all, *self._uncertain_tables.values())
        return any(each and each.misses_a_change for each in known)

    def missing_table(self, table: str) -> Unknown | None:
        """Mark the attempt, unless it is a fact that there is no such table."""
        if cause := self.missed_change(table):
            return self._mark(cause)
        if self.complete and not self.sandbox.journal.opaque_upstream:
            return None
        return self._mark(self._undefined(table))

    def unsupported(self, statement: str, obstacle: Unsupported) -> Unknown:
        opening = re.match(r"(\w+\s*){0,6}", " ".join(without_comments(statement, self.dialect).split()))
        start = opening[0].strip() if opening else ""
        remedy = f"answers: [{{match: {json.dumps(start + '*')}, rows: []}}]"
        if isinstance(obstacle, Guessed):
            remedy = "setup: [a file with the table's CREATE TABLE]"
        name = f"{self.conn_id}: {start} ... ({obstacle})"
        unknown = Unknown(UnknownKind.SQL, name, f"sql: {{{self.conn_id}: {{{remedy}}}}}")
        return self._mark(unknown, may_be_recorded=not isinstance(obstacle, Unparsed))

    def succeeded(self, footprint: Footprint, finds_nothing: Callable[[], bool]) -> None:
        """Mark the attempt if it read an uncertain table. What a marked attempt wrote becomes uncertain."""
        self.mark_uncertain(footprint.reads)
        for table in footprint.reads | footprint.writes:
            self.sandbox.follow_author(f"table {self.conn_id} {table}")
        for table in footprint.writes:
            self.sandbox.wrote(f"table {self.conn_id} {table}")
        if footprint.reads and self.sandbox.journal.opaque_upstream and not self.complete and finds_nothing():
            self._mark(self._undefined(min(footprint.reads)))
        self._uncertain_tables |= dict.fromkeys(footprint.emptied)
        if not self.described:
            self._uncertain_tables |= {
                table: Uncertainty(self._undefined(table)) for table in footprint.presumed_new
            }
        marks = self._marks()
        for table in footprint.writes if marks else ():
            self.make_uncertain(table, marks[-1])

    def refused(self, footprint: Footprint) -> None:
        """Note a failed statement. In a marked attempt, the real one may have changed its tables."""
        self.mark_uncertain(footprint.reads | footprint.writes)
        if marks := self._marks():
            self.skipped(footprint, marks[-1])

    def skipped(self, footprint: Footprint, cause: Unknown) -> None:
        """Note a statement that was not carried out. The tables that it would have changed are uncertain."""
        uncertainty = Uncertainty(cause, misses_a_change=True)
        if footprint.unbounded:
            self._uncertain_tables, self._uncertainty_of_all = {}, uncertainty
        self._uncertain_tables |= dict.fromkeys(footprint.writes | footprint.emptied, uncertainty)

    def mark_uncertain(self, tables: Iterable[str]) -> None:
        for table in sorted(tables):
            if uncertainty := self.uncertainty_of(table):
                self._mark(uncertainty.unknown)

    def table_remedy(self, table: str) -> str:
        return f"sql: {{{self.conn_id}: {{tables: {{{table}: [...]}}}}}}"

    def is_recording(self) -> bool:
        """Whether an operator's job is running on a database that the world does not describe."""
        return bool(self.sandbox.service(_jobs)) and not self.described

    def _mark(self, unknown: Unknown, *, may_be_recorded: bool = True) -> Unknown:
        if may_be_recorded and self.is_recording():
            self.sandbox.service(_jobs)[-1].append(unknown)
            return unknown
        return self.sandbox.mark(unknown.kind, unknown.name, unknown.remedy)

    def _marks(self) -> list[Unknown]:
        left_out = (unknown for job in self.sandbox.service(_jobs) for unknown in job)
        return [*left_out, *self.sandbox.journal.unknowns.values()]

    def _undefined(self, table: str) -> Unknown:
        return Unknown(UnknownKind.TABLE, f"{self.conn_id}.{table}", self.table_remedy(table))

    def _comparable(self, text: str) -> str:
        if "/*" in text or "--" in text:
            text = without_comments(text, self.dialect)
        return " ".join(text.split()).rstrip("; ").casefold()


def _answered(answer: world.SqlAnswer) -> Result:
    names = list(dict.fromkeys(name for row in answer.rows if isinstance(row, dict) for name in row))
    rows = [tuple(map(row.get, names)) if isinstance(row, dict) else tuple(row) for row in answer.rows]
    width = max(map(len, rows), default=1)
    names += [f"column{number + 1}" for number in range(len(names), width)]
    return Result([Description(name) for name in names], rows, len(rows))


def _jobs(sandbox: Sandbox) -> list[list[Unknown]]:
    """Hold, for each `recording_job` that is open, the reasons why statements were left out."""
    return []


@contextmanager
def recording_job() -> Iterator[list[Unknown]]:
    """Record the statements that need tables which the world leaves out, without marking the attempt.

    The list says why statements were not run. If the job fails, the attempt is marked with it after all.
    """
    sandbox = current()
    jobs = sandbox.service(_jobs)
    jobs.append(left_out := list[Unknown]())
    try:
        yield left_out
    except BaseException:
        for unknown in left_out:
            sandbox.mark(unknown.kind, unknown.name, unknown.remedy)
        raise
    finally:
        jobs.pop()
