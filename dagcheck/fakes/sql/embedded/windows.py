"""Translates sort orders and window definitions."""

from collections.abc import Callable

from dagcheck.fakes.sql.embedded.operators import require_order
from dagcheck.fakes.sql.embedded.types import Expr
from dagcheck.fakes.sql.outcomes import Unsupported
from dagcheck.fakes.sql.pg_parser import Node

Translate = Callable[[Node], Expr]

# The bits of a window's `frameOptions`.
FRAME_IS_WRITTEN = 0x1
FRAME_UNITS = {0x2: "RANGE", 0x4: "ROWS", 0x8: "GROUPS"}
FRAME_STARTS = {
    0x20: "UNBOUNDED PRECEDING",
    0x200: "CURRENT ROW",
    0x800: "{} PRECEDING",
    0x2000: "{} FOLLOWING",
}
FRAME_ENDS = {
    0x100: "UNBOUNDED FOLLOWING",
    0x400: "CURRENT ROW",
    0x1000: "{} PRECEDING",
    0x4000: "{} FOLLOWING",
}
FRAME_EXCLUSIONS = 0x38000


def sort_key(sort: Node, key: str) -> str:
    if "useOp" in sort:
        raise Unsupported("ORDER BY ... USING")
    descending, nulls = sort["sortby_dir"] == "SORTBY_DESC", sort["sortby_nulls"]
    nulls_first = descending if nulls == "SORTBY_NULLS_DEFAULT" else nulls == "SORTBY_NULLS_FIRST"
    return f"{key} {'DESC' if descending else 'ASC'} NULLS {'FIRST' if nulls_first else 'LAST'}"


def ordering(order: list[Node], translate: Translate) -> str:
    sorts = [item["SortBy"] for item in order]
    keys = [sort_key(sort, require_order(translate(sort["node"])).sql) for sort in sorts]
    return f" ORDER BY {', '.join(keys)}" if keys else ""


def window(node: Node, named: dict[str, Node], translate: Translate) -> str:
    if name := node.get("name") or node.get("refname"):
        if name not in named or "refname" in named[name]:
            raise Unsupported(f"the window {name}")
        node = named[name] if "name" in node else named[name] | node
    keys = [require_order(translate(key)).sql for key in node.get("partitionClause", [])]
    sql = f"PARTITION BY {', '.join(keys)}" if keys else ""
    sql += ordering(node.get("orderClause", []), translate)
    options = node["frameOptions"]
    if options & FRAME_EXCLUSIONS:
        raise Unsupported("a window with EXCLUDE")
    unit, start, end = (
        next(text for bit, text in table.items() if options & bit)
        for table in (FRAME_UNITS, FRAME_STARTS, FRAME_ENDS)
    )
    offsets = [translate(node[bound]).sql if bound in node else "" for bound in ("startOffset", "endOffset")]
    frame = f" {unit} BETWEEN {start.format(offsets[0])} AND {end.format(offsets[1])}"
    return sql + frame if options & FRAME_IS_WRITTEN else sql
