"""Asks real Airflow, and compares its answers with dagcheck's. Run `python -m ci.oracle --help`."""
