"""What `scene_of` and `render` make of their arguments. None is passed over."""

import nibabel as nib
import numpy as np
import pytest
import tifffile
from dicom_files import image
from PIL import Image
from small_scenes import ball, lumps, placed

import volview as vv

LUMPS = lumps()


def test_a_bare_array_claims_no_unit_and_takes_a_spacing_and_an_up_axis():
    assert (vv.Volume(LUMPS).about.length_unit, vv.Volume(LUMPS, np.eye(4)).about.length_unit) == ("", "mm")
    scene = vv.scene_of([LUMPS, LUMPS > 0.5], spacing=(1, 1, 5), up="-y")
    assert [layer.kind for layer in scene.layers] == ["values", "labels"]
    assert [(*layer.volume.spacing, layer.volume.about.length_unit) for layer in scene.layers] == [(1, 1, 5, "mm")] * 2
    assert scene.replace(view="anterior").camera_for(1).up == (0, -1, 0)


def test_a_spacing_for_a_loaded_volume_is_saved_with_its_scene(tmp_path):
    np.save(tmp_path / "a.npy", LUMPS)
    volume = vv.load(tmp_path / "a.npy")
    vv.scene_of(volume, spacing=(1, 2, 3), up="x").save(tmp_path / "a.json")
    again = vv.load_scene(tmp_path / "a.json").layers[0].volume
    assert (*again.spacing, again.about.up, *volume.spacing) == (1, 2, 3, "x", 1, 1, 1)


@pytest.mark.parametrize("option", [{"suv": True}, {"select": 0}, {"dtype": "u1"}, {"shape": (1, 2, 3)}, {"offset": 8}])
def test_options_for_files_are_refused_for_arrays_and_scenes(option):
    for source in (LUMPS, vv.scene_of(LUMPS)):
        with pytest.raises(vv.VolviewError, match=f"{next(iter(option))} does not apply"):
            vv.scene_of(source, **option)


def test_an_image_with_a_geometry_of_its_own_is_not_taken_for_an_array():
    class ItkImage:
        GetSpacing = None

        def __array__(self, *_, **__):
            return LUMPS

    for take, foreign in ((vv.scene_of, ItkImage()), (vv.Volume, nib.Nifti1Image(LUMPS, np.eye(4)))):
        with pytest.raises(vv.VolviewError, match="geometry of its own"):
            take(foreign)


def moving(frames):
    return placed(np.stack([np.roll(ball(4), 4 * frame, 0) for frame in range(frames)], -1))


def test_a_frame_applies_to_every_layer_that_has_frames():
    sources = [placed(ball()), moving(4), moving(3)]
    assert [layer.frame for layer in vv.scene_of(sources, frame=3).layers] == [0, 3, 2]
    assert [layer.frame for layer in vv.scene_of(vv.scene_of(sources), frame=1).layers] == [0, 1, 1]
    with pytest.raises(vv.VolviewError, match="no frame 4"):
        vv.scene_of(sources, frame=4)


def test_a_mask_follows_its_layers_frame():
    masked = vv.layer_of(moving(4), frame=3, level=0.3, masks=[vv.Mask(volume=moving(4))])
    assert vv.mesh_of(masked).vertices.mean(axis=0) == pytest.approx((12, 0, 0), abs=0.1)


@pytest.mark.parametrize("of_layer", [False, True])
def test_the_camera_frames_what_a_crop_leaves(of_layer):
    scene, crop = vv.scene_of(placed(ball(30, 64))), vv.Box(center=(10, 0, 10), size=(8, 8, 8))
    camera = (scene.with_layer(crop=crop) if of_layer else scene.replace(crop=crop)).camera_for(1)
    assert camera.target == pytest.approx((10, 0, 10), abs=0.6)
    assert 8 < camera.height_at_target < 15


def write_pages(folder, kind, pages):
    """`pages` is `[page, row, column]`, with row 0 at the top."""
    if kind == "tiff":
        tifffile.imwrite(folder / "a.tif", pages, photometric="minisblack")
    elif kind == "png":
        for number, page in enumerate(pages):
            Image.fromarray(page).save(folder / f"{number}.png")
    elif kind == "dicom":
        image(pages[0], Modality="OT").save_as(folder / "a.dcm", enforce_file_format=True)
    elif kind == "nrrd":
        header = b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 32 32 40\nencoding: raw\n\n"
        (folder / "a.nrrd").write_bytes(header + pages.tobytes())
    else:
        header = b"NDims = 3\nDimSize = 32 32 40\nElementType = MET_UCHAR\nElementDataFile = LOCAL\n"
        (folder / "a.mha").write_bytes(header + pages.tobytes())
    return folder


@pytest.mark.parametrize("kind", ["tiff", "png", "dicom", "nrrd", "mha"])
def test_pages_are_first_seen_as_their_makers_show_them(renderer, tmp_path, kind):
    pages = np.random.default_rng(0).integers(40, 60, (40, 32, 32), "u1")
    pages[-1] = 0  # so that the dim rest counts as content, and the whole page is framed
    pages[:, 2:14, 2:8] = 250  # tall, and in the upper left
    scene = vv.scene_of(write_pages(tmp_path, kind, pages), kind="values", window=(100, 250), mode="mip")
    for shown in (scene, vv.slice_scene(scene, "axial")):
        rows, columns = np.nonzero(renderer.render(shown, (64, 64)).pixels[..., 0] > 128)
        assert max(rows.max(), columns.max()) < 32
        assert np.ptp(rows) > 1.3 * np.ptp(columns)


def test_options_for_labels_reach_those_of_later_frames():
    values = np.zeros((4, 4, 4, 2), "u1")
    values[1, 1, 1] = 1, 2
    assert [*vv.LabelLayer(volume=vv.Volume(values)).colors_at_opacity(0.5)] == [1, 2]
