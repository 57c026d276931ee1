"""`GCSToGCSOperator`, whose rules for naming the copies need a file of their own."""

from dagcheck.fakes.objects import store
from dagcheck.providers.google import versions
from dagcheck.providers.google.hooks.gcs import GCSHook, gcs_hook
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.exceptions import AirflowException, NotModelled

AGE_FILTERS = ("last_modified_time", "maximum_modified_time", "is_older_than")


class GCSToGCSOperator(BaseOperator):
    source_bucket: str
    source_object: str | None
    source_objects: list[str] | None
    destination_bucket: str | None
    destination_object: str | None
    move_object: bool
    replace: bool

    def execute(self, context: Context) -> list[str] | None:
        if any(map(vars(self).get, AGE_FILTERS)):
            raise NotModelled("the world does not say how old its objects are")
        if bool(self.source_object) == bool(self.source_objects):
            raise AirflowException("Set either source_object or source_objects, and not both")
        hook, bucket = gcs_hook(self), self.destination_bucket or self.source_bucket
        copied = []
        for source in self.source_objects or [str(self.source_object)]:
            copies = self._matching(hook, source) if "*" in source else self._under(hook, source)
            for name, copy in copies.items():
                if self.replace or not store().peek(f"gs://{bucket}/{copy}"):
                    hook.rewrite(self.source_bucket, name, bucket, copy)
                    copied.append(f"gs://{bucket}/{copy}")
                    if self.move_object:
                        hook.delete(self.source_bucket, name)
        return copied if versions.COPIES_RETURN_THEIR_URLS else None

    def _matching(self, hook: GCSHook, pattern: str) -> dict[str, str]:
        """The destination replaces what comes before the wildcard."""
        start, _, end = pattern.partition("*")
        if "*" in end:
            raise AirflowException(f"Only one wildcard '*' is allowed in source_object, not as in {pattern}")
        new_start = start if self.destination_object is None else self.destination_object
        names = hook.list(self.source_bucket, prefix=start, delimiter=end)
        return {name: name.replace(start, new_start, 1) for name in names}

    def _under(self, hook: GCSHook, prefix: str) -> dict[str, str]:
        filters = {name: vars(self).get(name) for name in ("delimiter", "match_glob")}
        names = hook.list(self.source_bucket, None, None, prefix, **filters)
        names = [name for name in names if name == prefix or not vars(self).get("exact_match")]
        if not names and vars(self).get("source_object_required"):
            raise AirflowException(f"{prefix} does not exist in bucket {self.source_bucket}")
        target = self.destination_object
        if not target:
            return {name: name for name in names}
        if len(names) == 1:
            return {names[0]: target + names[0].rpartition("/")[2] if target.endswith("/") else target}
        folder = f"{prefix.rstrip('/')}/"
        if not all(name.startswith(folder) for name in names):
            folder = prefix[: prefix.rfind("/") + 1]
        return {name: f"{target.rstrip('/')}/{name.removeprefix(folder)}" for name in names}
