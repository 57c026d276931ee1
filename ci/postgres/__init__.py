"""Compares the embedded database with a real PostgreSQL: `python -m ci.postgres`."""
