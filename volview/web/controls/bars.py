"""The rows of the tool bar, the panes' headers, the frames' bar and the status bar."""

from functools import partial
from typing import TYPE_CHECKING

from volview.choices import VIEWS, SlicePlane
from volview.interaction.forms.rows import ChoiceRow, Row
from volview.interaction.overlay import ERROR, PLANE_COLORS, QUIET, WARNING
from volview.interaction.readout import coarseness
from volview.interaction.sides import side_letter, side_name
from volview.modes import MODES, view_modes
from volview.web.controls.rows import ButtonRow, NoteRow, StepRow

if TYPE_CHECKING:
    from volview.web.page import Page


def tool_bar(page: "Page") -> list[Row]:
    """Return the buttons for saving, undoing and the tools."""
    document, save = page.document, page.viewer.save
    rows: list[Row] = [
        *(
            [ButtonRow("Save scene", "Save the scene on the server (Ctrl+S)", save, "icon", "content-save-outline")]
            if save
            else []
        ),
        ButtonRow("Undo", "Undo (Ctrl+Z)", document.undo, "icon", "undo", is_enabled=document.can_undo),
        ButtonRow("Redo", "Redo (Ctrl+Shift+Z)", document.redo, "icon", "redo", is_enabled=document.can_redo),
    ]
    for tool in page.tools:
        tip, use = f"{tool.name} ({tool.key})\n{tool.hint}", partial(page.use_tool, tool)
        is_on, can_use = tool is page.volume.tool, bool(document.scene.layers) or not tool.needs_layers
        rows.append(ButtonRow(tool.name, tip, use, "tool", tool.icon, is_on=is_on, is_enabled=can_use))
    is_shown = page.volume.shows_crosshair
    return [
        *rows,
        NoteRow("", "", look="stretch"),
        ButtonRow("Crosshair", "Show the crosshair (C)", page.toggle_crosshair, "icon", "crosshairs", is_on=is_shown),
    ]


def volume_header(page: "Page") -> list[Row]:
    """Return the controls above the 3D view."""
    document, viewport = page.document, page.volume
    modes = ChoiceRow(
        "Mode",
        "The mode (left and right arrows)",
        lambda: {MODES[mode].title: mode for mode in view_modes()},
        lambda: document.scene.mode,
        lambda mode: document.edit_scene(mode=mode),
    )
    sides = [
        ButtonRow(
            side_letter(document, side),
            f"Look from the {side_name(document, side)} side",
            partial(viewport.look_from, side),
            "tool",
        )
        for side in VIEWS
    ]
    reset = ButtonRow("Reset", "Reset the views (R)", page.reset_views, "icon", "fit-to-screen-outline")
    return [modes, NoteRow(viewport.caption, "", QUIET, "stretch"), *sides, reset, _expander(page, "3D")]


def slice_header(page: "Page", plane: SlicePlane) -> list[Row]:
    """Return the controls above a slice."""
    viewport = page.slices[plane]
    slices = viewport.numbering

    def slide(number: int, is_final: bool) -> None:
        viewport.step(number - viewport.numbering.here)

    return [
        NoteRow(viewport.title, "", PLANE_COLORS[plane]),
        StepRow(
            viewport.title, "The slice (wheel, or up and down arrows)", slices.first, slices.last, slices.here, slide
        ),
        NoteRow(slices.caption, "", QUIET),
        _expander(page, plane),
    ]


def frame_bar(page: "Page") -> list[Row]:
    """Return the controls that play a sequence, or none if no layer has several frames."""
    if (layer := page.document.sequence) is None:
        return []
    last, player = layer.volume.frames - 1, page.player
    return [
        ButtonRow("Play", "Play or pause (Space)", player.toggle, "icon", "pause" if player.is_playing else "play"),
        StepRow("Frame", "The frame (comma and full stop step)", 0, last, layer.frame, page.document.set_frame),
        NoteRow(f"Frame {layer.frame} of 0 to {last}", ""),
    ]


def status_bar(page: "Page") -> list[Row]:
    """Return the last message or else the tool's hint, the state of coarse pictures, and the readout."""
    text, is_error = page.message or (page.volume.tool.hint, False)
    return [
        NoteRow(text, text, ERROR if is_error else "" if page.message else QUIET, "stretch"),
        NoteRow(coarseness(pane.viewport for pane in page.panes.values()), "", WARNING),
        NoteRow(page.readout, ""),
    ]


def _expander(page: "Page", pane: str) -> Row:
    icon = "arrow-collapse" if page.maximised else "arrow-expand"
    return ButtonRow("Fill", "Fill the view, and back (double click)", partial(page.toggle_pane, pane), "icon", icon)
