"""What a picture holds besides colours: its depth, normals, labels and values. They are drawn when first asked for."""

import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.modes import MODES, ModeSpec, listed_modes, slab_mode
from volview.rendering.plan import RenderPlan, plan_scene
from volview.scene.label_layer import LabelLayer
from volview.scene.layer import Layer
from volview.scene.scene import Scene
from volview.volume import Volume
from volview.volume.labels import labels_in
from volview.volume.volume import loaded_again

FAINTEST_SEEN = 0.5 / 255  # less opacity leaves no trace in 8 bits
# The struct of `film/depth.h`.
DEPTH = np.dtype([
    ("opacity", "f4"), ("t", "f4"), ("coverage", "f4"), ("normal", "f4", 3), ("label", "i8"), ("value", "f4"),
    ("has_value", "f4"),
])  # fmt: skip
Tiles = Iterable[tuple[range, NDArray[np.void]]]  # some rows of the picture, and the DEPTH of their pixels
Arrays = dict[str, NDArray[Any]]
_MODES_WITH: dict[str, Callable[[ModeSpec], bool]] = {
    "depth": lambda mode: mode.reduction not in ("mean", "integral"),
    "normal": lambda mode: not mode.is_projection,
    "labels": lambda mode: True,
    "values": lambda mode: mode.is_projection,
}


def check_buffer(scene: Scene, name: str) -> None:
    """Refuse a buffer that means nothing in a picture of this scene."""
    has_it, mode = _MODES_WITH[name], MODES[scene.mode]
    mode = slab_mode(scene.slab_shows) if mode.is_slice and scene.slab else mode
    if not has_it(mode):
        own = f"a slab's {mode.reduction}" if mode.is_slice and scene.slab else f"mode {mode.name}"
        raise VolviewError(f"a picture of {own} has no {name}; those of {listed_modes(has_it)} do")
    if name in ("labels", "values") and not any(layer.visible and layer.kind == name for layer in scene.layers):
        raise VolviewError(f"the picture has no {name}, as its scene shows no layer of {name}")


def depth_plan(scene: Scene, size: tuple[int, int]) -> RenderPlan:
    """Return the plan that finds the depth, the normal and the label of each pixel."""
    return plan_scene(scene.replace(occlusion=0, shadows=0), size, ("color", "depth"))


def drawn_buffers(scene: Scene, size: tuple[int, int], name: str, draw: Callable[[RenderPlan], Tiles]) -> Arrays:
    """Return a buffer of a scene that has a camera, with those others that come of the same rays."""
    if name == "values":
        scan = next(layer for layer in scene.layers if layer.visible and isinstance(layer, Layer))
        plan = replace(depth_plan(scene.replace(layers=[scan], objects=()), size), is_exact=True)
        missing = 0 if plan.mode.reduction == "integral" else np.nan  # beside the volume, nothing attenuates
        tiles = [np.where(found["has_value"] > 0, found["value"], np.float32(missing)) for _, found in draw(plan)]
        return {name: np.concatenate(tiles)}
    plan = depth_plan(scene, size)
    parts = [_surface_buffers(plan, rows, found) for rows, found in draw(plan)]
    return {each: np.concatenate([part[each] for part in parts]) for each in parts[0] if _MODES_WITH[each](plan.mode)}


def depths_in_world(plan: RenderPlan, lengths: NDArray[Any]) -> NDArray[np.float64]:
    """Return the distances from the eye along the view, of depths as the kernels count them."""
    return np.asarray(lengths.astype(float) * plan.extent.length + plan.extent.origin_depth)


def _surface_buffers(plan: RenderPlan, rows: range, found: NDArray[np.void]) -> Arrays:
    is_too_faint = (found["opacity"] > 0) & (found["opacity"] < FAINTEST_SEEN)  # 0 stands for opaque
    is_seen, to_eye = (found["coverage"] > 0) & ~is_too_faint, _toward_eye(plan, rows)
    slant = np.linalg.norm(to_eye, axis=-1)
    depth = np.where(is_seen, depths_in_world(plan, found["t"] / slant), np.nan)
    buffers: Arrays = {"depth": depth.astype(np.float32)}
    if not plan.mode.is_projection:
        normal = np.where(found["normal"].any(axis=-1, keepdims=True), found["normal"], to_eye)
        side = np.where(is_seen, np.where(np.einsum("...i,...i", normal, to_eye) < 0, -1, 1), np.nan)
        buffers["normal"] = (normal * (side / np.linalg.norm(normal, axis=-1))[..., None]).astype(np.float32)
    if layers := [each.layer for each in plan.layers if isinstance(each.layer, LabelLayer)]:
        is_unsigned = any(labels_in(each.volume, each.frame).dtype == np.uint64 for each in layers)
        buffers["labels"] = np.where(is_seen, found["label"], 0).astype(np.uint64 if is_unsigned else np.int64)
    return buffers


def _toward_eye(plan: RenderPlan, rows: range) -> NDArray[np.float64]:
    """Return `[row, column, 3]` directions back along the pixels' rays, each of which covers one unit of depth."""
    camera, (width, height) = plan.camera, plan.size
    spread = 0 if camera.height else camera.height_at_target / camera.distance / height
    right, down = np.meshgrid(np.arange(width) + (1 - width) / 2, np.array(rows) + (1 - height) / 2)
    return np.asarray(np.stack([-right * spread, down * spread, np.ones_like(right)], -1) @ camera.axes)


class KeptScene:
    """A scene for later, which keeps alive only the volumes that no file can give again.

    So a list of pictures of many scans does not hold them all, in memory or on a device.
    """

    def __init__(self, scene: Scene) -> None:
        self._volumes = [_kept(layer.volume) for layer in scene.layers]
        layers = tuple(layer.model_copy(update={"volume": None}) for layer in scene.layers)
        self.outline = scene.model_copy(update={"layers": layers})

    def whole(self) -> Scene:
        """Return the scene with its volumes."""
        pairs = zip(self.outline.layers, self._volumes, strict=True)
        layers = tuple(layer.model_copy(update={"volume": volume()}) for layer, volume in pairs)
        return self.outline.model_copy(update={"layers": layers})


def _kept(volume: Volume) -> Callable[[], Volume]:
    origin, about, alive = volume.origin, volume.about, weakref.ref(volume)
    if origin is None:
        return lambda: volume

    def changed_at() -> int | None:
        with suppress(OSError):
            if isinstance(origin.path, Path):
                return (origin.files or [origin.path])[0].stat().st_mtime_ns
        return None

    stamp = changed_at()

    def again() -> Volume:
        if (held := alive()) is None and changed_at() != stamp:
            raise VolviewError(f"{origin.path} has changed or gone since the picture was drawn; draw it again")
        return held or loaded_again(origin, about)

    return again
