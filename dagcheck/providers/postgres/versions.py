"""How the Postgres hook differs between Airflow's versions."""

from dagcheck.model.versions import ByVersion

# psycopg 3, which the Postgres hook prefers beside SQLAlchemy 2, is given dicts and lists as JSON.
POSTGRES_INSERTS_JSON = ByVersion({"1.10": False, "3.2": True})
