"""The embedded database: Postgres's semantics on DuckDB.

A statement is parsed by Postgres's own parser; other dialects are first rewritten as Postgres by
sqlglot. Names and types are resolved here, by Postgres's rules, into DuckDB SQL in which every
conversion is spelt out. The translation is an allow-list: whatever it does not know is `Unsupported`.
"""

from dagcheck.fakes.sql.embedded.engine import Engine

__all__ = ["Engine"]
