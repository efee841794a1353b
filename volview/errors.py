"""What volview raises and warns with."""

from pathlib import Path


class VolviewError(Exception):
    """The base of every error that a user can cause. Its message is one line that names the cause."""


class Cancelled(VolviewError):  # noqa: N818
    """Stops a load or a render when a `progress` callback raises it."""


class MissingFile(VolviewError):  # noqa: N818
    """A scene names a file that is not there.

    Attributes:
        path: Where the file was expected. It is a key for the `moved` argument of `load_scene`.
    """

    def __init__(self, message: str, path: Path | None = None) -> None:
        super().__init__(message)
        self.path = path


class UrlNotAllowed(VolviewError):  # noqa: N818
    """A scene names a URL, which is fetched only if the user agrees.

    Attributes:
        url: What to give as `allow_url`.
    """

    def __init__(self, message: str, url: str = "") -> None:
        super().__init__(message)
        self.url = url


class VolviewWarning(UserWarning):
    """The work went on, but in a way that the user should know of."""


class DamageWarning(VolviewWarning):
    """A file is damaged or contradicts itself, so the volume that was read from it may be wrong."""
