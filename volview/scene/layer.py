"""A volume and how it looks."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from volview.scene import presets
from volview.scene.model import Amount, Fraction, FromArray, Number, Part
from volview.scene.preset_files import PresetChoice, look_of
from volview.scene.transfer import TransferFunction
from volview.volume import Volume


class Layer(Part):
    """Without a `transfer`, the preset that fits the data fills in all that is not given."""

    volume: Volume
    transfer: TransferFunction = None  # type: ignore[assignment]  # filled in before it is checked
    frame: Annotated[int, Field(ge=0)] = 0

    ambient: Amount = 0.25
    diffuse: Amount = 0.75
    specular: Amount = 0.2
    shininess: Annotated[float, Field(ge=1, le=1000)] = 30
    """These four light `shaded` and `iso`."""

    anisotropy: Annotated[float, Field(ge=-0.99, le=0.99)] = 0
    """Of the Henyey-Greenstein phase function; above 0 scatters forward."""
    surface: Fraction = 1
    """How much of a strong gradient reflects as a glossy surface in `lit` and `cinematic`; 0 for smoke and fire."""
    roughness: Annotated[float, Field(ge=0.05, le=1)] = 0.4

    level: Number | None = None
    """Of `iso`. By default, where the transfer function first becomes dense."""
    window: Annotated[tuple[Number, Number] | None, FromArray] = None
    """The values at the two ends of `colormap` in `mip`, `minip` and `xray`. By default, from the data."""
    colormap: str = "gray"

    @classmethod
    def from_preset(cls, volume: Volume, preset: PresetChoice | None = None, frame: int = 0, **fields: Any) -> Self:
        """A layer with a preset's look, scaled to the volume; `fields` override it."""
        return cls(**{"volume": volume, "frame": frame, **look_of(volume, preset, frame), **fields})

    @model_validator(mode="before")
    @classmethod
    def _fitted_to_the_data(cls, fields: Any) -> Any:
        if not (isinstance(fields, dict) and isinstance(volume := fields.get("volume"), Volume)):
            return fields
        if fields.get("transfer") is None:
            frame = fields.get("frame", 0)
            look = presets.look(volume, None, frame if frame in range(volume.frames) else 0)
            return {**look, **fields, "transfer": look["transfer"]}
        return {"surface": 0, **fields} if volume.about.kind in ("fog", "fire") else fields

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.frame >= self.volume.frames:
            raise ValueError(f"there is no frame {self.frame}: the volume has frames 0 to {self.volume.frames - 1}")
        if self.window and self.window[0] >= self.window[1]:
            raise ValueError("window must be a lower value, then a higher one")
        return self
