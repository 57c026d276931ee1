"""`RedshiftSQLHook`."""

from dagcheck.fakes.sql import dialects
from dagcheck.providers.sql.hooks import ServerDatabase


class Redshift(ServerDatabase):
    dagcheck_dialect, dagcheck_scheme = dialects.REDSHIFT, "postgresql"
    dagcheck_cells_as_text = True
