"""A label map and the look of each label."""

import colorsys
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Discriminator, Field, PlainSerializer, Tag, model_validator

from volview.choices import FINISHES
from volview.scene.colors import as_color
from volview.scene.fields import Doc, projections, solid_modes
from volview.scene.layer import BaseLayer, Roughness, Shininess, Specular
from volview.scene.model import Fraction, FromArray, Length
from volview.scene.tissues import finish_named, tissue_named
from volview.scene.transfer import GgxRoughness, Gloss, TransferFunction
from volview.volume import About, Volume
from volview.volume.labels import Labels, labels_in

DEFAULT_OPACITY = 0.9
Color = tuple[float, float, float]
Finish = tuple[float, float]  # a roughness and a gloss
LabelColors = tuple[tuple[int, tuple[float, float, float, float]], ...]
_Rgba = Annotated[
    tuple[Fraction, Fraction, Fraction, Fraction], BeforeValidator(lambda each: as_color(each, DEFAULT_OPACITY))
]


def _pairs(mapping: Any) -> Any:
    return tuple(mapping.items()) if hasattr(mapping, "items") else mapping


def _finish_by_name(look: Any) -> Any:
    if isinstance(look, str) and look not in FINISHES:
        raise ValueError(f"there is no finish {look!r}; choose from {', '.join(FINISHES)}")
    return FINISHES[look] if isinstance(look, str) else look


def _kind_of_look(look: Any) -> str:
    return "transfer" if isinstance(look, dict | TransferFunction) else "finish"


_Look = Annotated[
    Annotated[tuple[GgxRoughness, Gloss], FromArray, Tag("finish")] | Annotated[TransferFunction, Tag("transfer")],
    Discriminator(_kind_of_look),
    BeforeValidator(_finish_by_name),
]
# Given and saved as a dict, but held as pairs, so that a layer cannot change and can be hashed.
_AsPairs = BeforeValidator(_pairs)
_AsDict = PlainSerializer(dict)


