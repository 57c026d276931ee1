"""Object stores, and the client libraries that reach them."""

from dagcheck.fakes.objects.store import ObjectStore, StoredObject, store

__all__ = ["ObjectStore", "StoredObject", "store"]
