"""JSON as every report writes it."""

import msgspec

from dagcheck.model.encoding import encode


def json_text(content: object) -> str:
    return msgspec.json.format(encode(content)).decode()
