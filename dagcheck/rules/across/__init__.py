"""What only shows when DAG files are compared."""
