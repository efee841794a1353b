"""The state of each pixel's ray between the passes of a streamed picture, as `film/ray_state.h` lays it out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from volview.opencl.device import Device
from volview.opencl.sources import constant, struct
from volview.rendering.device_scene.geometry import Grid, as_matrix, placement_struct, ray_origins_struct
from volview.rendering.device_scene.uploader import bare_arguments, film_defines, layer_defines
from volview.rendering.film.film import CHANNEL_FLOATS, Film
from volview.rendering.half_spaces import HalfSpace
from volview.rendering.plan import RenderPlan
from volview.rendering.streaming.regions import Region

OPAQUE = 0.996  # as `volume/transfer.h` ends a ray
NEVER = 2.0  # an opacity that no ray reaches


class StateLaunch(NamedTuple):
    """One launch over ray states: its Launch struct, its number of bands, and the buffer of states."""

    launch: NDArray[np.void]
    bands: int
    states: cl.Buffer


class RayStateBuffers:
    """Makes and reads the buffers of ray states for one picture, of which a film may be a tile."""

    def __init__(self, device: Device, plan: RenderPlan) -> None:
        self._device, self._plan = device, plan
        # In a projection, what lies behind can still change a ray that already shows something.
        self._opaque_from = NEVER if plan.mode.is_projection and not plan.is_thin_slice else OPAQUE
        setups = []
        for planned in plan.layers:
            layer = planned.layer
            grid = Grid(as_matrix(layer.affine), layer.volume.frame_shape(layer.frame), (0, 0, 0), planned.length)
            origins, anchor = ray_origins_struct(grid, plan)
            placement = placement_struct(grid, anchor, plan.planes_that_hide(planned))
            setups.append(struct("LayerSetup", placement=placement, ray_origins=origins))
        defines = {**layer_defines(["{.planes = 1}"] * len(setups)), **film_defines(plan)}
        self._kernels = device.kernels("film/ray_state.cl", defines)
        self._arguments = bare_arguments(device, plan, setups)

    def bytes_for(self, film: Film) -> int:
        """Return the size of the states of one sample of each of the film's pixels."""
        shared = sum(CHANNEL_FLOATS[name] for name in self._plan.channels)
        return film.bytes_of(shared + len(self._plan.layers) * self._plan.integrator.state_floats)

    def started(self, film: Film, launch: NDArray[np.void]) -> cl.Buffer:
        """Return the states with which the rays of one sample start."""
        states = self._device.zeros(self.bytes_for(film))
        if "depth" in self._plan.channels:
            film.launch(self._kernels["start_rays"], film.bands, *self._arguments, states, launch, *film.arguments)
        return states

    def region(self, halves: Sequence[HalfSpace]) -> cl.Buffer:
        """Return a Region struct on the device."""
        camera, (_, length, depth, _) = self._plan.camera, self._plan.extent
        region, (right, up, _) = struct("Region", count=len(halves), opaque_from=self._opaque_from), camera.axes
        pitch = camera.height_at_target / self._plan.size[1] * (1 if camera.height else depth / camera.distance)
        centre = self._plan.origin
        for plane, half in zip(region["planes"], halves, strict=False):
            distances = np.array([centre, right * pitch, -up * pitch]) @ half.normal - (half.offset, 0, 0)
            plane["normal"], plane["distance"][:3] = (*half.normal, half.side), (distances / length).clip(-1e15, 1e15)
        return self._device.upload(region)

    def needs(self, film: Film, region: cl.Buffer, launches: Sequence[StateLaunch]) -> NDArray[np.int32]:
        """Return for each layer whether a ray that is not yet opaque crosses it in the region."""
        flags = self._device.zeros(4 * len(self._plan.layers))
        for launch, bands, states in launches:
            film.launch(self._kernels["find_needs"], bands, *self._arguments, region, flags, launch, states)
        return self._device.download(flags, (len(self._plan.layers),), np.int32)

    def last_passes(self, film: Film, top: int, regions: Sequence[Region]) -> cl.Buffer:
        """Return for each square of the film the number of the last region that may show in it."""
        side = constant("REVEALED_SIDE")
        last = np.full((film.size[1] // side + 2, film.size[0] // side + 2), -1, np.int32)
        for number, (left, first, right, end) in enumerate(region.window for region in regions):
            last[max(first - top, 0) // side : (end - top) // side + 1, left // side : right // side + 1] = number
        return self._device.upload(last)

    def add_to_film(
        self, film: Film, launch: NDArray[np.void], states: cl.Buffer, last_passes: cl.Buffer, passes_done: int
    ) -> None:
        """Add the rays that no later pass can change to the film."""
        arguments = *self._arguments, last_passes, passes_done, self._opaque_from, states, launch, *film.arguments
        film.launch(self._kernels["add_to_film"], film.bands, *arguments)
