"""Definitions that load without complaint, and then do nothing or do harm."""
