"""CHECK constraints and foreign keys. DuckDB's own cannot cascade, and refuse what Postgres allows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from dagcheck.fakes.sql.embedded import collation
from dagcheck.fakes.sql.embedded.catalog import Reference, Table
from dagcheck.fakes.sql.embedded.conversions import by_value
from dagcheck.fakes.sql.embedded.scope import Context
from dagcheck.fakes.sql.outcomes import Rejected, Unsupported
from dagcheck.model.unknown import Unknown, UnknownKind


@contextmanager
def enforced(table: Table, context: Context, *, deleting: bool = False) -> Iterator[None]:
    """Check what a change to `table` leaves. The world's own rows may lack their parents, and stay so."""
    links = [(table, reference) for reference in table.references if not deleting]
    links += [link for link in children_of(table, context) if link not in links]
    before = [count_orphans(child, reference, context) for child, reference in links]
    yield
    check_rows(table, context)
    mark_equal_keys(table, context)
    for (child, reference), orphans in zip(links, before, strict=True):
        if count_orphans(child, reference, context) > orphans:
            _handle_orphans(table, child, reference, context, deleting=deleting, only_new=not orphans)


def check_rows(table: Table, context: Context) -> None:
    for check in table.checks:
        violation = f"SELECT 1 FROM {table.stored} WHERE NOT {check.condition} LIMIT 1"
        if collation.read(violation, replace(context, compares_text=check.compares_text, sorts_text=False)):
            message = f'new row for relation "{table.short_name}" violates check constraint "{check.name}"'
            raise Rejected("23514", message)


def mark_equal_keys(table: Table, context: Context) -> None:
    """DuckDB's unique keys compare bytes, so they let in `1.0` beside `1.00`, and `a` beside MySQL's `A`."""
    dialect = context.database.dialect
    for key in table.keys if dialect.enforces_keys else ():
        cells = [cell for cell in table.values() if cell.sql in key.columns]
        if any(cell.type.varies or (dialect.ignores_case and cell.type.kind == "text") for cell in cells):
            listed = ", ".join(by_value(cell).sql for cell in cells)
            filled = " AND ".join(f"{cell.sql} IS NOT NULL" for cell in cells)
            duplicates = f"SELECT 1 FROM {table.stored} WHERE {filled} GROUP BY {listed} HAVING count(*) > 1"
            if collation.read(duplicates, context):
                context.mark(f"values of the key {key.name} that are equal, but written differently")


def children_of(table: Table, context: Context) -> list[tuple[Table, Reference]]:
    return [
        (child, link) for child in context.catalog for link in child.references if link.parent == table.stored
    ]


def note_incomplete_parents(context: Context) -> None:
    """Where the world's rows refer to a row that it leaves out, the real table has more than is given."""
    conn_id = context.database.conn_id
    for parent in context.catalog:
        for child, reference in children_of(parent, context):
            if count_orphans(child, reference, context):
                name = f"{conn_id}.{parent.name}, which lacks rows that {child.name} refers to"
                remedy = context.database.table_remedy(parent.name)
                context.database.make_uncertain(parent.name, Unknown(UnknownKind.TABLE, name, remedy))


def count_orphans(child: Table, reference: Reference, context: Context) -> int:
    orphaned = _orphaned(child, reference, context)
    return int(
        collation.read(f"SELECT count(*) FROM {child.stored} AS child WHERE {orphaned}", context)[0][0]
    )


def _orphaned(child: Table, reference: Reference, context: Context) -> str:
    parents = [table for table in context.catalog if table.stored == reference.parent]
    cells = [*child.values("child"), *(cell for parent in parents for cell in parent.values("parent"))]
    compared = {cell.sql: by_value(cell).sql for cell in cells}
    own = (compared[f"child.{column}"] for column in reference.columns)
    theirs = (compared[f"parent.{column}"] for column in reference.parent_columns)
    match = " AND ".join(map("{} = {}".format, own, theirs))
    filled = " AND ".join(f"child.{column} IS NOT NULL" for column in reference.columns)
    return f"{filled} AND NOT EXISTS (SELECT 1 FROM {reference.parent} AS parent WHERE {match})"


def _handle_orphans(
    changed: Table, child: Table, reference: Reference, context: Context, *, deleting: bool, only_new: bool
) -> None:
    """Deal with the rows that a change has left without a parent: refuse it, or apply ON DELETE."""
    acts = deleting and reference.on_delete not in "ar"
    if not reference.simple or (acts and (not only_new or reference.on_delete == "d")):
        context.footprint.writes.add(child.name)
        raise Unsupported(f"the foreign key {reference.name}")
    if not acts:
        parents = [table.name for table in context.catalog if table.stored == reference.parent]
        context.footprint.reads.update([child.name, *parents])
        change = "insert or update" if changed is child and not deleting else "update or delete"
        message = (
            f'{change} on table "{changed.short_name}" violates foreign key constraint "{reference.name}"'
        )
        raise Rejected("23503", message)
    context.footprint.writes.add(child.name)
    cascades = reference.on_delete == "c"
    nulls = ", ".join(f"{column} = NULL" for column in reference.columns)
    action = (
        f"DELETE FROM {child.stored} AS child" if cascades else f"UPDATE {child.stored} AS child SET {nulls}"
    )
    with enforced(child, context, deleting=cascades):
        context.write(f"{action} WHERE {_orphaned(child, reference, context)}")
