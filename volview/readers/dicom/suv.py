"""PET in standardised uptake values, by body weight."""

import math
from datetime import datetime, timedelta

from pydicom.valuerep import DA, DT, TM

from volview.errors import VolviewError
from volview.readers.dicom.image import PHILIPS_SUV_FACTOR
from volview.readers.dicom.slices import Slice
from volview.readers.dicom.tags import Tags

DAY = timedelta(days=1)


def is_suv(tags: Tags) -> bool:
    return tags.text("Units") == "GML" and tags.text("SUVType") in ("", "BW")


def suv_factor(slices: list[Slice]) -> float:
    """What turns a series' values into SUV: weight over the dose left at the time to which they are corrected."""
    tags = slices[0].tags
    units, correction = tags.text("Units"), tags.text("DecayCorrection")
    if is_suv(tags):
        return 1.0
    if units == "CNTS" and tags.number(PHILIPS_SUV_FACTOR) > 0:
        return tags.number(PHILIPS_SUV_FACTOR)
    if units != "BQML":
        raise VolviewError(f"SUV needs values in Bq/ml, and their Units are {units or 'not stated'}")
    if correction not in ("START", "ADMIN"):
        raise VolviewError(f"SUV needs values corrected for decay, and DecayCorrection is {correction or 'not stated'}")
    drug = tags.first("RadiopharmaceuticalInformationSequence")
    kilograms, dose = _needed(tags, "PatientWeight"), _needed(drug, "RadionuclideTotalDose")
    if kilograms > 1000 or dose < 1e4:
        raise VolviewError("SUV needs PatientWeight in kg and RadionuclideTotalDose in Bq, and one of them is not")
    if correction == "START":
        half_lives = _since_injection(drug, _scan_start(slices)) / _needed(drug, "RadionuclideHalfLife")
        if not 0 <= half_lives < 10:
            raise VolviewError("SUV cannot be trusted: the times of the injection and the scan do not fit together")
        dose *= math.pow(0.5, half_lives)
    return 1000 * kilograms / dose


def _needed(tags: Tags, keyword: str) -> float:
    if tags.number(keyword) <= 0:
        raise VolviewError(f"SUV needs {keyword}, which the series does not state")
    return tags.number(keyword)


def _moment(tags: Tags, prefix: str) -> datetime | None:
    date = tags.text(f"{prefix}Date") or tags.text("SeriesDate") or tags.text("AcquisitionDate") or "19000101"
    time = tags.text(f"{prefix}Time").replace(":", "")
    return datetime.combine(DA(date), TM(time)) if time else None


def _scan_start(slices: list[Slice]) -> datetime:
    """The series' time, unless later processing has moved that past the first acquisition."""
    moments = [_moment(slices[0].tags, "Series"), *(_moment(each.tags, "Acquisition") for each in slices)]
    if not any(moments):
        raise VolviewError("SUV needs SeriesTime or AcquisitionTime, which the series does not state")
    return min(filter(None, moments))


def _since_injection(drug: Tags, scan: datetime) -> float:
    """In seconds."""
    stamp, time = drug.text("RadiopharmaceuticalStartDateTime"), drug.text("RadiopharmaceuticalStartTime")
    if len(stamp) >= 12:
        injection = datetime.combine(DT(stamp).date(), DT(stamp).time())
        # Anonymisers shift the scan's date and forget this one; then only the time of day can be used.
        if timedelta() <= scan - injection < 10 * timedelta(seconds=drug.number("RadionuclideHalfLife")):
            return (scan - injection).total_seconds()
    elif time:
        injection = datetime.combine(scan.date(), TM(time.replace(":", "")))
    else:
        raise VolviewError("SUV needs RadiopharmaceuticalStartTime, which the series does not state")
    return ((scan - injection) % DAY).total_seconds()
