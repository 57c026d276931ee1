"""The process in which user code runs: its guard, its clock, its pool."""
