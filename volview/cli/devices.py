"""List the OpenCL devices."""

import argparse


def add_device_option(parser: argparse.ArgumentParser) -> None:
    """Add `--device`."""
    parser.add_argument("--device", help="a number or part of a name from `volview devices`, gpu or cpu")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `volview devices`."""
    add_device_option(parser)


def run(options: argparse.Namespace) -> None:
    """Print each device, with a star at the one that would be used."""
    from volview.opencl.devices import find_devices
    from volview.rendering.renderer import Renderer

    chosen = Renderer(options.device).device.info  # which checks a GPU's driver
    for number, device in enumerate(find_devices()):
        handle = device.handle
        print(
            f"{'*' if device == chosen else ' '} {number}: {device}, {handle.max_compute_units} compute units, "
            f"{handle.global_mem_size / 2**30:.1f} GiB, {device.lanes} rays a work-item"
        )
