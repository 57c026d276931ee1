"""Templates and the SQL in them. Every field of every task is rendered, even on a path that the dry run skips."""
