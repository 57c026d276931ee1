"""The `airflow` that DAG files import. It exists only inside a worker."""
