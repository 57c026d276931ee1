"""Templates and the SQL in them. Every task is rendered, even on a path that the dry run skips."""
