"""What the providers' example DAGs import from Airflow's test suite, which is not published."""
