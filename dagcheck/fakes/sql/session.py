"""One client's session with a database. It keeps the transaction, and runs and records each statement."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any
from weakref import WeakSet

from dagcheck.fakes.sql import errors
from dagcheck.fakes.sql.database import Database
from dagcheck.fakes.sql.dialects import OTHER, POSTGRES
from dagcheck.fakes.sql.lexer import code_of, split
from dagcheck.fakes.sql.literals import Driver
from dagcheck.fakes.sql.outcomes import (
    Description,
    Footprint,
    Link,
    MissingTable,
    Rejected,
    Result,
    Shape,
    Unparsed,
    Unsupported,
)
from dagcheck.fakes.sql.parameters import bind
from dagcheck.fakes.sql.pg_parser import OUTSIDE_TRANSACTIONS
from dagcheck.fakes.sql.table_data import TableData
from dagcheck.model.errors import UsageError
from dagcheck.model.regex import regex
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.sandbox import Sandbox
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT, Placeholder

Work = Callable[[Footprint], Result]

TRANSACTION_CONTROL = regex(
    r"""\s*(?:(?P<begin>begin|start\s+transaction) | (?P<commit>commit|end) | (?P<rollback>rollback|abort))
    (?:\s+(?:work|tran|transaction))? (?:\s+isolation\s+level[\w\s]+)? \s*""",
    re.I | re.X,
)
BACK_TO_SAVEPOINT = regex(r"\s*rollback\s+to\b", re.I)
DDL = regex(r"\s*(create|alter|drop|truncate)\s+(?!temp)", re.I)
# A loop that pages through a table would never see the end of rows that are made up.
MOST_MADE_UP_RESULTS = 200


class RunState:
    """What all sessions of a run have in common."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.links: dict[str, Callable[[], Link]] = {}
        self.sessions: WeakSet[Session] = WeakSet()
        self.made_up = (sandbox.journal, 0)  # the last attempt that got a made-up result, and how many


