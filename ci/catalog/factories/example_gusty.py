"""An Airflow DAG that gusty builds from a folder."""

from pathlib import Path

from gusty import create_dag

dag = create_dag(str(Path(__file__).with_name("gusty_orders")), latest_only=True)
