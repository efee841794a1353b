"""Write an iso-surface or labels as a watertight mesh."""

import argparse
from pathlib import Path

from volview.cli.cut_options import add_cut_options
from volview.cli.inputs import add_input_options, given_options, reading_options
from volview.cli.layer_options import Levels, add_label_options, level_modes_help
from volview.cli.outputs import check_outputs
from volview.cli.progress_bar import progress_bar
from volview.errors import VolviewError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `volview mesh`."""
    parser.add_argument("input", metavar="INPUT", help="a scan, a label map, a grid, or a scene (.json)")
    parser.add_argument("-o", "--output", type=Path, required=True, help=".stl or .ply in RAS millimetres, or .glb")
    parser.add_argument(
        "--level",
        type=float,
        action=Levels,
        help=f"the value at a surface; repeat it for several (default: that of {level_modes_help()})",
    )
    parser.add_argument("--blocky", action="store_true", help="the voxels' own faces instead of a smooth surface")
    parser.add_argument("--layer", type=int, default=0, help="of a scene, from 0")
    parser.add_argument("--frame", type=int, help="of a 4D volume or a sequence, from 0")
    parser.add_argument("--smooth", type=float, metavar="MM", help="blur the values first, against terraces and noise")
    add_label_options(parser, with_look=False)
    add_cut_options(parser)
    add_input_options(parser)


def run(options: argparse.Namespace) -> None:
    """Extract the mesh, write it, and print the size of each surface."""
    from volview.fitting.advice import advise
    from volview.io.opening import scene_of
    from volview.io.scene_files import is_scene_file
    from volview.meshes import mesh_of
    from volview.meshes.mesh import encoder_for
    from volview.options.cuts import with_cut_options
    from volview.options.layers import with_label_options
    from volview.scene.regions import Cut
    from volview.scene.scene import check_has_layers

    encoder_for(options.output)
    fields = {"kind": options.kind} if options.kind else {}
    if not fields and not is_scene_file(options.input):
        fields = {"kind": "values"} if options.level is not None else {"kind": "labels"} if options.labels else {}
    with progress_bar("Loading") as progress:
        whole = scene_of(options.input, progress=progress, select=options.select, **reading_options(options), **fields)
    check_has_layers(whole)
    if options.layer not in range(len(whole.layers)):
        raise VolviewError(f"there is no layer {options.layer}: the scene has layers 0 to {len(whole.layers) - 1}")
    scene = whole.replace(layers=[whole.layers[options.layer]])
    changes = {name: value for name in ("frame", "smooth") if (value := getattr(options, name)) is not None}
    scene = scene.with_layer(**changes)
    given = given_options(options)
    scene = with_cut_options(with_label_options(scene, given), given)
    for each in (whole, scene):
        check_outputs([options.output], each, options)
    advise(scene.replace(mode="iso"))
    (layer,) = scene.layers
    crop = [Cut(shape=scene.crop, keeps=True)] if scene.crop else []
    layer = layer.replace(clip=[*layer.clip, *scene.clip], cuts=[*layer.cuts, *crop])
    with progress_bar("Meshing") as progress:
        mesh = mesh_of(layer, options.level, blocky=options.blocky, progress=progress)
    mesh.save(options.output)
    for surface in mesh.surfaces:
        print(f"{surface.name}: {len(surface.faces):,} triangles")
