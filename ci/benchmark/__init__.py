"""Times dagcheck beside real Airflow, and at scale. See docs/benchmark.md."""
