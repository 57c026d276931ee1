"""`MsSqlHook`."""

from dagcheck.fakes.sql import dialects
from dagcheck.providers.sql.hooks import ServerDatabase


class MsSql(ServerDatabase):
    dagcheck_dialect, dagcheck_scheme = dialects.MSSQL, "mssql+pymssql"
    dagcheck_cells_as_text = True
