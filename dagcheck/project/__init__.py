"""The host's side of a project: its settings, its cache, and the public API."""
