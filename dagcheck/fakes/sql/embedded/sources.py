"""Translates what a FROM clause lists: tables, views, subqueries, functions and joins."""

from __future__ import annotations

from dataclasses import replace

from dagcheck.fakes.sql.embedded import operators
from dagcheck.fakes.sql.embedded.conversions import unify
from dagcheck.fakes.sql.embedded.expressions import condition, value
from dagcheck.fakes.sql.embedded.scope import Query, Scope
from dagcheck.fakes.sql.embedded.types import Expr
from dagcheck.fakes.sql.outcomes import Rejected, Unsupported
from dagcheck.fakes.sql.pg_parser import Node, names, only, unwrap

Source = tuple[str, Scope]  # its SQL, and a scope with just what it brings


def from_clause(items: list[Node], scope: Scope) -> Source:
    """`scope` is that of the query itself, which gains each item's columns."""
    parts = []
    for item in items:
        sql, brought = source(item, scope)
        parts.append(sql)
        scope = scope.joined(brought)
    return ", ".join(parts), scope


def source(node: Node, beside: Scope) -> Source:
    """Only a function or a LATERAL subquery can see the items `beside` it."""
    kind, fields = unwrap(node)
    alone = Scope(beside.context, beside.outer, ctes=beside.ctes)
    match kind:
        case "RangeVar":
            return _named(fields, alone)
        case "RangeSubselect":
            seen = beside if fields.get("lateral") else alone
            query = beside.context.translate_query(fields["subquery"]["SelectStmt"], seen)
            return _aliased(query, fields.get("alias", {}), alone)
        case "RangeFunction":
            return _function(fields, beside, alone)
        case "JoinExpr":
            return _join(fields, beside, alone)
    raise Unsupported(f"{kind} in FROM")


def renamed(columns: list[Expr], new_names: list[Node]) -> list[Expr]:
    if len(new_names) > len(columns):
        raise Rejected("42P10", f"{len(columns)} columns are available but {len(new_names)} are named")
    first = [column._replace(name=name) for column, name in zip(columns, names(new_names), strict=False)]
    return first + columns[len(first) :]


def _named(node: Node, scope: Scope) -> Source:
    context, alias = scope.context, {"aliasname": node["relname"]} | node.get("alias", {})
    if "schemaname" not in node and node["relname"].casefold() in scope.ctes:
        return _aliased(scope.ctes[node["relname"].casefold()], alias, scope)
    table = context.table(node)
    context.footprint.reads.add(table.name)
    if table.query is not None and table.is_view:
        view = context.translate_query(table.query, Scope(context))
        columns = [
            found._replace(name=kept.name) for found, kept in zip(view.columns, table.columns, strict=False)
        ]
        return _aliased(Query(view.sql, columns), alias, scope)
    if "colnames" in alias:
        raise Unsupported("new names for a table's columns")
    own = context.alias()
    return f"{table.stored} AS {own}", scope.with_table(table, alias["aliasname"], own)


def _aliased(query: Query, alias: Node, scope: Scope) -> Source:
    own = scope.context.alias()
    columns = renamed(query.values(own), alias.get("colnames", []))
    return f"({query.sql}) AS {own}", scope.with_relation(alias.get("aliasname", own), columns)


def _function(node: Node, beside: Scope, alone: Scope) -> Source:
    only(node, "functions alias lateral")
    result = value(node["functions"][0]["List"]["items"][0], beside)
    alias = {"aliasname": result.name} | node.get("alias", {})
    name = "value" if "_array_elements" in result.name else alias["aliasname"]
    sql, scope = _aliased(Query(f"SELECT {result.sql} AS c0", [result._replace(name=name)]), alias, alone)
    # The alias of a function that gives single values stands for the value too.
    stand_in = scope.columns[0]._replace(name=alias["aliasname"])
    return sql, replace(scope, synonyms=[stand_in])


def _join(node: Node, beside: Scope, alone: Scope) -> Source:
    only(node, "jointype larg rarg quals usingClause isNatural")
    left_sql, left = source(node["larg"], beside)
    right_sql, right = source(node["rarg"], beside.joined(left))
    right_sql = f"({right_sql})" if "JoinExpr" in node["rarg"] else right_sql
    kind, both = node["jointype"].removeprefix("JOIN_"), alone.joined(left).joined(right)
    shared = names(node.get("usingClause", []))
    if "isNatural" in node:
        shared = [column.name for column in left.columns if right.matching(column.name, right.columns)]
    pairs = [(_own(left, name), _own(right, name)) for name in shared]
    tests = [operators.binary("=", *pair).sql for pair in pairs]
    tests += [condition(node["quals"], both)] if "quals" in node else []
    merged = {column.sql for pair in pairs for column in pair}
    columns = [_merged(kind, *pair) for pair in pairs]
    columns += [each for each in both.columns if each.sql not in merged]
    sql = f"{left_sql} {kind} JOIN {right_sql} ON {' AND '.join(tests) or 'true'}"
    return sql, replace(both, columns=columns)


def _own(side: Scope, name: str) -> Expr:
    return replace(side, outer=None).column([name])


def _merged(kind: str, left: Expr, right: Expr) -> Expr:
    first, second = unify([left, right], "JOIN/USING")
    sql = {"RIGHT": second.sql, "FULL": f"coalesce({first.sql}, {second.sql})"}.get(kind, first.sql)
    return Expr(sql, first.type, left.name)
