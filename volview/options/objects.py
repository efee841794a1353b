"""Reading and colouring triangles, spheres and tubes as the options say."""

from numbers import Real

from volview.errors import VolviewError
from volview.io.object_files import is_object, load_object
from volview.io.opening import Showable, sources_in
from volview.options.given import Options, listed
from volview.options.layers import values_for_each
from volview.scene.objects import BaseObject
from volview.scene.scene import Scene


def read_in_space(source: Showable, options: Options) -> Showable:
    """Return the inputs, with the files of objects read if `--object-space` says how."""
    if options.object_space is None:
        return source
    sources = sources_in(source)
    is_file = [is_object(each) and not isinstance(each, BaseObject) for each in sources]
    if not any(is_file):
        raise VolviewError("--object-space has no file of a mesh or of points to apply to")
    return [
        load_object(each, space=options.object_space) if reads else each
        for each, reads in zip(sources, is_file, strict=True)
    ]


def with_object_options(scene: Scene, options: Options) -> Scene:
    """Return the scene with the colours, opacities and radii that the options give its objects."""
    if any(isinstance(each, Real) for each in listed(options.object_color)):  # the parts of one colour
        options = Options(options.given | {"object_color": [options.object_color]})
    objects = list(scene.objects)
    for name, receiver in (("color", "object"), ("opacity", "object"), ("radius", "set of points or tracts")):
        numbers = [number for number, each in enumerate(objects) if hasattr(each, name)]
        for number, value in zip(
            numbers, values_for_each(options, f"object_{name}", len(numbers), receiver), strict=True
        ):
            if value is not None:
                objects[number] = objects[number].replace(**{name: value})
    return scene.replace(objects=objects)
