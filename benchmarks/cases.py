"""Scans, transfer functions and cameras that belong to no renderer, and float64 reference pictures of them."""

from dataclasses import dataclass

import numpy as np

FOV = 30.0  # vertical, in degrees
AMBIENT, DIFFUSE = 0.2, 0.8
DIAGONAL = 135.0  # the one azimuth that is seen from high up, along the voxels' diagonal
BOUNCES, ANISOTROPY, SAMPLES = 16, 0.3, 16

# Rows of (value, r, g, b, opacity per mm). Values are in HU for CT, else fractions of the 99.9th percentile.
LOOKS = {
    "ct-bone": [(150, .70, .25, .15, 0), (300, .90, .75, .55, .35), (700, 1, .97, .90, .85)],
    "ct-soft": [(-500, .80, .55, .40, 0), (-150, .85, .60, .45, .004), (20, .75, .25, .20, .012),
                (150, .85, .30, .20, .03), (400, 1, .95, .85, .5)],
    "surface": [(.18, .60, .35, .30, 0), (.35, .85, .65, .55, .4), (1, 1, 1, .95, .8)],
    "glass": [(.08, .10, .20, .80, 0), (.4, .20, .80, .60, .01), (1, 1, .90, .30, .06)],
}  # fmt: skip


@dataclass
class Case:
    """A scan with a transfer function, for square pictures of `size` pixels. `spacing` is in millimetres."""

    voxels: np.ndarray  # [i, j, k] along R, A and S, i fastest in memory, with voxel (0, 0, 0) at the origin
    spacing: np.ndarray
    points: np.ndarray
    size: int

    @classmethod
    def read(cls, path, look, size):
        """Load a scan, and give it the transfer function `LOOKS[look]`."""
        from nibabel import orientations

        import volview as vv

        volume = vv.load(path)
        turn = orientations.io_orientation(volume.affine)
        voxels = orientations.apply_orientation(volume.to_numpy(), turn)
        whole = np.array_equal(voxels, voxels.astype("i2"))
        # An empty rim, so that it does not matter where a renderer ends the outermost voxels.
        voxels = np.pad(voxels[1:-1, 1:-1, 1:-1], 1, constant_values=voxels.min()).astype("i2" if whole else "f4")
        points = np.array(LOOKS[look], float)
        if not look.startswith("ct-"):
            points[:, 0] *= np.percentile(voxels[::2, ::2, ::2], 99.9)
        return cls(np.asfortranarray(voxels), volume.spacing[np.argsort(turn[:, 0])], points, size)

    @property
    def extent(self):
        """The distance between the first and last voxel centre along each axis, in millimetres."""
        return (np.array(self.voxels.shape) - 1) * self.spacing

    @property
    def level(self):
        """The iso-surface's level."""
        return float(self.points[1, 0])

    @property
    def window(self):
        """The MIP's window."""
        return float(self.points[0, 0]), float(2 * self.points[-1, 0])

    def classify(self, values):
        """Return the RGBA of values through the transfer function."""
        return np.stack([np.interp(values, self.points[:, 0], channel) for channel in self.points.T[1:]], -1)

    def camera(self, azimuth):
        """Return the position, target and up vector at an azimuth in degrees. The volume fills most of the picture."""
        around, above = np.radians([azimuth, 35 if azimuth == DIAGONAL else 15])
        away = np.array([np.cos(around) * np.cos(above), np.sin(around) * np.cos(above), np.sin(above)])
        distance = 0.62 * self.extent.max() / np.tan(np.radians(FOV / 2))
        return self.extent / 2 + away * distance, self.extent / 2, np.array([0.0, 0, 1])

    def reference(self, mode, azimuth, rows, columns):
        """Return the RGB over black of some pixels, from 16 samples a voxel. An iso-surface is plain white."""
        origin, target, up = self.camera(azimuth)
        forward = (target - origin) / np.linalg.norm(target - origin)
        right = np.cross(forward, up) / np.linalg.norm(np.cross(forward, up))
        x, y = (((p[:, None] + 0.5) / self.size * 2 - 1) * np.tan(np.radians(FOV / 2)) for p in (columns, rows))
        directions = forward + x * right - y * np.cross(right, forward)
        return np.array([self._along(mode, origin, each / np.linalg.norm(each)) for each in directions])

    def _values(self, indices):
        from scipy.ndimage import map_coordinates  # here, so that vtk_script.py is not charged for it

        return map_coordinates(self.voxels, indices.T, float, order=1, mode="nearest")

    def _along(self, mode, origin, direction):
        ends = np.sort([-origin / direction, (self.extent - origin) / direction], axis=0)
        near, far = ends[0].max(), ends[1].min()
        if near >= far:
            return np.zeros(3)
        count = int((far - near) / self.spacing.min() * 16) + 1
        step = (far - near) / count
        at = (origin + (near + (np.arange(count)[:, None] + 0.5) * step) * direction) / self.spacing
        values = self._values(at)
        if mode == "mip":
            return np.full(3, np.interp(values.max(), self.window, (0, 1)))
        if mode == "iso":
            return np.full(3, float(values.max() >= self.level))
        rgba = self.classify(values)
        transmittance = (1 - rgba[:, 3]) ** step
        weight = np.cumprod(np.r_[1, transmittance[:-1]]) * (1 - transmittance)
        if mode == "shaded":
            seen = weight > 1e-6
            gradient = np.stack([self._values(at[seen] + e) - self._values(at[seen] - e) for e in np.eye(3)], -1)
            gradient /= self.spacing
            weight[seen] *= AMBIENT + DIFFUSE * abs(gradient @ direction) / (np.linalg.norm(gradient, axis=1) + 1e-9)
        return weight @ rgba[:, :3]
