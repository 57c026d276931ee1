"""A task's code, and the values that pass from one task to the next."""
