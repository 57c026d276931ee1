"""The answers to `Load` and `Check` jobs, kept for as long as everything that they read stays the same."""

from dagcheck.project.cache.cached_pool import CachedPool

__all__ = ["CachedPool"]
