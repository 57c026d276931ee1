"""Graphs: of one DAG's tasks, and of the dependencies between DAGs."""
