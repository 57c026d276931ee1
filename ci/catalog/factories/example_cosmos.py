"""An Airflow DAG that Cosmos builds from a dbt project."""

from datetime import datetime
from pathlib import Path

from cosmos import DbtDag, LoadMode, ProfileConfig, ProjectConfig, RenderConfig
from cosmos.profiles import PostgresUserPasswordProfileMapping

warehouse = PostgresUserPasswordProfileMapping(conn_id="warehouse", profile_args={"schema": "public"})

dag = DbtDag(
    dag_id="cosmos_shop",
    start_date=datetime(2024, 1, 1),
    schedule="@daily",
    project_config=ProjectConfig(Path(__file__).with_name("shop")),
    profile_config=ProfileConfig(profile_name="shop", target_name="dev", profile_mapping=warehouse),
    render_config=RenderConfig(load_method=LoadMode.CUSTOM),
)
