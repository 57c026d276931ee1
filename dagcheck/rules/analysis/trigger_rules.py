"""Trigger rules, grouped by what they need of their upstream tasks."""

NEEDS_ONE_SUCCESS = frozenset({"one_success", "none_failed_min_one_success", "none_failed_or_skipped"})
NO_SKIP_ALLOWED = frozenset({"all_success", "none_skipped", "all_done_min_one_success"})
ORDINARY = frozenset({"all_success", "none_failed", "none_failed_min_one_success", "none_failed_or_skipped"})
NEEDS_A_FAILURE = frozenset({"one_failed", "all_failed"})
STARTS_EARLY = frozenset({"one_success", "one_done"})
STARTS_AT_ONCE = frozenset({"always", "dummy"})
OUTLIVES_SKIPS = STARTS_AT_ONCE | {"all_done", "none_failed", "all_skipped"}
RUNS_AFTER_A_FAILURE = STARTS_AT_ONCE | NEEDS_A_FAILURE | {"all_done", "none_skipped", "all_skipped"}
