"""How much the values of a volume attenuate X-rays."""

from typing import NamedTuple

import numpy as np

from volview.volume.statistics import AIR_HU

WATER_PER_MM = 0.02  # as at about 65 keV


class Attenuation(NamedTuple):
    """A value attenuates by `(max(value, floor) - vacuum) * per_value` for each unit of length in the world."""

    floor: float
    vacuum: float
    per_value: float

    @classmethod
    def of(cls, *, is_ct: bool) -> "Attenuation":
        """Return the meaning of Hounsfield units, or else of values that are attenuations themselves.

        Scanners fill what they did not scan with values far below air.
        """
        return cls(AIR_HU, AIR_HU, WATER_PER_MM / -AIR_HU) if is_ct else cls(-np.inf, 0, 1)
