"""Generates the catalog by reading Airflow's and its providers' source. See docs/catalog.md."""
