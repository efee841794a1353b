"""What the window remembers between runs. A value that is missing or damaged counts as never set."""

from contextlib import suppress
from pathlib import Path

from qtpy.QtCore import QByteArray, QSettings

from volview.urls import Url, is_url


class Settings:
    """The values in an INI file. If the file cannot be written, they last until the program ends."""

    def __init__(self, file: Path) -> None:
        self._stored = QSettings(str(file), QSettings.Format.IniFormat)

    def text(self, key: str) -> str:
        """Return a string, or an empty one."""
        value = self._value(key)
        return str(value) if isinstance(value, str | int) else ""

    def paths(self, key: str) -> list[Path | Url]:
        """Return a list of paths and URLs, or an empty one."""
        value = self._value(key)
        names = value if isinstance(value, list) else [value]  # Qt reads a list of one as a plain value
        sound = [name for name in names if name and isinstance(name, str) and "\0" not in name]
        return [Url(name) if is_url(name) else Path(name) for name in sound]

    def switch(self, key: str, default: bool) -> bool:
        """Return a boolean, or `default`."""
        return {"true": True, "false": False}.get(self.text(key).lower(), default)

    def number(self, key: str, default: int) -> int:
        """Return a whole number, or `default`."""
        with suppress(ValueError):
            return int(self.text(key))
        return default

    def data(self, key: str) -> QByteArray:
        """Return bytes, which may be empty."""
        return value if isinstance(value := self._value(key), QByteArray) else QByteArray()

    def keep(self, values: dict[str, object]) -> None:
        """Store values, and write the file."""
        for key, value in values.items():
            self._stored.setValue(key, value)
        self._stored.sync()

    def _value(self, key: str) -> object:
        with suppress(Exception):  # Qt's binding raises whatever decoding a damaged value raises
            return self._stored.value(key)
        return None
