import numpy as np
import pytest

import volview as vv


@pytest.fixture(scope="session")
def phantom():
    """Air around a ball of soft tissue with a core of bone."""
    radius = np.linalg.norm(np.mgrid[-16:16, -16:16, -16:16], axis=0)
    values = np.select([radius < 5, radius < 13], [700, 40], -1000) + np.random.default_rng(0).normal(
        0, 8, radius.shape
    )
    return vv.Volume(values.astype(np.int16), about=vv.About(modality="CT", units="HU"))


@pytest.fixture
def layer(phantom):
    transfer = vv.TransferFunction(
        points=[(100, 1, 0, 0, 0), (300, 0, 1, 0, 0.1), (500, 0, 0, 1, 0.2), (500, 0, 0, 1, 0.6), (900, 1, 1, 1, 0.9)],
        unit=0.16,
        emission=[(100, 0), (900, 1)],
        gradient_opacity=[(0, 0.5), (100, 1)],
    )
    return vv.Layer(volume=phantom, transfer=transfer, level=300)


@pytest.fixture
def hosted(qtbot, layer):
    """Shows a widget as a host would: every edit comes back through `set_layer`."""

    def host(widget):
        qtbot.addWidget(widget)
        widget.edits, widget.errors = [], []
        widget.edited.connect(lambda layer, is_final: (widget.edits.append((layer, is_final)), widget.set_layer(layer)))
        widget.failed.connect(widget.errors.append)
        widget.set_layer(layer)
        widget.resize(340, widget.sizeHint().height())
        with qtbot.waitExposed(widget):
            widget.show()
        return widget

    return host
