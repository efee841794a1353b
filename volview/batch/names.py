"""Whether the name of an overlay's file says that it belongs to a scan, as nnU-Net, BIDS and people name them."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

# Words that say what a file or a folder holds, and not whose it is.
_OF_SCANS = {"image", "images", "imaging", "img", "scan", "scans", "volume", "volumes"}
_OF_OVERLAYS = {
    "seg", "segs", "segmentation", "segmentations", "dseg", "probseg", "label", "labels", "mask", "masks", "roi",
    "gt", "truth", "pred", "preds", "prediction", "predictions",
}  # fmt: skip
_OF_FOLDS = re.compile(r"fold_(\d+|all)|validation")  # the folders of nnU-Net's cross-validation
# The BIDS entities that tell one acquisition or space from another, and those that only say how a file was derived.
_IDENTIFYING = (
    "sub", "ses", "sample", "task", "acq", "ce", "trc", "stain", "rec", "dir", "run", "echo", "flip", "inv", "mt",
    "part", "chunk", "hemi", "space",
)  # fmt: skip
_DESCRIBING = {"desc", "label", "seg", "atlas", "res", "den"}


@dataclass(frozen=True)
class Name:
    """What a path says of whose file it is.

    Attributes:
        parts: The words of its folders and of its own name, or of a BIDS name the identifying entities.
        entities: The other entities of a BIDS name.
        suffixes: The words of a BIDS name that are no entities, such as "t1w".
    """

    parts: tuple[Hashable, ...]
    entities: dict[str, str] = field(default_factory=dict)
    suffixes: frozenset[str] = frozenset()

    @classmethod
    def of(cls, parts: Sequence[str], *, is_overlay: bool) -> "Name":
        """Return the name of a path, whose last part has no file suffix."""
        idle = _OF_OVERLAYS if is_overlay else _OF_SCANS
        if parts[-1].startswith("sub-"):
            return cls._of_bids(re.split("[_.]", parts[-1]), idle)
        words = (
            tuple(word for word in re.findall(r"\d+|[^\W\d_]+|[^\w\s.-]", part.casefold()) if word not in idle)
            for part in parts
            if not _OF_FOLDS.fullmatch(part)
        )
        return cls(tuple(each for each, _ in groupby(filter(None, words))))  # a file may repeat its folder's name

    @classmethod
    def _of_bids(cls, words: list[str], idle: set[str]) -> "Name":
        entities = dict(word.split("-", 1) for word in words if "-" in word)
        suffixes = {word.casefold() for word in (*words, entities.pop("mod", "")) if word and "-" not in word}
        if entities.get("space") == "orig":
            del entities["space"]
        identity = tuple(entities.pop(key, None) for key in _IDENTIFYING)
        others = {key: value for key, value in entities.items() if key not in _DESCRIBING}
        return cls((identity,), others, frozenset(suffixes - idle))

    def endings(self) -> list[tuple[Hashable, ...]]:
        """Return the `parts` that an overlay of this scan can have, as its folders may start lower down."""
        return [self.parts[start:] for start in range(len(self.parts))]

    def agrees_with(self, overlay: "Name") -> bool:
        """Return whether an overlay that has one of this scan's `endings` does not name another scan after all."""
        is_consistent = all(self.entities.get(key, value) == value for key, value in overlay.entities.items())
        return is_consistent and overlay.suffixes <= self.suffixes
