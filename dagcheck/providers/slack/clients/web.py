"""Slack's `WebClient`, and the replies of its API and its webhooks."""

from typing import Any

from dagcheck.fakes.partial import PartialFake, unmodelled
from dagcheck.providers.slack.messages import post, upload


class Reply(PartialFake):
    """A reply always says "ok", since Slack's library raises otherwise. The rest of it is unknown."""

    stands_for = "Slack's reply"
    status_code = 200
    body = "ok"

    def __getitem__(self, field: str) -> Any:
        return True if field == "ok" else unmodelled(self.stands_for)

    def get(self, field: str, default: object = None) -> Any:
        return self[field]

    def __contains__(self, field: str) -> Any:
        return self[field]

    def __repr__(self) -> str:
        return "<Slack's reply>"


class WebClient(PartialFake):
    stands_for = "slack_sdk.WebClient"
    lookalikes = ("files_upload",)

    def __init__(self, hook: object) -> None:
        self._hook = hook

    def api_call(
        self,
        api_method: str,
        *,
        http_verb: str = "POST",
        files: object = None,
        data: Any = None,
        params: Any = None,
        json: Any = None,
        headers: object = None,
        auth: object = None,
    ) -> Any:
        if api_method != "chat.postMessage":
            return unmodelled(f"Slack's {api_method}")
        post(self._hook, json or data or params or {})
        return Reply()

    def chat_postMessage(self, *, channel: str, **message: Any) -> Any:
        return self.api_call("chat.postMessage", json={"channel": channel, **message})

    def files_upload_v2(self, *, file: object = None, **message: Any) -> Any:
        if isinstance(file, str):
            upload(self._hook, file, message)
        else:
            post(self._hook, message)
        return Reply()
