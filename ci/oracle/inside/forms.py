"""Airflow's values in the form that a case file holds them."""

from datetime import datetime, timezone


def parse_time(text):
    value = datetime.fromisoformat(text)
    return value if value.tzinfo else value.replace(tzinfo=timezone.utc)


def iso(moment):
    return datetime.fromtimestamp(moment.timestamp(), timezone.utc).isoformat()


def plain(value):
    """Copy a value as JSON. Tuples become lists; anything else is marked, and refused when recorded."""
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return f"<not JSON: {type(value).__name__}>"


def text(member):
    return getattr(member, "value", member)


def map_index(ti):
    index = getattr(ti, "map_index", None)
    return -1 if index is None else index


def label(ti):
    return ti.task_id if map_index(ti) < 0 else f"{ti.task_id}[{ti.map_index}]"
