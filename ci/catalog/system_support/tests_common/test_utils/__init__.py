"""Both loaders get these same helpers."""
