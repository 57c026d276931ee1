"""Runs in real Airflow: loads the DAG folder."""

from airflow.models import DagBag

bag = DagBag()
print(f"{len(bag.dags)} DAGs loaded, {len(bag.import_errors)} errors")
