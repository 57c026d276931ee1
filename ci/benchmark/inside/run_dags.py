"""Runs in real Airflow: loads the DAG folder, and runs each DAG once."""

from airflow.models import DagBag

runs = [dag.test() for dag in DagBag().dags.values()]
print(f"{sum(run.state == 'success' for run in runs)} runs succeeded")
