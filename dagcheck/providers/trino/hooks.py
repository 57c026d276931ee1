"""`TrinoHook` and `PrestoHook`."""

from dagcheck.fakes.sql import dialects
from dagcheck.providers.sql.hooks import ServerDatabase


class Trino(ServerDatabase):
    dagcheck_dialect, dagcheck_scheme = dialects.TRINO, "trino"
    dagcheck_splits = strip_semicolon = True
    placeholder = "?"
