"""Frames of voxels, placed in the world."""

import itertools
import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from volview.errors import VolviewError
from volview.mistakes import explains_mistakes
from volview.volume.about import About, Origin
from volview.volume.budget import MAX_VOXELS, WITH_BRICKS, memory_budget
from volview.volume.dense import DenseVoxels
from volview.volume.levels import Guard
from volview.volume.sparse import SparseVoxels
from volview.volume.streamed import StreamedVoxels

Voxels = DenseVoxels | SparseVoxels | StreamedVoxels
FRAMES_KEPT = 4  # besides the first, and fewer if the budget is tight
_PLACEMENTS = ("affine", "GetSpacing", "coords", "spacing")  # of the images of nibabel, ITK and VTK, xarray and ANTs


class Volume:
    """One or more frames of voxels, placed in the world.

    A pickled volume holds its voxels. If they are streamed from a file, or are one of its frames, it holds the path.

    Attributes:
        shape: The size of the first frame in voxels.
        frames: The number of frames.
        affine: The 4 x 4 matrix from the first frame's voxel centres to the world.
        grid_affine: The affine as it was given. It differs from `affine` only for a sparse grid.
        about: What else is known of the volume.
        origin: The arguments with which `load` gives it again, if it came from a file.
        axes: The axes of the array that it was made of, such as "zyx". Its own are always x, y and z, as i, j and k.
        channels: A volume for each channel, if its array has several. They all open in a scene. The rest of this
            volume is the first channel's.
    """

    axes = "xyz"
    channels: tuple["Volume", ...] = ()

    @explains_mistakes
    def __init__(
        self,
        array: ArrayLike | Voxels,
        affine: ArrayLike | None = None,
        about: About | None = None,
        *,
        spacing: float | Sequence[float] | None = None,
        axes: str | None = None,
        unit: str | None = None,
    ) -> None:
        """Make a volume of an array, which is not copied and must not change afterwards.

        Args:
            array: Values `[i, j, k]` or `[i, j, k, t]`, or as `axes` says; or `SparseVoxels`.
            affine: The 4 x 4 matrix from voxel centres to RAS+ millimetres. Without one, the volume has no anatomical
                directions. For `SparseVoxels`, it maps the grid's own indices.
            about: What else is known of the volume.
            spacing: Instead of an affine, the voxel's size along each axis in space, in the array's order, or one size
                for all. It may also have the seconds between frames, in the place of their axis.
            axes: A letter for each axis of the array, as in "zyx" or "tczyx": x, y, z, t for time, c for channels,
                and s for red, green and blue.
            unit: The unit of `spacing` or `affine`, such as "um", which is converted to mm; or "" for none. By default
                it is mm, and without either of them there is none.
        """
        if not (spacing is None and axes is None and unit is None):
            from volview.readers.in_memory.arrays import volumes_of

            first, *others = volumes_of(array, affine, about, spacing, axes, unit)
            vars(self).update(vars(first.with_channels(others)))
            return
        self.about = about or (About(anatomical=False, length_unit="") if affine is None else About())
        self.origin: Origin | None = None
        self.grid_affine = checked_affine(np.eye(4) if affine is None else affine)
        self._first: Voxels
        self._read: Callable[[int], Voxels]
        if isinstance(array, Voxels):
            self.frames, self._first, self._read = 1, array, [array].__getitem__
        else:
            frames, spacing = _as_frames(array), np.linalg.norm(self.grid_affine[:3, :3], axis=0)
            is_huge = frames[..., 0].size > MAX_VOXELS

            def read(frame: int) -> Voxels:
                return StreamedVoxels.of(frames[..., frame], spacing) if is_huge else DenseVoxels(frames[..., frame])

            self.frames, self._first = frames.shape[3], read(0)
            # With one frame, only the voxels refer to the array, so they can let it go.
            self._read = [self._first].__getitem__ if self.frames == 1 else _holding_frames(read, self._first)
        self.shape = self._first.shape
        self.affine = self.frame_affine(0)

    @classmethod
    def on_demand(
        cls, read: Callable[[int], Voxels], frames: int, affine: ArrayLike, about: About | None = None
    ) -> "Volume":
        """Return a volume whose first frame is read now, and each other by `read(frame)` when it is needed.

        `frames` is their number, and the rest is as for `Volume`.
        """
        volume = cls(read(0), affine, about)
        volume.frames, volume._read = frames, _holding_frames(read, volume._first)
        return volume

    def with_channels(self, others: Sequence["Volume"]) -> Self:
        """Return a volume whose `channels` are this one and the `others`, or itself if there are none."""
        if not others:
            return self
        volume = self.restated(self.about)
        volume.channels = (self, *others)
        return volume

    def restated(self, about: About, stretch: NDArray[np.float64] | None = None) -> Self:
        """Return the same voxels with another `about`, moved in the world by the 4 x 4 matrix `stretch`."""
        volume = object.__new__(type(self))
        vars(volume).update(vars(self), about=about, channels=())
        if stretch is not None and not np.array_equal(stretch, np.eye(4)):
            volume.grid_affine = checked_affine(stretch @ self.grid_affine)
            volume.affine = volume.frame_affine(0)
            if isinstance(self._first, StreamedVoxels):  # its coarser levels depend on the shape of a voxel
                read, spacing = self._read, volume.spacing
                volume._first = self._first.respaced(spacing)
                volume._read = lru_cache(FRAMES_KEPT)(lambda n: StreamedVoxels.of(read(n), spacing).respaced(spacing))
        return volume

    def __reduce__(self) -> tuple[Any, ...]:
        if self.channels:
            return Volume.with_channels, (self.channels[0], self.channels[1:])
        if self.origin and (self.frames > 1 or isinstance(self._first, StreamedVoxels)):
            return loaded_again, (self.origin, self.about)
        frames = [
            each.to_numpy() if isinstance(each, StreamedVoxels) else each
            for each in map(self.voxels, range(self.frames))
        ]
        return _of_frames, (frames, self.grid_affine, self.about, self.origin), {"axes": self.axes}

    def guard_reads(self, guard: Guard) -> None:
        """Do each later read inside `guard()`, which may say which file an error came from."""
        read = self._read

        def guarded(frame: int) -> Voxels:
            with guard():
                voxels = read(frame)
            if isinstance(voxels, StreamedVoxels):
                voxels.guard_reads(guard)
            return voxels

        if isinstance(self._first, StreamedVoxels):
            self._first.guard_reads(guard)
        self._read = guarded

    def __repr__(self) -> str:
        channels = f", {len(self.channels)} channels" if self.channels else ""
        return f"<Volume {self.about.name!r} {' x '.join(map(str, self.shape))}, {self.frames} frame(s){channels}>"

    @property
    def nbytes(self) -> int:
        """The bytes that one frame takes, or would take if it were not streamed."""
        return self._first.nbytes

    @property
    def spacing(self) -> NDArray[np.float64]:
        """The lengths of a voxel's three edges, in mm."""
        return np.asarray(np.linalg.norm(self.affine[:3, :3], axis=0))

    @explains_mistakes
    def voxels(self, frame: int = 0) -> Voxels:
        """Return a frame, reading it if it is not among the few that are held."""
        if not 0 <= frame < self.frames:
            raise VolviewError(f"there is no frame {frame}: the volume has frames 0 to {self.frames - 1}")
        return self._read(frame) if frame else self._first

    def frame_shape(self, frame: int) -> tuple[int, int, int]:
        """Return the size of a frame in voxels. Only those of a sparse grid differ."""
        return self.voxels(frame).shape

    def frame_affine(self, frame: int) -> NDArray[np.float64]:
        """Return `affine` for one frame. Only those of a sparse grid differ, as each has its own box."""
        affine, voxels = self.grid_affine.copy(), self.voxels(frame)
        if isinstance(voxels, SparseVoxels):
            affine[:3, 3] += affine[:3, :3] @ voxels.first
        affine.flags.writeable = False
        return affine

    def to_numpy(self, frame: int = 0) -> NDArray[Any]:
        """Return one frame as a new dense array `[i, j, k]` of real values. Changing it leaves the volume as it is."""
        voxels = self.voxels(frame)
        values = voxels.to_numpy()
        return values.copy("K") if isinstance(voxels, DenseVoxels) and voxels.shares_memory(values) else values

    @explains_mistakes
    def sample(self, world_points: ArrayLike, frame: int = 0) -> NDArray[np.float64]:
        """Return a frame's trilinearly interpolated values at world points `[..., 3]` in mm.

        Outside the volume they are NaN, or a sparse grid's background.
        """
        voxels, affine = self.voxels(frame), self.frame_affine(frame)
        points = _numbers(world_points)
        if points.shape[-1:] != (3,) or not np.isfinite(points).all():
            raise VolviewError("points must be rows of three finite numbers")
        index = np.clip((points - affine[:3, 3]) @ np.linalg.inv(affine[:3, :3]).T, -2, np.add(voxels.shape, 1))
        # A point on a voxel's centre must not pick up a NaN beside it through rounding.
        index = np.where(abs(index - np.rint(index)) < 1e-9, np.rint(index), index)
        low = np.floor(index).astype(np.int64)
        values = np.zeros(points.shape[:-1])
        for corner in itertools.product((0, 1), repeat=3):
            weight = np.prod(1 - abs(index - low - corner), axis=-1)
            values += weight * np.where(weight > 0, voxels.at(low + corner), 0)
        if isinstance(voxels, SparseVoxels):
            return values
        return np.where(((index >= -0.5) & (index <= np.subtract(voxels.shape, 0.5))).all(axis=-1), values, np.nan)


