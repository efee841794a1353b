"""The side panel: the list of layers, and the tabs that edit the document."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from volview.annotations.markup_text import markup_title, measure_text
from volview.choices import VIEWS, View
from volview.interaction.cut_edits import add_plane, toggle_crop_box
from volview.interaction.forms.cut import box_rows, clips_slices_row, cut_face_row, scalpel_rows, target_rows
from volview.interaction.forms.layer import label_rows, position_rows, value_rows
from volview.interaction.forms.look import look_rows
from volview.interaction.forms.objects import object_rows
from volview.interaction.forms.rows import ChoiceRow, Heading, Row, TextRow, section
from volview.interaction.forms.slices import slice_rows
from volview.interaction.layer_edits import swap_layer, with_colormap
from volview.interaction.layer_list import entries_of, set_visible
from volview.interaction.markup_edits import jump_to_markup, put_markup, remove_markup
from volview.interaction.object_edits import edit_object, selected_object
from volview.interaction.overlay import QUIET, color_name
from volview.interaction.removals import Removal, removals_in
from volview.interaction.sides import length_unit, side_name
from volview.interaction.tools import Crop, Measure, Scalpel
from volview.interaction.tools.markup_kinds import KINDS
from volview.interaction.transfer.following import EditedLayer
from volview.scene.label_layer import LabelLayer
from volview.scene.markups import MAX_NAME
from volview.scene.regions import Box
from volview.web.controls.rows import ButtonRow, ColorRow, NoteRow
from volview.web.controls.transfer import PresetsTab, TransferTab

if TYPE_CHECKING:
    from volview.web.page import Page

MOST_LISTED = 300  # labels or markups


class SidePanel:
    """The rows of a page's side panel.

    Attributes:
        transfer: The editor of the transfer function.
    """

    def __init__(self, page: "Page") -> None:
        self._page, self._document, self._worker = page, page.document, page.viewer.worker
        self._edited = EditedLayer(page.document, page.viewer.render_thread)
        parts = page.document, self._edited, self._worker, partial(page.refresh, "tab")
        self._presets, self.transfer = PresetsTab(*parts), TransferTab(*parts)
        self._tabs: dict[str, Callable[[], list[Row]]] = {
            "Presets": self._presets.rows,
            "Transfer": self.transfer.rows,
            "Layer": self._layer_tab,
            "Cut": self._cut_tab,
            "Look": partial(look_rows, page.volume),
            "Slices": partial(slice_rows, page.document),
            "Measure": self._measure_tab,
        }
        self._labels: tuple[object, list[int]] = None, []  # a volume, and its labels once they are known
        self._edited.follow(True)
        self.bring_forward("Presets")

    def bring_forward(self, tab: str) -> None:
        """Show the tab with this name."""
        self._chosen = tab
        self._presets.set_shown(tab == "Presets")
        self._page.refresh()

    def layers(self) -> list[Row]:
        """Return an entry for each layer and object."""
        document = self._document
        return [
            ButtonRow(
                self._page.viewer.shown(entry.title),
                "The tabs edit the selected layer",
                partial(document.select_layer, number),
                "entry",
                entry.icon,
                entry.color,
                is_on=entry.is_selected,
                is_checked=entry.is_visible,
                check=partial(set_visible, document, number),
            )
            for number, entry in enumerate(entries_of(document))
        ]

    def tabs(self) -> list[Row]:
        """Return the button of each tab."""
        return [
            ButtonRow(
                name,
                "",
                partial(self.bring_forward, name),
                "tab",
                is_on=name == self._shown,
                is_enabled=self._has(name),
            )
            for name in self._tabs
        ]

    def tab(self) -> list[Row]:
        """Return the rows of the tab that is shown."""
        return self._tabs[self._shown]()

    def close(self) -> None:
        """Cancel all background work."""
        self._presets.set_shown(False)
        self.transfer.model.close()

    @property
    def _shown(self) -> str:
        return self._chosen if self._has(self._chosen) else "Layer"

    def _has(self, tab: str) -> bool:
        return self._document.has_values or tab not in ("Presets", "Transfer")

    def _layer_tab(self) -> list[Row]:
        document = self._document
        if shown := selected_object(document):
            color = ColorRow(
                "Colour",
                "Gives all of it one colour",
                lambda: shown.main_color,
                lambda rgb: edit_object(document, color=rgb),
            )
            return [*object_rows(document), color]
        return [
            *value_rows(document, self._recolor),
            *label_rows(document),
            *position_rows(document),
            *self._label_entries(),
        ]

    def _recolor(self, name: str) -> None:
        layer, facts = self._document.values_layer, self._document.facts
        self._worker.submit(
            (self, "colours"), lambda _: with_colormap(layer, name, facts), partial(swap_layer, self._document, layer)
        )

    def _label_entries(self) -> Iterator[Row]:
        """Yield an entry for each label of the active layer. Those of a new volume are found in the background."""
        if not isinstance(layer := self._document.layer, LabelLayer):
            return

        def take(labels: list[int]) -> None:
            if self._labels[0] is layer.volume:
                self._labels = layer.volume, labels
                self._page.refresh("tab")

        def show(label: int, is_shown: bool) -> None:
            self._document.edit_layer(hidden=sorted({*layer.hidden} - {label} if is_shown else {*layer.hidden, label}))

        if self._labels[0] is not layer.volume:
            self._labels = layer.volume, []
            self._worker.submit((self, "labels"), lambda _: layer.labels(of_all_frames=True), take)
        labels = self._labels[1]
        colors = layer.model_copy(update={"hidden": ()}).rgba(labels[:MOST_LISTED])[:, :3].tolist() if labels else []
        yield Heading(
            "Labels" if len(labels) <= MOST_LISTED else f"The first {MOST_LISTED} of {len(labels):,} labels", ""
        )
        for label, rgb in zip(labels, colors, strict=False):
            is_shown, name = label not in layer.hidden, self._page.viewer.shown(layer.name_of(label))
            toggle = partial(show, label, not is_shown)
            yield ButtonRow(
                name,
                f"Label {label}",
                toggle,
                "entry",
                "square",
                color_name(rgb),
                is_checked=is_shown,
                check=partial(show, label),
            )

    def _cut_tab(self) -> list[Row]:
        page, document, settings = self._page, self._document, self._page.cut_settings

        def set_setting(name: str, value: object) -> None:
            setattr(settings, name, value)
            page.volume.overlay_changed.emit()

        def set_for_scalpel(name: str, value: object) -> None:
            set_setting(name, value)
            page.use_tool(page.tool_of(Scalpel))

        def toggle_box() -> None:
            if toggle_crop_box(document, settings):
                page.use_tool(page.tool_of(Crop))

        def cut_away(side: View | None) -> None:
            add_plane(document, settings, side)
            page.use_tool(page.tool_of(Crop))

        sides = {"The near side": None, **{f"The {side_name(document, side)} side": side for side in VIEWS}}
        has_box = settings.target(document).crop is not None
        return [
            *target_rows(document, settings, set_setting),
            cut_face_row(document),
            clips_slices_row(document),
            Heading("Crop and clip", ""),
            ChoiceRow("Cut away", "Adds a clip plane through the crosshair", lambda: sides, object, cut_away),
            ButtonRow(
                "Crop box", "Show only what is inside a box, whose faces are dragged in 3D", toggle_box, is_on=has_box
            ),
            *box_rows(document, settings),
            *scalpel_rows(settings, set_for_scalpel),
            *section("Taken away", [row for each in removals_in(document.scene) for row in self._removal_rows(each)]),
        ]

    def _removal_rows(self, removal: Removal) -> list[Row]:
        def change(inverts: bool) -> None:
            self._document.revise(lambda scene: removal.replaced(scene, removal.inverse if inverts else None))

        can_invert = not isinstance(removal.region, Box)
        return [
            NoteRow(self._page.viewer.shown(removal.text), "", look="stretch"),
            ButtonRow(
                "Invert",
                "Swap what it keeps and takes away",
                partial(change, True),
                "icon",
                "swap-horizontal",
                is_enabled=can_invert,
            ),
            ButtonRow("Delete", "Bring back what it takes away", partial(change, False), "icon", "trash-can-outline"),
        ]

    def _measure_tab(self) -> list[Row]:
        page, document = self._page, self._document
        tool, markups, number = page.tool_of(Measure), document.scene.markups, document.state.markup

        def place(kind: str) -> None:
            tool.choose(kind)
            page.use_tool(tool)

        def go_to(chosen: int) -> None:
            document.select_markup(chosen)
            jump_to_markup(document)

        def change(chosen: int, field: str, value: object) -> None:
            put_markup(document, chosen, markups[chosen].replace(**{field: value}))

        rows: list[Row] = [
            ButtonRow(
                name.capitalize(),
                f"{name.capitalize()}: {kind.hint}",
                partial(place, name),
                "icon",
                kind.icon,
                is_on=page.volume.tool is tool and name == tool.kind,
            )
            for name, kind in KINDS.items()
        ]
        rows += [
            ButtonRow(
                f"{markup_title(each, n)}   {measure_text(each, length_unit(document))}",
                "Go to this markup",
                partial(go_to, n),
                "entry",
                KINDS[each.kind].icon,
                color_name(each.color),
                is_on=n == number,
                is_checked=each.visible,
                check=partial(change, n, "visible"),
            )
            for n, each in enumerate(markups[:MOST_LISTED])
        ]
        if number is None:
            return [*rows, NoteRow(tool.hint, "", QUIET)]
        return [
            *rows,
            TextRow(
                "Name",
                "Of the selected markup",
                lambda: markups[number].name,
                lambda text: change(number, "name", text.strip()[:MAX_NAME]),
            ),
            ButtonRow("Delete", "Delete the selected markup (Del)", partial(remove_markup, document)),
        ]
