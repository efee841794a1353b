"""Writing a file whole or not at all."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from volview.errors import VolviewError


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a draft path with the same suffix, which replaces `path` only if the block succeeds."""
    draft = path.parent / f".{secrets.token_hex(6)}{''.join(path.suffixes[-2:])}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(path)
    except OSError as error:
        raise VolviewError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()