def _holding_frames(read: Callable[[int], Voxels], first: Voxels) -> Callable[[int], Voxels]:
    """Return `read` with a cache of the last few frames, which hold their own bricks and derived data."""
    room = int(memory_budget() / (WITH_BRICKS * first.nbytes)) - 1 if isinstance(first, DenseVoxels) else FRAMES_KEPT
    return lru_cache(min(max(room, 1), FRAMES_KEPT))(read)


def loaded_again(origin: Origin, about: About) -> Volume:
    """Return the volume that is read from `origin`, described by `about`."""
    import volview  # the readers lie above this module, and are reached through the public name

    return volview.load(origin.path, origin.select, **origin.options).restated(about)


def _of_frames(frames: list[Any], affine: NDArray[np.float64], about: About, origin: Origin | None) -> Volume:
    volume = Volume.on_demand(lambda frame: Volume(frames[frame], affine).voxels(), len(frames), affine, about)
    volume.origin = origin
    return volume


def _numbers(given: ArrayLike) -> NDArray[np.float64]:
    """Return floats, or NaN for what is no array of numbers, which the caller refuses in its own words."""
    try:
        return np.array(given, float)
    except (TypeError, ValueError):
        return np.array(np.nan)


def checked_array(array: Any) -> Any:
    """Return an array of NumPy, or one that reads its parts lazily, as it is, and anything else as the former."""
    if isinstance(array, str | os.PathLike):
        raise VolviewError(f"a Volume is made of an array; to read a file, call vv.load({os.fspath(array)!r})")
    if placement := next((name for name in _PLACEMENTS if hasattr(array, name)), None):
        raise VolviewError(
            f"a {type(array).__name__} has a geometry of its own ({placement}), which would be lost; "
            "call vv.load on an image of nibabel, SimpleITK, xarray or VTK, and else vv.Volume(array, affine)"
        )
    if isinstance(array, list | tuple) and any(getattr(each, "ndim", 0) > 2 for each in array):
        raise VolviewError(
            "several volumes are not one; make frames with np.stack(arrays, -1), or layers with vv.scene_of"
        )
    try:
        return array if isinstance(array, np.ma.MaskedArray) or hasattr(array, "chunks") else np.asarray(array)
    except ValueError as error:
        raise VolviewError("a volume is an array, and these rows are not all of one length") from error


