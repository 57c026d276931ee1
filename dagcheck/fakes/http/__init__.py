"""HTTP, answered from the world's rules. Clients are faked at their transport, so their own logic runs."""

from dagcheck.fakes.imports import deferred, when_imported

PATCHES = {
    "http.client": "sockets:patch_http_client",  # and so urllib
    "urllib3.connection": "sockets:patch_urllib3",  # and so requests
    "httpx": "httpx_transport:patch",
    "aiohttp": "aiohttp_transport:patch",
}


def install() -> None:
    for library, patch in PATCHES.items():
        when_imported(library, deferred(f"{__name__}.{patch}"))
