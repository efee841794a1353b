"""Blocks and label maps for scenes of several layers. Like layers share a program, so keep to these."""

import numpy as np
from small_scenes import WHITE, haze, parallel, placed

import volview as vv

HALF = np.log(2) / 10  # 10 mm of this extinction lets half through
RED, GREEN, BLUE = np.eye(3).tolist()
SUNLIT_SIDE = {"camera": parallel((1, 0, 0)), "samples": 256, "lights": [vv.Sun(toward=(0, 0, 1))], "bounces": 1}


def block(size, extinction=HALF, color=WHITE, edges=(1, 1, 1), at=(0, 0, 0), dtype="f4", **fields):
    """Even matter of this size in the world."""
    volume = placed(np.ones(np.rint(np.divide(size, edges)).astype(int), dtype), edges, np.array(at))
    return vv.Layer(volume=volume, transfer=haze(extinction, color), **{"surface": 0, "window": (0, 1), **fields})


def labelled(labels, colors, edges=(1, 1, 1), **fields):
    """`colors` gives each label a colour and an extinction."""
    rgba = {label: (*color, 1 - np.exp(-extinction)) for label, (color, extinction) in colors.items()}
    return vv.LabelLayer(volume=placed(labels, edges), colors=rgba, **{"surface": 0, **fields})


def seen(renderer, layers, camera=None, mode="composite", size=(8, 8), samples=None, **fields):
    scene = vv.Scene(layers=layers, camera=camera or parallel(), mode=mode, **fields)
    return renderer.render(scene, size, samples).raw


def mean_seen(*arguments, **fields):
    return seen(*arguments, **fields).mean(axis=(0, 1))


def thickness(picture, extinction=HALF):
    """Of the even matter that gave a picture its alpha."""
    return -np.log1p(-picture[..., 3]) / extinction


def across(side, height):
    """The x and y of the pixels of a square picture from +z."""
    steps = (np.arange(side) + 0.5 - side / 2) * height / side
    return np.meshgrid(steps, -steps)