def _as_frames(array: ArrayLike) -> NDArray[Any]:
    voxels = np.asarray(checked_array(array))
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        voxels = np.where(np.ma.getmaskarray(array), np.float32("nan"), voxels)
    if not 2 <= voxels.ndim <= 4:
        way = '; name its axes, as in axes="tczyx"' if voxels.ndim > 4 else ""
        raise VolviewError(f"a volume is an array [i, j, k] or [i, j, k, t], not one of shape {voxels.shape}{way}")
    if voxels.size == 0:
        raise VolviewError(f"the volume is empty: its shape is {voxels.shape}")
    return np.expand_dims(voxels, tuple(range(voxels.ndim, 4)))


def checked_affine(given: ArrayLike) -> NDArray[np.float64]:
    """Return an affine as a 4 x 4 array. One that is not finite and invertible is refused."""
    affine = _numbers(given)
    if affine.shape != (4, 4) or not np.isfinite(affine).all() or not np.allclose(affine[3], (0, 0, 0, 1)):
        raise VolviewError("the affine must be a finite 4 x 4 matrix whose last row is 0, 0, 0, 1")
    edges = np.linalg.norm(affine[:3, :3], axis=0)
    if edges.min() <= 1e-7 * edges.max() or abs(np.linalg.det(affine[:3, :3] / edges)) < 1e-6:
        raise VolviewError("the affine is singular: its voxels have no volume")
    return affine
