"""Passing over sequences of undefined length."""

import io

import pytest
from pydicom.dataset import Dataset
from pydicom.filewriter import dcmwrite

from volview.readers.dicom.skipping import skip_items

END = b"\xfe\xff\xdd\xe0\0\0\0\0"


def nested(depth, is_undefined):
    item = Dataset()
    item.CodeMeaning = "code"
    item.EncapsulatedDocument = END  # bytes that only look like the end
    item.is_undefined_length_sequence_item = is_undefined
    outer = Dataset()
    outer.ContentSequence = [item, nested(depth - 1, not is_undefined)] if depth else [item]
    outer["ContentSequence"].is_undefined_length = True
    outer.is_undefined_length_sequence_item = True
    return outer


def encoded(dataset, **encoding):
    file = io.BytesIO()
    dcmwrite(file, dataset, **encoding)
    file.seek(8 if encoding["implicit_vr"] else 12)
    return file


@pytest.mark.parametrize("is_implicit", [True, False])
@pytest.mark.parametrize("depth", [0, 3])
def test_only_the_end_mark_is_left(depth, is_implicit):
    file = encoded(nested(depth, True), implicit_vr=is_implicit, little_endian=True)
    skip_items(file, is_implicit)
    assert file.read() == END


@pytest.mark.parametrize(("little_endian", "cut"), [(False, 0), (True, 9), (True, 40)])
def test_what_is_unusual_is_left_to_pydicom(little_endian, cut):
    file = encoded(nested(1, True), implicit_vr=False, little_endian=little_endian)
    file.truncate(len(file.getvalue()) - cut)
    skip_items(file, False)
    assert file.tell() == 12
