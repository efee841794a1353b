"""Denoising and bloom, on premultiplied linear light."""

import numpy as np
from numpy.typing import NDArray

from volview.errors import VolviewError
from volview.scene.scene import Scene

Light = NDArray[np.float32]
GLOW_WIDTHS = (0.004, 0.012, 0.036)  # standard deviations, as fractions of the picture's height
GLOW_STARTS = 0.6  # of white


def with_effects(raw: Light, scene: Scene) -> Light:
    """The picture as the scene wants it shown, still before exposure. `raw` is left as it is."""
    light = _denoised(raw) if scene.denoise else raw
    return _bloomed(light, scene.bloom, 2**scene.exposure) if scene.bloom else light


def _denoised(raw: Light) -> Light:
    try:
        import mitsuba_oidn
    except ImportError as error:
        raise VolviewError(f"denoising needs Open Image Denoise: pip install 'volview[denoise]' ({error})") from error
    alpha = raw[..., 3:].clip(0, 1)
    try:
        color = np.asarray(mitsuba_oidn.denoise(np.ascontiguousarray(raw[..., :3]), hdr=True))
        # Thin fog's alpha is as noisy as its colour, and would let the background sparkle through.
        smooth = np.asarray(mitsuba_oidn.denoise(np.repeat(alpha, 3, axis=2))).mean(axis=2, keepdims=True)
    except RuntimeError as error:
        raise VolviewError(f"denoising failed: {error}") from error
    # The filter does not keep 0 and 1 exactly: what is clear or solid all around stays so.
    seen, solid = _anywhere_near(alpha > 0), ~_anywhere_near(alpha < 0.9999)
    return np.where(seen, np.concatenate([color.clip(0), np.where(solid, alpha, smooth.clip(0, 1))], axis=2), 0)


def _anywhere_near(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    padded = np.pad(mask, ((1, 1), (1, 1), (0, 0)), mode="edge")
    rows = padded[:-2] | padded[1:-1] | padded[2:]
    return np.asarray(rows[:, :-2] | rows[:, 1:-1] | rows[:, 2:])


def _bloomed(light: Light, strength: float, exposure: float) -> Light:
    """Adds a blurred copy of the light that is near white or beyond."""
    peak = light[..., :3].max(axis=2, keepdims=True) * exposure
    excess = (peak - GLOW_STARTS).clip(0)
    # A soft knee, so that the glow has no outline.
    bright = light[..., :3] * (excess / (excess + 0.5) * excess / peak.clip(GLOW_STARTS))
    glow = strength * _blurred(bright)
    # The background is mixed in after the tone map. There the glow is a veil of its own colour at full brightness,
    # as opaque as the glow would look bright, which shows on black and casts no shadow on white.
    cover = np.sqrt((glow.max(axis=2, keepdims=True) * exposure).clip(0, 1))
    alpha = light[..., 3:]
    spread = glow * (alpha + (1 - alpha) / cover.clip(1e-6))
    return np.concatenate([light[..., :3] + spread, alpha + (1 - alpha) * cover], axis=2)


def _blurred(rgb: Light) -> Light:
    """The mean of three Gaussians. Each is worked out on a grid just fine enough for it."""
    from PIL import Image

    height, width = rgb.shape[:2]
    total = np.zeros((3, height, width), np.float32)
    planes = [Image.fromarray(np.ascontiguousarray(rgb[..., channel])) for channel in range(3)]
    for fraction in GLOW_WIDTHS:
        sigma = fraction * height
        coarse = [min(side, int(np.ceil(side * 2.5 / sigma))) for side in (width, height)]
        across, down = (_gaussian(few, sigma * few / side) for few, side in zip(coarse, (width, height), strict=True))
        for channel, plane in enumerate(planes):
            small = np.asarray(plane.resize((coarse[0], coarse[1]), Image.Resampling.BILINEAR))
            blurred = Image.fromarray(down @ small @ across)
            total[channel] += np.asarray(blurred.resize((width, height), Image.Resampling.BICUBIC))
    return np.asarray(total.clip(0).transpose(1, 2, 0) / len(GLOW_WIDTHS))


def _gaussian(size: int, sigma: float) -> Light:
    """The symmetric matrix that blurs one axis. Light that leaves the picture is lost."""
    offsets = np.arange(1 - size, size)
    weights = np.exp(-0.5 * (offsets / sigma) ** 2) * (abs(offsets) < 5 * sigma)
    weights = (weights / max(weights.sum(), sigma * np.sqrt(2 * np.pi))).astype(np.float32)
    return np.ascontiguousarray(np.lib.stride_tricks.sliding_window_view(weights, size)[::-1])
