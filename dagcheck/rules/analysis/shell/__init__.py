"""Finds the shell scripts that tasks run, and reads them."""
