"""What volview raises and warns with."""


class VolviewError(Exception):
    """The base of every error that a user can cause. Its message is one line that names the cause."""


class Cancelled(VolviewError):  # noqa: N818
    """Raise this from a `progress` callback to stop a load or a render."""


class VolviewWarning(UserWarning):
    """The work went on, but the user should know how."""
