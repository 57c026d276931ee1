"""Load, check, render and simulate Airflow DAGs with no Airflow installed."""
