"""One place in which a viewer is shown: its panes, tools and controls, and the packets that keep them current."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from volview.choices import SLICE_PLANES
from volview.interaction import overlay
from volview.interaction.event_loop import Timer
from volview.interaction.forms.rows import Row
from volview.interaction.markup_edits import remove_markup
from volview.interaction.playback import Player
from volview.interaction.readout import Readout
from volview.interaction.scheduling.worker import in_one_line
from volview.interaction.tools import CONTRAST, NAVIGATE, Crop, CutSettings, Light, Measure, Scalpel, Tool
from volview.interaction.viewports.slice import SliceViewport
from volview.interaction.viewports.viewport import Viewport
from volview.interaction.viewports.volume import VolumeViewport
from volview.web.anonymity import shown_sprites
from volview.web.controls import bars
from volview.web.controls.board import Board
from volview.web.controls.side import SidePanel
from volview.web.link import Cargo, Link
from volview.web.messages import Ack, Edit, Input, Message, Ping, Resize
from volview.web.packets import Json, packet
from volview.web.panes import Pane

if TYPE_CHECKING:
    from volview.web.viewer import Viewer

Send = Callable[[bytes], Awaitable[object]]
SomeTool = TypeVar("SomeTool", bound=Tool)
SILENCE_SECONDS = 15  # without an acknowledgement, after which the browser is taken to be gone for now
MESSAGE_SECONDS = 8
_COLORS = "TEXT", "ACCENT", "WARNING", "BACKDROP", "PANEL", "RAISED", "LINE", "QUIET", "DISABLED", "HIGHLIGHT"
_TABS: dict[type[Tool], str] = {Measure: "Measure", Crop: "Cut", Scalpel: "Cut", Light: "Look"}


class Page:
    """The server's side of one browser tab or notebook output. Pages share their viewer's document.

    Args:
        viewer: What is shown.
        send: Sends one packet to the browser.

    Attributes:
        maximised: The name of the pane that fills the page, if one does.
        message: The last line for the user, and whether it tells of an error, while it is shown.
        readout: What lies under the pointer.
    """

    def __init__(self, viewer: "Viewer", send: Send) -> None:
        self.viewer, self.document, self._send = viewer, viewer.document, send
        document, thread, encode = viewer.document, viewer.render_thread, partial(shown_sprites, viewer.shown)
        self._link, self._loop, self._news = Link(), asyncio.get_running_loop(), asyncio.Event()
        self.cut_settings = CutSettings()
        self.tools = NAVIGATE, CONTRAST, Measure(), Crop(self.cut_settings), Scalpel(self.cut_settings), Light()
        self.volume = VolumeViewport(document, thread, encode)
        self.slices = {plane: SliceViewport(document, plane, thread, encode) for plane in SLICE_PLANES}
        viewports: dict[str, Viewport] = {"3D": self.volume} | {each.plane: each for each in self.slices.values()}
        self.panes = {name: Pane(name, viewport, self._news.set) for name, viewport in viewports.items()}
        self.player, self._readout = Player([*viewports.values()]), Readout(document, thread)
        self.maximised: str | None = None
        self.message: tuple[str, bool] | None = None
        self.readout = ""
        self._extras: Json = {"colors": {name.lower(): getattr(overlay, name) for name in _COLORS}}
        self._camera = document.scene.camera
        self._silence = Timer(self._loop, SILENCE_SECONDS, partial(self._set_watched, False))
        self._message_timer = Timer(self._loop, MESSAGE_SECONDS, self.tell)
        groups: dict[str, Callable[[], list[Row]]] = {
            "tools": partial(bars.tool_bar, self),
            "3D": partial(bars.volume_header, self),
            **{plane: partial(bars.slice_header, self, plane) for plane in SLICE_PLANES},
            "frames": partial(bars.frame_bar, self),
            "status": partial(bars.status_bar, self),
            "layers": lambda: self._side.layers(),
            "tabs": lambda: self._side.tabs(),
            "tab": lambda: self._side.tab(),
        }
        self._board = Board(groups, viewer.shown)
        self._side: SidePanel = SidePanel(self)
        self._connect()
        self._sending = self._loop.create_task(self._keep_sending())

    def receive(self, message: Message) -> None:
        """Act on a message from the browser. If that fails, the user is told, and the page goes on."""
        try:
            self._set_watched(True)
            match message:
                case Ack():
                    self._link.acknowledge(message.number, self._loop.time())
                    self._silence.stop() if self._link.is_drained else self._silence.start()
                case Ping():
                    self._extras["pong"] = True
                case Resize():
                    (self._side.transfer if message.pane == "plot" else self.panes[message.pane]).resize(message)
                case Edit():
                    self._board.edit(message)
                case Input():
                    self._handle(message)
        except Exception as error:
            self.tell(in_one_line(error), is_error=True)
        self._news.set()

    def tell(self, text: str = "", is_error: bool = False) -> None:
        """Show a line in the status bar for a while, or without one the tool's hint again."""
        self.message = (self.viewer.shown(text[:1].upper() + text[1:]), is_error) if text else None
        self._message_timer.start() if text else self._message_timer.stop()
        self.refresh("status")

    def refresh(self, *groups: str) -> None:
        """Have some groups of controls sent again if they have changed, or without a name any."""
        self._board.touch(*groups)
        self._news.set()

    def tool_of(self, kind: type[SomeTool]) -> SomeTool:
        """Return the page's tool of a class."""
        return next(each for each in self.tools if isinstance(each, kind))

    def use_tool(self, tool: Tool) -> None:
        """Give every pane a tool, and show its tab."""
        if tool.needs_layers and not self.document.scene.layers:
            return
        for pane in self.panes.values():
            pane.viewport.use_tool(tool)
        if tab := _TABS.get(type(tool)):
            self._side.bring_forward(tab)

    def toggle_pane(self, name: str) -> None:
        """Let a pane fill the page, or go back to all four."""
        self.maximised = self._extras["maximised"] = None if self.maximised else name
        self.refresh()

    def toggle_crosshair(self) -> None:
        """Show or hide the crosshair in every pane."""
        is_wanted = not self.volume.shows_crosshair
        for pane in self.panes.values():
            pane.viewport.show_crosshair(is_wanted)

    def reset_views(self) -> None:
        """Frame the scene again in every pane."""
        self.volume.look_from()
        for viewport in self.slices.values():
            viewport.reset()

    def close(self) -> None:
        """End all work for this page. A drag is taken back, and a slider stays where it is."""
        self._sending.cancel()
        self.player.stop()
        self._side.close()
        for pane in self.panes.values():
            pane.close()
        self.document.changed.disconnect(self._follow)
        self.document.edit()
        for timer in (self._silence, self._message_timer):
            timer.stop()

    def _connect(self) -> None:
        self.document.changed.connect(self._follow)
        self.volume.transfer_dragged.connect(self._side.transfer.model.shift_and_stretch)
        self.volume.window_found.connect(self.refresh)
        self.player.toggled.connect(lambda _: self.refresh("frames"))
        self._readout.changed.connect(self._show_readout)
        self._readout.point_at(None)
        for viewport in self.slices.values():
            viewport.hovered.connect(self._readout.point_at)
        for pane in self.panes.values():
            pane.viewport.scheduler.progressed.connect(lambda: self.refresh("status"))
        self.volume.scheduler.frame_changed.connect(lambda _: self.refresh("3D", "status"))

    def _follow(self, is_final: bool) -> None:
        # Orbiting changes no control, and must not wait for them.
        before, self._camera = self._camera, self.document.scene.camera
        if is_final or before is self._camera:
            self.refresh()

    def _show_readout(self, line: str) -> None:
        self.readout = self.viewer.shown(line)
        self.refresh("status")

    def _set_watched(self, is_watched: bool) -> None:
        if not is_watched:
            self.player.stop()
        for pane in self.panes.values():
            pane.set_watched(is_watched)

    def _handle(self, event: Input) -> None:
        if event.type == "key" and event.ctrl and event.key != "a":
            self._press_shortcut(event)
        elif not (self._side.transfer if event.pane == "plot" else self.panes[event.pane]).handle(event):
            self._press_shortcut(event) if event.type == "key" else self.toggle_pane(event.pane)

    def _press_shortcut(self, event: Input) -> None:
        document = self.document
        shortcuts: dict[str, Callable[[], object] | None] = {
            **{tool.key.lower(): partial(self.use_tool, tool) for tool in self.tools},
            "ctrl+z": document.redo if event.shift else document.undo,
            "ctrl+y": document.redo,
            "ctrl+s": self.viewer.save,
            "r": self.reset_views,
            "c": self.toggle_crosshair,
            "f": partial(self.toggle_pane, event.pane) if event.pane in self.panes else None,
            " ": self.player.toggle if document.sequence else None,
            ".": partial(self.player.step, 1),
            ",": partial(self.player.step, -1),
            "delete": partial(remove_markup, document),
            "escape": self._escape,
        }
        if act := shortcuts.get("ctrl+" * event.ctrl + event.key.lower()):
            act()
            self.refresh()

    def _escape(self) -> None:
        if not any(pane.viewport.gestures.abandon_drag() for pane in self.panes.values()):
            self.use_tool(NAVIGATE)

    async def _keep_sending(self) -> None:
        await self._emit("state", {})  # its acknowledgement gives the round trip without any payload
        while True:
            await self._news.wait()
            self._news.clear()
            try:
                await self._send_news()
            except ConnectionError:
                return
            except Exception as error:
                self.tell(in_one_line(error), is_error=True)

    async def _send_news(self) -> None:
        """Send the controls and marks that have changed, and then one picture, as far as the link has room."""
        if self._link.has_room("state"):
            marks = [*(pane.new_marks() for pane in self.panes.values()), self._side.transfer.new_marks()]
            parts = {
                "groups": self._board.changes(),
                "panes": {name: new for each in marks for name, new in each.items()},
            }
            state, self._extras = self._extras | {name: part for name, part in parts.items() if part}, {}
            if state:
                await self._emit("state", state)
        waiting = [pane for cargo in ("lossy", "lossless") for pane in self.panes.values() if pane.cargo == cargo]
        if waiting and (cargo := (pane := waiting[0]).cargo) and self._link.has_room(cargo):
            self.panes[pane.name] = self.panes.pop(pane.name)  # the others come first next time
            await self._emit(cargo, *await pane.next_picture(self._link.grade))
            self._news.set()

    async def _emit(self, cargo: Cargo, header: Json, images: Sequence[bytes] = ()) -> None:
        if not self._silence.is_active:
            self._silence.start()
        await self._send(packet(self._link.send(cargo, self._loop.time()), header, images))
