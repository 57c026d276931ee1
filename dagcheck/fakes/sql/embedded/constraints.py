"""Reads column definitions and constraints into a table."""

from dataclasses import replace

from dagcheck.fakes.sql.embedded import assignment, integrity, storage
from dagcheck.fakes.sql.embedded.catalog import Check, Column, Key, Reference, Table
from dagcheck.fakes.sql.embedded.expressions import condition
from dagcheck.fakes.sql.embedded.scope import Context, Scope
from dagcheck.fakes.sql.embedded.types import SERIALS, Type, type_named
from dagcheck.fakes.sql.outcomes import Guessed, Rejected, Unsupported
from dagcheck.fakes.sql.pg_parser import Node, names, only, walk

OF_THE_COLUMN = ("CONSTR_NULL", "CONSTR_NOTNULL", "CONSTR_DEFAULT", "CONSTR_IDENTITY")
KEYS = ("CONSTR_PRIMARY", "CONSTR_UNIQUE")


def column_of(node: Node, context: Context) -> Column:
    only(node, "colname typeName constraints is_local")
    serial = SERIALS.get(names(node["typeName"]["names"])[-1])
    column = Column(node["colname"], Type(serial) if serial else type_named(node["typeName"]), "")
    if serial:
        column = column._replace(required=True, sequence=storage.new_sequence(context))
    for constraint in _constraints(node):
        match constraint["contype"]:
            case "CONSTR_NOTNULL":
                column = column._replace(required=True)
            case "CONSTR_DEFAULT":
                column = with_default(column, constraint["raw_expr"], context)
            case "CONSTR_IDENTITY":
                column = _identity(column, constraint, context)
    return column


def with_default(column: Column, default: Node | None, context: Context) -> Column:
    """pg_dump writes a serial as a default that names a sequence."""
    if default and names(default.get("FuncCall", {}).get("funcname", []))[-1:] == ["nextval"]:
        name = next(
            (node["sval"]["sval"] for kind, node in walk(default) if kind == "A_Const" and "sval" in node), ""
        )
        return column._replace(default=None, sequence=storage.named_sequence(name, context))
    column = column._replace(default=default, sequence=None)
    assignment.default(column, context)
    return column


def table_constraints(column: Node) -> list[Node]:
    """Give those of a column's constraints that could also be written for the table."""
    own = [{"String": {"sval": column["colname"]}}]
    listed = [each for each in _constraints(column) if each["contype"] not in OF_THE_COLUMN]
    return [{"keys": own, "fk_attrs": own} | constraint for constraint in listed]


def add(constraint: Node, table: Table, context: Context) -> Table:
    kind = constraint["contype"]
    if kind == "CONSTR_PRIMARY":
        for column in _columns(constraint["keys"], table, context):
            table = require(column, table, context)
    if kind in ("CONSTR_UNIQUE", "CONSTR_FOREIGN") and not context.database.dialect.enforces_keys:
        return table
    if kind in KEYS:
        only(constraint, "contype conname keys fk_attrs")
        columns = _columns(constraint["keys"], table, context)
        usual = "pkey" if kind == "CONSTR_PRIMARY" else f"{'_'.join(column.name for column in columns)}_key"
        name = constraint.get("conname", f"{table.short_name}_{usual}")
        return add_key(Key(name, _stored(columns), kind == "CONSTR_PRIMARY"), table, context)
    if kind == "CONSTR_CHECK" and "skip_validation" not in constraint:
        return _add_check(constraint, table, context)
    if kind == "CONSTR_FOREIGN":
        return _add_reference(constraint, table, context)
    raise Unsupported(f"the constraint {kind.removeprefix('CONSTR_')}")


def add_key(key: Key, table: Table, context: Context) -> Table:
    if any(each.name == key.name or (each.primary and key.primary) for each in table.keys):
        raise Unsupported(f"a second key like {key.name}")
    is_new = set(key.columns) not in [set(each.columns) for each in table.keys]
    if is_new and context.database.dialect.enforces_keys:
        context.write(f"ALTER TABLE {table.stored} ADD UNIQUE ({', '.join(key.columns)})")
    table = storage.save(replace(table, keys=(*table.keys, key)), context)
    integrity.mark_equal_keys(table, context)
    return table


def require(column: Column, table: Table, context: Context) -> Table:
    if context.read(f"SELECT 1 FROM {table.stored} WHERE {column.stored} IS NULL LIMIT 1"):
        raise Rejected(
            "23502", f'column "{column.name}" of relation "{table.short_name}" contains null values'
        )
    return storage.change_column(table, column._replace(required=True), context)


def _constraints(column: Node) -> list[Node]:
    return [item["Constraint"] for item in column.get("constraints", [])]


def _identity(column: Column, constraint: Node, context: Context) -> Column:
    listed = [option["DefElem"] for option in constraint.get("options", [])]
    options = {
        option["defname"]: option.get("arg", {}).get("Integer", {}).get("ival", 0) for option in listed
    }
    if options.keys() - {"start", "increment"} or options.get("increment", 1) < 1:
        raise Unsupported("these options of an identity")
    sequence = storage.new_sequence(context, options.get("start", 1), options.get("increment", 1))
    always = constraint["generated_when"] == "a" and context.is_postgres
    return column._replace(required=True, sequence=sequence, generated_always=always)


def _add_check(constraint: Node, table: Table, context: Context) -> Table:
    nodes = list(walk([constraint["raw_expr"]]))
    if any(kind == "SQLValueFunction" or names(node.get("funcname", [])) == ["now"] for kind, node in nodes):
        raise Unsupported("a CHECK that reads the clock")
    test = condition(constraint["raw_expr"], Scope(context).with_table(table, table.short_name, ""))
    used = [column.name for column in table.columns if column.stored in test]
    usual = f"{used[0]}_check" if len(used) == 1 else "check"
    name = constraint.get("conname", f"{table.short_name}_{usual}")
    table = storage.save(
        replace(table, checks=(*table.checks, Check(name, test, context.compares_text))), context
    )
    integrity.check_rows(table, context)
    return table


def _add_reference(constraint: Node, table: Table, context: Context) -> Table:
    parent, own = context.table(constraint["pktable"]), _columns(constraint["fk_attrs"], table, context)
    if parent.guessed:
        raise Guessed(f"the keys of {parent.name} are not known")
    theirs = _stored(_columns(constraint.get("pk_attrs", []), parent, context))
    theirs = theirs or next((key.columns for key in parent.keys if key.primary), ())
    if len(theirs) != len(own) or set(theirs) not in [set(key.columns) for key in parent.keys]:
        raise Unsupported("a foreign key to columns that are no key")
    name = constraint.get("conname", f"{table.short_name}_{'_'.join(column.name for column in own)}_fkey")
    simple = constraint["fk_upd_action"] in "ar" and constraint["fk_matchtype"] == "s"
    simple = simple and "deferrable" not in constraint
    reference = Reference(name, _stored(own), parent.stored, theirs, constraint["fk_del_action"], simple)
    if "skip_validation" not in constraint and integrity.count_orphans(table, reference, context):
        raise Rejected("23503", f'table "{table.short_name}" violates foreign key constraint "{name}"')
    return storage.save(replace(table, references=(*table.references, reference)), context)


def _columns(listed: list[Node], table: Table, context: Context) -> list[Column]:
    return [context.column(table, name) for name in names(listed)]


def _stored(columns: list[Column]) -> tuple[str, ...]:
    return tuple(column.stored for column in columns)
