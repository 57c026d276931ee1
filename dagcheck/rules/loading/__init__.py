"""What keeps a DAG file from importing, or makes Airflow reject one of its DAGs."""
