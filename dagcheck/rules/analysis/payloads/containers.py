"""What the rules for Docker and for Kubernetes share."""

from collections.abc import Iterator
from functools import partial

from dagcheck.catalog.schemas.checking import Path, PayloadProblem, RefusedBy
from dagcheck.model.plain import brief
from dagcheck.model.regex import regex

refused = partial(PayloadProblem, refused_by=RefusedBy.SERVICE)
likely_refused = partial(PayloadProblem, refused_by=RefusedBy.PERHAPS_SERVICE)
# A registry, a repository in lower case, a tag and a digest.
REFERENCE = regex(
    r"([\w.\[\]:-]+/)?[a-z0-9][a-z0-9._/-]*(?<!/)(:\w[\w.-]{0,127})?(@[\w+.-]+:[0-9a-fA-F]{32,})?"
)


def image_problems(image: object, path: Path) -> Iterator[PayloadProblem]:
    if isinstance(image, str) and image and not REFERENCE.fullmatch(image):
        hint = "write repository:tag, with the repository in lower case and no scheme or spaces"
        # A cluster may rewrite the names of images, as may a deployment's build.
        yield likely_refused(path, f"is {brief(image)}, which is no valid name of an image", hint)
