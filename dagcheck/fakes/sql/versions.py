"""What differs between Airflow's versions in the libraries that come with them."""

from dagcheck.model.versions import ByVersion

HAS_SQLALCHEMY_1 = ByVersion({"1.10": True, "3.2": False})
# From 3.1, SQLAlchemy 2 may be installed, and so a hook or an engine may give psycopg 3's connection.
POSTGRES_DRIVER_IS_PSYCOPG2 = ByVersion({"1.10": True, "3.1": False})
