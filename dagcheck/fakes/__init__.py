"""The world outside a DAG, faked: clock, secrets, files, HTTP and SQL. Each fake records its effects."""
