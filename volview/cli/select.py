"""Select a structure, a range of values, the bone or the brain, and save it as labels."""

import argparse
from pathlib import Path

from volview.cli.inputs import add_input_options, reading_options
from volview.cli.progress_bar import progress_bar
from volview.errors import VolviewError
from volview.files import check_not_inputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `volview select`."""
    parser.add_argument("input", metavar="INPUT", help="a scan, or a scene (.json)")
    parser.add_argument("-o", "--output", type=Path, required=True, help=".seg.nrrd, .nii or .nii.gz")
    what = parser.add_argument_group("what is selected", "With none of these, the input's own labels are saved.")
    way = what.add_mutually_exclusive_group()
    way.add_argument("--seed", type=float, nargs=3, metavar=("X", "Y", "Z"), help="grow from this point, in RAS mm")
    way.add_argument("--bone", action="store_true", help="of a CT")
    way.add_argument("--brain", action="store_true", help="of a head MR; needs the brain extra")
    what.add_argument("--low", type=float, help="the least value; without --seed, all in the range is taken")
    what.add_argument("--high", type=float, help="the greatest value")
    what.add_argument("--bridge", type=float, metavar="MM", help="do not grow through links that are narrower")
    parser.add_argument("--name", help="of the label")
    parser.add_argument("--layer", type=int, help="of a scene, from 0 (default: the first that can be used)")
    parser.add_argument("--frame", type=int, help="of a 4D volume, from 0")
    add_input_options(parser)


def run(options: argparse.Namespace) -> None:
    """Make the labels, and save them on the scan's grid."""
    import volview as vv
    from volview.cli.outputs import check_outputs
    from volview.io.label_files import scan_under, writer_for
    from volview.scene.scene import check_has_layers

    writer_for(options.output)
    has_range, is_found = (options.low, options.high) != (None, None), options.bone or options.brain
    makes_labels = bool(has_range or is_found or options.seed)
    if options.bridge is not None and not options.seed:
        raise VolviewError("--bridge needs --seed")
    if has_range and is_found:
        raise VolviewError("--low and --high do not apply to --bone and --brain")
    if options.name and not makes_labels:
        raise VolviewError("--name needs something to select; the input's own labels keep their names")
    with progress_bar("Loading") as progress:
        reading = {"select": options.select, "frame": options.frame, **reading_options(options)}
        scene = vv.scene_of(options.input, progress=progress, **reading)
    check_outputs([options.output], scene, options)
    check_not_inputs([options.output], [options.input])
    check_has_layers(scene)
    if options.layer not in (None, *range(len(scene.layers))):
        raise VolviewError(f"there is no layer {options.layer}: the scene has layers 0 to {len(scene.layers) - 1}")
    layers = scene.layers if options.layer is None else [scene.layers[options.layer]]
    if not makes_labels:
        if not (own := [each for each in layers if isinstance(each, vv.LabelLayer)]):
            raise VolviewError("the input has no labels; select some with --seed, --low, --high, --bone or --brain")
        vv.save_labels(own[0], options.output, scan_under(own[0], scene))
        return
    scan = min(layers, key=lambda each: each.kind != "values")
    if options.seed:
        seed = scan.own_points(options.seed)
        labels = vv.grown(scan.volume, seed, options.low, options.high, bridge=options.bridge, frame=scan.frame)
    elif is_found:
        labels = (vv.bone_of if options.bone else vv.brain_of)(scan.volume, scan.frame)
    else:
        labels = vv.thresholded(scan.volume, options.low, options.high, frame=scan.frame)
    names = {1: options.name} if options.name else {}
    vv.save_labels(vv.LabelLayer(volume=labels, transform=scan.transform, names=names), options.output, scan)
