"""The keywords of the one-liners, with their types for editors and their meanings."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

from volview.choices import (
    Axis,
    Comparison,
    CutFace,
    InSuv,
    Rig,
    SlabValue,
    SlicePlane,
    Space,
    ToneMap,
    View,
    Viewpoint,
)
from volview.modes import Mode
from volview.scene.annotations import Annotations
from volview.scene.camera import Camera
from volview.scene.lights import Sky, Sun
from volview.scene.markups import Markup
from volview.scene.objects import Spheres, Triangles, Tubes
from volview.scene.oblique import Oblique
from volview.scene.preset_files import PresetChoice
from volview.scene.regions import Box, Cut, Mask, Plane
from volview.scene.scene import AnyLayer
from volview.scene.transfer import TransferFunction

File = str | PathLike[str]
Kind = Literal["values", "labels"]
Numbers = Sequence[float]
Color = str | Sequence[Any]
Words = Sequence[Any]  # what follows the option on the command line


class SceneOptions(TypedDict, total=False):
    """The keywords of `scene_of`, `render` and `view`.

    Each option of the commands is the keyword of the same name: `--slab-shows min` is `slab_shows="min"`. An option
    that may be repeated takes one value, or a list of them. Every field of `Scene` and of the first layer, and
    every option of `load` is a keyword too, and is described there. A bare array takes `spacing`, `axes` and `unit` as
    `Volume` does. Where channels open together, `colormap` and `window` may be lists with one for each.
    Places are in RAS millimetres.

    Attributes:
        azimuth, elevation: The degrees by which the camera orbits to the right, and upward.
        zoom: The factor by which the picture is enlarged.
        orthographic: Whether the rays are parallel.
        slice: A slice instead of a 3D view: "axial", "coronal" or "sagittal".
        at: The slice's coordinate along its normal. By default it is at the scene's crosshair, or in the middle.
        neurological: Whether the patient's right is on the right of the slice.
        slab: The thickness of a slice. In 3D, only a slab this thick is shown, which faces the camera.
        slice_planes: A point through which the three slices are shown in 3D, True for the middle, or `Plane`s.
        centerline: Two points inside a vessel, between which its centre line is added.
        straighten: True or a width, to resample all along `centerline`, or else the last curve among the markups.
        annotate: Some of "letters", "marker", "box", "axes", "scale-bar", "color-bar", "legend" and "window". True
            gives all but the box, the axes and the window, and False none.
        title: The title of the picture.
        markups: Markups, or files of 3D Slicer that hold some.
        lights: A rig's name, a `.hdr` panorama, or `Sun`s and a `Sky`.
        sun: The degrees to the right of the camera and above it to which the brightest sun moves.
        sky: A rig's name, a `.hdr` panorama or "none". The suns stay.
        finish: (value, roughness, gloss) of the surfaces at a value.
        crop: A `Box`, or (x0, x1, y0, y1, z0, z1).
        clip: A side that is cut off from the middle on, such as "left"; (side, place); a point and the normal that is
            kept, as six numbers; or `Plane`s.
        erase, keep: ("box" or "ellipsoid", x0, x1, y0, y1, z0, z1), whose inside is erased, or is all that stays.
        mask, mask_out: An image inside which the first input is shown, or hidden; or (image, label, ...).
        remove_bone: Whether the bone of a CT is hidden. Its vessels stay.
        brain: Whether only the brain of a head MR is shown. It needs the `brain` extra.
        spare_overlays: Whether `crop`, `clip`, `erase` and `keep` cut only the first input.
        overlay_preset, overlay_colormap, overlay_window, overlay_threshold, overlay_level, overlay_opacity: As without
            the prefix, for the later inputs that hold values: one for all, or a list with one for each.
        overlay_select, overlay_kind, overlay_suv: Likewise, for all later inputs.
        allow_url: A URL that a scene file may fetch, or a list of them. Any other that it names is refused.
        overlay_transform: What moves a later input: a file as for `load_transform`, a shift, or a 4 x 4 matrix.
        object_color, object_opacity, object_radius: For the inputs that are triangles, spheres or tubes: one for all,
            or a list with one for each. Only spheres and tubes count for the radius.
        object_space: "RAS" or "LPS", as for `load_object`.
        labels: The only labels that are shown, by number, by name, or by a pattern such as "rib_*".
        label_table: A table of names and colours, as for `with_table`.
        label_opacity: The opacity of labels, in 3D and in slices.
        label_look: {label: look}, with a colour, a finish, or a preset that shows the scan inside the label.
        outlines: True, or a name for each layer of labels, to compare them as `outlined` does.
        tint: Whether labels, or without any the other overlays, colour the scan instead of standing in it.
        no_lifelike: Whether labels get distinct colours, and not those that organs' names choose.
    """

    azimuth: float
    elevation: float
    zoom: float
    orthographic: bool
    slice: SlicePlane
    at: float
    neurological: bool
    slab: float
    slice_planes: bool | Numbers | Sequence[Plane]
    centerline: ArrayLike
    straighten: bool | float
    annotate: bool | str | Sequence[str]
    title: str
    markups: File | Markup | Sequence[File | Markup]
    lights: Rig | File | Sequence[Sun | Sky] | None
    sun: Numbers
    sky: Rig | File
    finish: Numbers | Sequence[Numbers]
    crop: Box | ArrayLike | None
    clip: View | Plane | Words
    erase: Words
    keep: Words
    mask: Any
    mask_out: Any
    remove_bone: bool
    brain: bool
    spare_overlays: bool
    overlay_preset: PresetChoice | Sequence[PresetChoice | None]
    overlay_colormap: Any
    overlay_window: Numbers | Sequence[Numbers | None]
    overlay_threshold: float | Sequence[float | None]
    overlay_level: float | Sequence[float | None]
    overlay_opacity: float | Sequence[float | None]
    overlay_select: int | str | Sequence[int | str | None]
    overlay_kind: Kind | Sequence[Kind | None]
    overlay_suv: bool
    allow_url: str | Sequence[str] | None
    overlay_transform: Any
    object_color: Color | Sequence[Color | None]
    object_opacity: float | Sequence[float | None]
    object_radius: float | Sequence[float | None]
    object_space: Space
    labels: int | str | Words
    label_table: File | Sequence[File | None]
    label_opacity: float | Sequence[float | None]
    label_look: Mapping[Any, Color] | Words
    outlines: bool | Sequence[str]
    tint: bool
    no_lifelike: bool

    # The fields of `Scene`.
    layers: Sequence[AnyLayer]
    objects: Sequence[Triangles | Spheres | Tubes]
    camera: Camera | None
    view: Viewpoint
    mode: Mode
    clips_slices: bool
    crosshair: ArrayLike | None
    oblique: Oblique | None
    slab_shows: SlabValue
    background: Color | None
    bounces: int
    occlusion: float
    shadows: float
    aperture: float
    focus: ArrayLike | None
    exposure: float
    tone_map: ToneMap
    bloom: float
    denoise: bool
    annotations: Annotations | None

    # The fields of the first layer.
    kind: Kind
    frame: int | None
    visible: bool
    transform: ArrayLike | None
    cuts: Sequence[Cut]
    masks: Sequence[Mask]
    ambient: float
    diffuse: float
    specular: float
    shininess: float
    anisotropy: float
    surface: float
    roughness: float
    transfer: TransferFunction
    threshold: float | Numbers | None
    remove_table: bool | Literal["auto"]
    keeps_air: bool
    smooth: float
    cut_face: CutFace
    level: float | Numbers | None
    level_colors: Sequence[Color]
    window: Numbers | Sequence[Numbers | None] | None
    integral_window: Numbers | None
    colormap: Any
    logarithmic: bool
    opacity: float | None
    additive: bool
    colors: Mapping[int, Color] | None
    names: Mapping[int, str]
    looks: Mapping[int, Any]
    lifelike: bool
    hidden: Sequence[int]
    unit: float | str
    tints: bool
    outline: float

    # The options of `load`.
    select: int | str | None
    suv: InSuv
    shape: Sequence[int] | None
    dtype: Any
    spacing: Numbers | None
    offset: int
    up: Axis | None
    axes: str | None


class PictureOptions(SceneOptions, total=False):
    """The keywords of `render`, which takes those of `SceneOptions` too.

    Attributes:
        size: The width and height in pixels, or one number for both. By default it is 1024.
        samples, seconds, noise, seed: As for `Renderer.render`.
        device: The OpenCL device, by its number, by part of its name, or as "gpu" or "cpu".
        memory: The memory for voxels during the call, as for `limit_memory`.
    """

    size: int | Sequence[int]
    samples: int | None
    seconds: float | None
    noise: float | None
    seed: int
    device: str | int | None
    memory: str | int | None


class SheetOptions(PictureOptions, total=False):
    """The keywords with which `render` gives a `Figure`: a sheet, each of whose panels has `size`, or a mosaic.

    Attributes:
        sheet: The panels, as for `render_sheet`, or True for three views and three slices.
        columns, compare: As for `render_sheet`.
        mosaic: The plane of a mosaic of slices, or True for "axial". `size` is then that of the whole figure.
        slices: How many slices a mosaic has. They go where there is most to see, as in `render_mosaic`.
        positions: The coordinates of a mosaic's slices along their normal, instead.
    """

    sheet: bool | str | Sequence[Any]
    columns: int | None
    compare: Comparison | None
    mosaic: bool | SlicePlane
    slices: int
    positions: ArrayLike
