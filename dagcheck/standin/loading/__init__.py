"""Parsing a DAG file as Airflow's DagBag does, and describing the result as plain data."""
