"""Keeping a browser's controls in step with their rows."""

from collections.abc import Callable, Mapping, Sequence

from volview.interaction.forms.rows import Row
from volview.web.controls.rows import apply_edit, described
from volview.web.messages import Edit
from volview.web.packets import Json


class Board:
    """All the controls of a page, in named groups. Only what has changed is sent.

    Args:
        groups: For each group, the function that returns its present rows.
        shown: Returns what may be sent of a text that can hold a file's name.
    """

    def __init__(self, groups: Mapping[str, Callable[[], Sequence[Row]]], shown: Callable[[str], str]) -> None:
        self._groups, self._shown = groups, shown
        self._stale = set(groups)
        self._sent: dict[str, dict[str, Json]] = {}

    def touch(self, *groups: str) -> None:
        """Note that some groups may have changed, or without a name that any may have."""
        self._stale.update(groups or self._groups)

    def changes(self) -> Json:
        """Return each changed group's rows by their keys, with None for a row that the browser has already."""
        changes: Json = {}
        while self._stale:
            name = self._stale.pop()
            before = self._sent.get(name, {})
            now = self._sent[name] = {key: described(row, self._shown) for key, row in self._rows(name).items()}
            if now != before:
                changes[name] = {key: None if each == before.get(key) else each for key, each in now.items()}
        return changes

    def edit(self, message: Edit) -> None:
        """Apply an edit. One for a row that has gone meanwhile is dropped."""
        group = message.key.partition(":")[0]
        if group in self._groups and (row := self._rows(group).get(message.key)):
            self._sent.get(group, {}).pop(message.key, None)  # so that a refused value is replaced in the browser
            self.touch()
            apply_edit(row, message.value, message.is_final)

    def _rows(self, group: str) -> dict[str, Row]:
        rows = enumerate(self._groups[group]())
        return {f"{group}:{number}:{type(row).__name__}": row for number, row in rows if row.applies()}
