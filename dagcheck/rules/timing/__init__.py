"""Schedules, dates and time limits."""
