import numpy as np
import pytest
from dicom_files import AXIAL, OBLIQUE, assert_in_place, enhanced, groups, item, save, slices
from pydicom import uid

import volview as vv

RED = [34891, 53479, 50166]  # sRGB red as DICOM's scaled CIELab


def box(i, k, shape=(7, 5, 8)):
    mask = np.zeros(shape, np.uint8)
    mask[i, 1:3, k] = 1
    return mask


def segmentation(masks, affine=OBLIQUE, at=range(8), kind="BINARY"):
    """Empty frames are left out, and frames of 35 bits do not end on a byte."""
    kept = [(n, k) for n, mask in enumerate(masks, 1) for k in range(mask.shape[2]) if mask[..., k].any()]
    pictures = [masks[n - 1][..., k].T for n, k in kept]
    per_frame = [groups(affine, at[k], SegmentIdentificationSequence={"ReferencedSegmentNumber": n}) for n, k in kept]
    segments = [
        item(SegmentNumber=n, SegmentLabel=f"organ {n}", RecommendedDisplayCIELabValue=RED) for n in range(1, 4)
    ]
    bits = {"BitsAllocated": 1, "BitsStored": 1, "PixelData": np.packbits(pictures, bitorder="little").tobytes()}
    return enhanced(
        pictures,
        affine,
        per_frame,
        series=9,
        SOPClassUID=uid.SegmentationStorage,
        Modality="SEG",
        SegmentationType=kind,
        SegmentSequence=segments,
        **bits if kind == "BINARY" else {},
    )


def test_segments_have_names_colours_and_empty_frames_between_them(tmp_path):
    masks = [box(slice(0, 2), [0, 1]), box(slice(3, 6), [1, 7])]
    save(tmp_path, [segmentation(masks)])
    volume = vv.load(tmp_path)
    assert volume.about.kind == "labels"
    assert [label.name for label in volume.about.labels.values()] == ["organ 1", "organ 2"]
    np.testing.assert_allclose(volume.about.labels[1].color, (1, 0, 0), atol=0.01)
    assert_in_place(volume, masks[0] + 2 * masks[1], OBLIQUE)


def test_overlapping_segments_are_separate_volumes(tmp_path):
    masks = [box(slice(0, 3), slice(None)), box(slice(2, 5), [3]), box(slice(5, 7), [3, 4])]
    save(tmp_path, [segmentation(masks)])
    first, second = (source.load() for source in vv.find_volumes(tmp_path))
    assert_in_place(first, masks[0] + 3 * masks[2], OBLIQUE)
    assert_in_place(second, 2 * masks[1], OBLIQUE)
    assert list(second.about.labels) == [2]


def test_a_segment_on_every_other_slice_is_not_thickened(tmp_path):
    mask = box(2, [0, 2, 4, 6], (7, 5, 7))
    save(tmp_path, [segmentation([mask])])
    assert_in_place(vv.load(tmp_path), mask, OBLIQUE)


def test_a_segment_on_uneven_slices_has_no_stripes(tmp_path):
    save(tmp_path, [segmentation([box(2, slice(None))], AXIAL, at=[0, 0.4, 1.3, 2.3, 3.3, 4.3, 5.2, 6.2])])
    volume = vv.load(tmp_path)
    assert (volume.to_numpy()[2, 1] == 1).all()
    assert (volume.shape[2] - 1) * volume.spacing[2] == pytest.approx(12.4)


def test_fractions_are_cut_at_one_half(tmp_path):
    save(tmp_path, [segmentation([200 * box(1, slice(None)) + 90 * box(2, slice(None))], kind="FRACTIONAL")])
    with pytest.warns(vv.VolviewWarning, match="one half"):
        assert_in_place(vv.load(tmp_path), box(1, slice(None)), OBLIQUE)


def test_a_label_map_keeps_its_values(tmp_path):
    labels = box(1, slice(None)) + 3 * box(4, [2])
    save(tmp_path, [segmentation([labels], kind="LABELMAP")])
    assert_in_place(vv.load(tmp_path), labels, OBLIQUE)


def test_the_scan_is_the_main_volume_beside_its_segmentation(tmp_path):
    save(tmp_path, [segmentation([box(1, slice(None))]), *slices(np.ones((3, 3, 2), np.int16))])
    with pytest.warns(vv.VolviewWarning, match="CT series 1"):
        vv.load(tmp_path)