class LabelLayer(BaseLayer):
    """A label map and the look of each label."""

    kind: Annotated[Literal["labels"], Doc("Tells this kind of layer from the other in a scene file.")] = "labels"
    colors: Annotated[
        Annotated[tuple[tuple[int, _Rgba], ...], _AsPairs, _AsDict] | None,
        Doc(
            "The labels that are shown, as {label: colour}, which may state its opacity. "
            "By default all but 0 are shown, in the file's colours, or else in lifelike or distinct ones.",
            accepts="a dict",
        ),
    ] = None
    names: Annotated[
        tuple[tuple[int, str], ...],
        _AsPairs,
        _AsDict,
        Doc("Names besides those of the file, as {label: name}.", accepts="a dict"),
    ] = ()
    looks: Annotated[
        tuple[tuple[int, _Look], ...],
        _AsPairs,
        _AsDict,
        Doc(
            "A look for some labels, as {label: look}. It is a finish: (roughness, gloss), or one of "
            f"{', '.join(FINISHES)}. Or it is a `TransferFunction`, through which the first visible layer of values "
            "is shown inside that label.",
            used_by=solid_modes,
            accepts="a dict",
        ),
    ] = ()
    lifelike: Annotated[
        bool, Doc("Whether the name of an organ or a tissue chooses the colour and the finish that a label lacks.")
    ] = True
    hidden: Annotated[tuple[int, ...], FromArray, Doc("The labels that are not shown.")] = ()
    unit: Annotated[
        Length, Doc("The length over which an opacity holds. By default it is 1, or four voxels if that is less.", "mm")
    ] = 1.0
    tints: Annotated[
        bool,
        Doc("Whether the labels only colour the other layers, as strongly as each is opaque.", used_by=solid_modes),
    ] = False
    opacity: Annotated[Fraction, Doc("The opacity of the labels' fill.", used_by=projections)] = 0.35
    outline: Annotated[
        float,
        Field(ge=0, le=100),
        Doc("The width of the labels' outlines.", "pixels", lambda mode: mode.is_slice, usual=(0, 5)),
    ] = 1.5

    # Matte, as highlights would pick out the terraces that slices leave on a mask.
    specular: Specular = 0.04
    shininess: Shininess = 8
    roughness: Roughness = 0.7

    @model_validator(mode="before")
    @classmethod
    def _solid_at_any_size(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and "unit" not in fields and isinstance(volume := fields.get("volume"), Volume):
            return {**fields, "unit": min(1, 4 * volume.spacing.min())}
        return fields

    def rgba(self, labels: Labels | list[int]) -> NDArray[np.float64]:
        """Return the sRGB colour and the opacity of each of these labels."""
        return LabelLooks.of(self).rgba(labels, self.volume.about)

    def colors_at_opacity(self, opacity: float) -> dict[int, tuple[float, ...]]:
        """Return `colors` in which each label that has any opacity has this one."""
        labels = self.labels(of_all_frames=True)
        rows = zip(labels, self.replace(hidden=()).rgba(labels).tolist(), strict=True)
        return {label: (*rgba[:3], opacity * (rgba[3] > 0)) for label, rgba in rows}

    def name_of(self, label: int) -> str:
        """Return a label's name from `names`, or else from the file, or else one made of its number."""
        known = self.volume.about.labels.get(label)
        return dict(self.names).get(label) or (known and known.name) or f"Label {label}"

    def labels(self, *, of_all_frames: bool = False) -> list[int]:
        """Return the labels in the layer's frame, or in any frame, in rising order and without 0."""
        frames = range(self.volume.frames) if of_all_frames else [self.frame]
        return sorted({label for frame in frames for label in labels_in(self.volume, frame).tolist()} - {0})

    def entries(self) -> list[tuple[str, Color]]:
        """Return the name and sRGB colour of each label that is shown, for a legend."""
        labels = self.labels() if self.visible else []
        rows = zip(labels, self.rgba(labels).tolist(), strict=True)
        return [(self.name_of(label), (red, green, blue)) for label, (red, green, blue, opacity) in rows if opacity]


@dataclass(frozen=True)
class LabelLooks:
    """The fields of a `LabelLayer` that decide each label's colour and finish, together with what its file says."""

    colors: LabelColors | None
    given_finishes: tuple[tuple[int, Finish], ...]
    hidden: tuple[int, ...]
    names: tuple[tuple[int, str], ...] | None  # None if names choose nothing

    @classmethod
    def of(cls, layer: LabelLayer) -> "LabelLooks":
        finishes = tuple((label, look) for label, look in layer.looks if isinstance(look, tuple))
        return cls(layer.colors, finishes, layer.hidden, layer.names if layer.lifelike else None)

    def rgba(self, labels: Labels | list[int], about: About) -> NDArray[np.float64]:
        """Return a row of sRGB colour and opacity for each label."""
        given, hidden, names = dict(self.colors or ()), set(self.hidden), self._names(about)
        rows = np.zeros((len(labels), 4))
        for row, label in zip(rows, map(int, labels), strict=True):
            if self.colors is not None:
                row[:] = given.get(label, 0)
            elif label:
                known, tissue = about.labels.get(label), label in names and tissue_named(names[label])
                stated = known and known.color
                row[:] = *(stated or (tissue.color_of(label) if tissue else _distinct_color(label))), DEFAULT_OPACITY
            row[3] *= label not in hidden
        return rows

    def finishes(self, about: About) -> dict[int, Finish]:
        """Return the finish of each label that has one."""
        lifelike = {label: finish for label, name in self._names(about).items() if (finish := finish_named(name))}
        return lifelike | dict(self.given_finishes)

    def _names(self, about: About) -> dict[int, str]:
        if self.names is None:
            return {}
        return {label: each.name for label, each in about.labels.items()} | {n: name for n, name in self.names if name}


def _distinct_color(label: int) -> Color:
    """Return a label's default colour. Hues advance by the golden angle, so that neighbours differ most."""
    label = label if abs(label) < 2**40 else label % (2**31 - 1)  # the product below needs digits after its point
    return colorsys.hsv_to_rgb((label - 1) * 0.381966 % 1, 0.5 + 0.12 * (label % 3), 0.95 - 0.1 * (label // 3 % 2))