class Session:
    def __init__(self, database: Database, driver: Driver = Driver.OTHER, *, recorded: bool = True) -> None:
        self.database = database
        self.autocommit = database.dialect.autocommits
        self.is_in_transaction = False  # one that the driver has begun, because autocommit is off
        self._driver, self._recorded = driver, recorded
        self._shared = database.sandbox.service(RunState)
        self._shared.sessions.add(self)
        self._journal = database.sandbox.journal
        self._link: Link | None = None
        self._begun = self._aborted = False
        self._uncommitted: set[str] = set()
        self.footprint = Footprint()  # of the last statement
        self.skipped: Unknown | None = None  # why a statement was last left out

    def bind(self, sql: str, parameters: Any) -> str:
        return bind(sql, parameters, self.database.dialect, self._driver)

    def execute(self, sql: str, parameters: Any = None, stdin: Callable[[], str] | None = None) -> Result:
        """Run a script, and give what its last statement gave."""
        try:
            script = self.bind(sql, parameters)
        except Unsupported as obstacle:
            self.database.record(sql, parameters=parameters)
            return self._made_up(sql, Footprint(unbounded=True), self.database.unsupported(sql, obstacle))
        return self.execute_script(script, stdin)

    def execute_script(self, script: str, stdin: Callable[[], str] | None = None) -> Result:
        self._end_abandoned_transactions()
        dialect = self.database.dialect
        statements = split(script, dialect) if self.database.is_known else [script.strip()]
        if not statements and dialect is POSTGRES and self._recorded:
            raise errors.ProgrammingError("can't execute an empty query")
        result = Result()
        for statement in statements:
            alone = self._commits_by_itself and len(statements) == 1
            result = self._recording(statement, partial(self._translate, statement, stdin), alone=alone)
            # Postgres runs a whole script as one transaction even with autocommit.
            ends_transaction = not dialect.transactional_ddl and DDL.match(code_of(statement, dialect))
            if ends_transaction or (self._commits_by_itself and dialect is not POSTGRES):
                self.commit()
        if self._commits_by_itself:
            self.commit()
        return result

    def shape(self, table: str) -> Shape | None:
        """Give the table's columns and key, or None if no such table is known."""
        return self.link.shape(table) if self.database.can_be_inspected() else None

    def load(self, statement: str, table: str, data: TableData) -> None:
        """Bulk-load rows, and make the table if it is missing. `statement` is what the effect shows."""

        def insert(footprint: Footprint) -> Result:
            existing = self._target(table)
            try:
                self.link.load(table, data)
            except (Rejected, Unsupported, UsageError) as problem:
                self.link.rollback()
                footprint.lost_transaction = True
                raise Unsupported(str(problem)) from None
            if existing is None:
                footprint.presumed_new.add(table.casefold())
            return Result(count=len(data.rows))

        self._end_abandoned_transactions()
        self._recording(statement, insert, alone=False)
        if self._commits_by_itself:
            self.commit()

    def leave_out(self, statement: str, table: str, obstacle: str, *, must_exist: bool = True) -> None:
        """Record a change that cannot be carried out, after which the table is uncertain."""

        def fail_to_run(footprint: Footprint) -> Result:
            existing = self._target(table)
            raise MissingTable(table) if must_exist and not existing else Unsupported(obstacle)

        self._recording(statement, fail_to_run, alone=False)

    def forget_refusal(self) -> None:
        """Undo the traces of a statement that was refused before it changed anything."""
        self._aborted = False
        self._journal.effects.pop()

    def begin(self) -> bool:
        """Begin a transaction, and say whether there was none yet."""
        self._end_abandoned_transactions()
        if is_first := not (self._begun or self.is_in_transaction):
            self._begun = True
        return is_first

    def commit(self) -> None:
        self._end(keep=not self._aborted)

    def rollback(self) -> None:
        self._end(keep=False)

    def close(self) -> None:
        self.rollback()
        if self._link:
            self._link.close()
            self._link = None

    @property
    def link(self) -> Link:
        if self._link is None:
            conn_id, links = self.database.conn_id, self._shared.links
            if conn_id not in links:
                self._open_database()
            self._link = links[conn_id]()
        return self._link

    @property
    def _commits_by_itself(self) -> bool:
        """BEGIN suspends autocommit until the transaction ends."""
        return self.autocommit and not self._begun

    def _open_database(self) -> None:
        from dagcheck.fakes.sql import relay, seeding
        from dagcheck.fakes.sql.embedded import Engine

        database, links = self.database, self._shared.links
        engine = relay.Server(database) if database.spec.real else Engine(database)
        links[database.conn_id] = engine.link
        try:
            seeding.seed(Session(database, recorded=False))
            if isinstance(engine, Engine) and database.spec.tables:
                with closing(engine.link()) as link:
                    link.note_incomplete_parents()
        except BaseException:
            del links[database.conn_id]
            raise

    def _target(self, table: str) -> Shape | None:
        """Note that the statement writes to this table, and give its shape if it exists."""
        existing = self.link.shape(table)
        self.footprint.writes.add(existing.name if existing else table.casefold())
        return existing

    def _recording(self, statement: str, work: Work, *, alone: bool) -> Result:
        result = Result()
        try:
            result = self._run(statement, work, alone=alone)
        except Rejected as refusal:
            self._after_refusal()
            raise errors.lookup(refusal.sqlstate)(str(refusal)) from None
        finally:
            if self._recorded:
                self.database.record(statement, result.count)
        return result

    def _run(self, statement: str, work: Work, *, alone: bool) -> Result:
        self.footprint = Footprint()
        code = code_of(statement[:500], self.database.dialect)
        if control := TRANSACTION_CONTROL.fullmatch(code):
            self._control_transaction(control.lastgroup)
            return Result()
        if self._aborted and not BACK_TO_SAVEPOINT.match(code):
            message = "current transaction is aborted, commands ignored until end of transaction block"
            raise Rejected("25P02", message)
        self._aborted, self.is_in_transaction = False, not self.autocommit
        if self._driver is Driver.PSYCOPG2 and _calls_numpy(statement):
            raise Rejected("3F000", 'schema "np" does not exist')
        if answer := self.database.answer(statement):
            return answer
        if not self.database.is_known:
            return self._made_up(statement, self.footprint, self._unknown_connection())
        if self.database.dialect is POSTGRES and not alone and (found := OUTSIDE_TRANSACTIONS.match(code)):
            command = " ".join(found[1].upper().split())
            raise Rejected("25001", f"{command} cannot run inside a transaction block")
        return self._run_on_engine(statement, work)

    def _translate(self, statement: str, stdin: Callable[[], str] | None, footprint: Footprint) -> Result:
        return self.link.execute(statement, footprint, stdin)

    def _run_on_engine(self, statement: str, work: Work) -> Result:
        database, footprint = self.database, self.footprint
        if "__unknown_" in statement and (made_up := UNKNOWN_TEXT.search(statement)):
            self._mark_made_up_text(made_up[1])
        try:
            if database.dialect is OTHER:
                raise Unparsed("no engine for this type of connection")
            if unknown := database.missing_engine():
                return self._made_up(statement, footprint, unknown)
            result = work(footprint)
        except MissingTable as table:
            if unknown := database.missing_table(str(table)):
                return self._made_up(statement, footprint, unknown)
            raise Rejected("42P01", f'relation "{table}" does not exist') from None
        except Unsupported as obstacle:
            return self._made_up(statement, footprint, database.unsupported(statement, obstacle))
        self._uncommitted |= footprint.writes | footprint.emptied
        database.succeeded(footprint, lambda: self._finds_nothing(result))
        return result

    def _finds_nothing(self, result: Result) -> bool:
        """Whether the result is what it would be if a table had not been filled."""
        if result.columns is None:
            return result.count == 0
        return (
            not result.rows or not all(result.rows[0]) or any(map(self.link.is_empty, self.footprint.reads))
        )

    def _made_up(self, statement: str, footprint: Footprint, cause: Unknown) -> Result:
        if footprint.lost_transaction:
            footprint.writes |= self._uncommitted
        self.database.skipped(footprint, cause)
        self.skipped = cause
        if not self.database.gives_rows(statement):
            return Result()
        journal, count = self._shared.made_up
        self._shared.made_up = (self._journal, count + 1 if journal is self._journal else 1)
        if self._shared.made_up[1] > MOST_MADE_UP_RESULTS:
            raise errors.OperationalError(f"too many queries hang on the {cause}")
        return Result([Description("unknown")], [Placeholder(cause)])

    def _after_refusal(self) -> None:
        self.database.refused(self.footprint)
        if self._commits_by_itself:
            self.rollback()
        elif self.database.dialect.errors_abort:
            self._aborted = True
        elif self.footprint.lost_transaction and self._uncommitted:
            cause = Unknown(UnknownKind.SQL, f"{self.database.conn_id}: a transaction that outlived an error")
            self.database.skipped(Footprint(writes=self._uncommitted), cause)

    def _control_transaction(self, command: str | None) -> None:
        if command == "begin":
            self._begun = True
        elif command == "commit":
            self.commit()
        else:
            self.rollback()

    def _end(self, *, keep: bool) -> None:
        self._begun = self._aborted = self.is_in_transaction = False
        self._uncommitted = set()
        try:
            if self._link and keep:
                self._link.commit()
            elif self._link:
                self._link.rollback()
        except Rejected as refusal:
            raise errors.lookup(refusal.sqlstate)(str(refusal)) from None

    def _end_abandoned_transactions(self) -> None:
        """Each attempt is a process of its own in Airflow, so what it did not commit is gone."""
        journal = self.database.sandbox.journal
        for session in self._shared.sessions:
            if session._journal is not journal and self._recorded:
                session._journal = journal
                session.rollback()

    def _unknown_connection(self) -> Unknown:
        conn_id = self.database.conn_id
        remedy = f"connections: {{{conn_id}: {{conn_type: {self.database.dialect.name or '...'}}}}}"
        return self.database.sandbox.mark(UnknownKind.CONNECTION, conn_id, remedy)

    def _mark_made_up_text(self, name: str) -> None:
        """Mark the attempt for SQL with a made-up part, which may date from when the file loaded."""
        if not self._journal.unknowns:
            self.database.sandbox.mark(UnknownKind.SQL, f"{self.database.conn_id}: SQL built from {name}")


def _calls_numpy(statement: str) -> bool:
    """Whether a float of NumPy 2 was written in as its `repr`, which fails on any database."""
    return "np.float64(" in statement and bool(re.search(r"\bnp\.float64\(", code_of(statement, POSTGRES)))
