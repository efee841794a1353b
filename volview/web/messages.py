"""All that a browser may say. No message names a file, and every number and text is bounded."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from volview.errors import VolviewError
from volview.interaction.pointer import Button, Modifiers, Pixel

MOST_MESSAGE_BYTES = 4096
MOST_SIDE = 8192  # logical pixels

PaneName = Literal["3D", "axial", "coronal", "sagittal", "plot"]
Place = Annotated[float, Field(ge=-1e5, le=1e5)]
Side = Annotated[int, Field(ge=0, le=MOST_SIDE)]
Number = Annotated[float, Field(ge=-1e38, le=1e38)]
Value = bool | Number | Annotated[str, Field(max_length=500)] | tuple[Number, Number, Number] | None


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Resize(_Message):
    """A pane's size in logical pixels, which is 0 while it is hidden, and the device pixels in each."""

    type: Literal["resize"]
    pane: PaneName
    width: Side
    height: Side
    ratio: Annotated[float, Field(ge=0.1, le=16)]


class Input(_Message):
    """What the user did in a pane.

    Attributes:
        x, y: The pointer's position in logical pixels.
        button: The button as browsers number them.
        finger: The number of the finger, if this is a touch.
        notches: How far the wheel turned away from the user.
        key: The key as browsers name it.
    """

    type: Literal["press", "double", "move", "release", "cancel", "leave", "wheel", "key"]
    pane: PaneName
    x: Place = 0
    y: Place = 0
    button: Annotated[int, Field(ge=-1, le=31)] = 0
    finger: Annotated[int, Field(ge=-(2**53), le=2**53)] | None = None
    notches: Annotated[float, Field(ge=-100, le=100)] = 0
    key: Annotated[str, Field(max_length=32)] = ""
    shift: bool = False
    ctrl: bool = False
    alt: bool = False

    @property
    def position(self) -> Pixel:
        """The pointer's position."""
        return Pixel(self.x, self.y)

    @property
    def pressed(self) -> Button:
        """The button that was pressed or released."""
        return {0: Button.LEFT, 1: Button.MIDDLE, 2: Button.RIGHT}.get(self.button, Button.OTHER)

    @property
    def modifiers(self) -> Modifiers:
        """The modifier keys that are held."""
        held = (self.shift, Modifiers.SHIFT), (self.ctrl, Modifiers.CTRL), (self.alt, Modifiers.ALT)
        return Modifiers(sum(flag.value for is_held, flag in held if is_held))


class Edit(_Message):
    """A new value for the control with this key. A choice is the number of an option, and a press is None."""

    type: Literal["edit"]
    key: Annotated[str, Field(max_length=64)]
    value: Value = None
    is_final: bool = True


class Ack(_Message):
    """The word that all packets up to this one have been shown."""

    type: Literal["ack"]
    number: Annotated[int, Field(ge=0, le=2**53)]


class Ping(_Message):
    """A request for any packet, by which the browser learns that the connection works."""

    type: Literal["ping"]


Message = Resize | Input | Edit | Ack | Ping
_MESSAGES = TypeAdapter[Message](Annotated[Message, Field(discriminator="type")])


def parse(text: str) -> Message:
    """Return the message that some JSON holds, or raise a `VolviewError`."""
    if len(text) > MOST_MESSAGE_BYTES:
        raise VolviewError(f"a message may have at most {MOST_MESSAGE_BYTES} bytes")
    try:
        return _MESSAGES.validate_json(text)
    except ValidationError as error:
        raise VolviewError("this message is malformed") from error
