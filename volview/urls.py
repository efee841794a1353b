"""URLs, whose credentials are kept out of all that is shown or saved."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeGuard
from urllib.parse import unquote, urlsplit

from volview.errors import VolviewError

SCHEMES = ("http", "https", "s3", "gs")
Allowed = str | Iterable[str] | None
_allowed: list[list["Url"]] = []  # shared by threads, as the window loads on one of its own


class Url(str):
    """The place of a volume on a server. Its text is only the scheme, the host and the path.

    Attributes:
        login: The user's name and password, as they came before the host.
        query: The query string, which often holds a token.
    """

    login = query = ""

    @classmethod
    def of(cls, given: str) -> "Url":
        """Return the URL in a text. Errors do not quote it, as it may hold a password."""
        if isinstance(given, Url):
            return given
        try:
            parts = urlsplit(given.strip())
            is_sound = parts.hostname and parts.port != 0 and (parts.netloc + parts.path).isprintable()
        except ValueError:
            is_sound = False
        if not is_sound or parts.scheme not in SCHEMES:
            raise VolviewError("a URL starts with http://, https://, s3:// or gs://, and then names a host or a bucket")
        login, _, host = parts.netloc.rpartition("@")
        # The metadata of a Zarr store stands for the store.
        path = re.sub(r"/(zarr\.json|\.zattrs|\.zgroup|\.zarray)$", "", parts.path).rstrip("/")
        url = cls(f"{parts.scheme}://{host}{path}")
        url.login, url.query = login, parts.query
        return url

    @property
    def name(self) -> str:
        """The last part of its path."""
        return unquote(self.rpartition("/")[2])


def is_url(given: object) -> TypeGuard[str]:
    """Return whether something is a URL. A `Path` never is, so what a file names as a path cannot become one."""
    return isinstance(given, str) and bool(re.match(r"\s*[a-zA-Z][a-zA-Z\d+]+://", given))


def place_of(given: str | os.PathLike[str]) -> Path | Url:
    """Return what the user gave as a URL, or else as an absolute path. A link keeps its own name and suffix."""
    return Url.of(given) if is_url(given) else Path(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111


@contextmanager
def allowing(urls: Allowed) -> Iterator[None]:
    """Let scene files fetch these URLs for the length of a block, as `--allow-url` does for a command."""
    _allowed.append(given := _listed(urls))
    try:
        yield
    finally:
        _allowed.remove(given)


def as_allowed(url: Url, allowed: Allowed) -> Url | None:
    """Return a URL as the user gave it, with their credentials, or None if they did not."""
    return next((each for given in (_listed(allowed), *_allowed) for each in given if each == url), None)


def _listed(urls: Allowed) -> list[Url]:
    return [*map(Url.of, [urls] if isinstance(urls, str) else urls or ())]
