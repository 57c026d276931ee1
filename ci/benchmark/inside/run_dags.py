"""Runs in real Airflow: loads the DAG folder, and runs each DAG once."""

import pendulum
from airflow.models import DagBag

runs = [dag.test(pendulum.datetime(2025, 1, 1)) for dag in DagBag().dags.values()]
print(f"{sum(run.state == 'success' for run in runs)} runs succeeded")
