"""The masks that one click finds in a scan: its bone, and its brain."""

from collections.abc import Callable
from dataclasses import dataclass

from volview.interaction.document import Document
from volview.interaction.facts import Facts
from volview.interaction.layer_edits import with_mask
from volview.progress import Progress
from volview.scene.layer import Layer
from volview.scene.regions import Mask
from volview.volume import Volume


def _bone(scan: Layer) -> Volume:
    from volview.selecting.bone import bone_of

    return bone_of(scan.volume, scan.frame)


def _brain(scan: Layer) -> Volume:
    from volview.selecting.brain import brain_of

    return brain_of(scan.volume, scan.frame)


@dataclass(frozen=True)
class FoundMask:
    """A command that finds a part of a scan, and keeps or hides it.

    Attributes:
        title: The command's name in a menu.
        name: The name of the mask that it makes.
        keeps: Whether the part is kept instead of hidden.
        find: Returns the mask of a layer.
        suits: Returns whether a layer with some facts may have the part.
    """

    title: str
    name: str
    keeps: bool
    find: Callable[[Layer], Volume]
    suits: Callable[[Layer, Facts], bool]

    def scan_in(self, document: Document) -> Layer | None:
        """Return the first layer that suits and has no such mask yet. The selected one comes before the others."""
        layers = (document.layer, *document.scene.layers) if document.has_values else ()
        scans = (each for each in layers if isinstance(each, Layer) and self.suits(each, document.facts.of(each)))
        return next((each for each in scans if all(mask.volume.about.name != self.name for mask in each.masks)), None)

    def applies(self, document: Document) -> bool:
        """Return whether there is a layer to work on."""
        return self.scan_in(document) is not None

    def job(self, document: Document) -> tuple[Callable[[Progress], Volume], Callable[[Volume], None]]:
        """Return the work for a worker, and the function that applies its result as one step."""
        scan = self.scan_in(document)
        assert scan

        def apply(found: Volume) -> None:
            if document.is_open:
                document.revise(lambda scene: with_mask(scene, scan.volume, Mask(volume=found, keeps=self.keeps)))

        return lambda _: self.find(scan), apply


FOUND_MASKS = (
    FoundMask("Remove bone", "Bone", False, _bone, lambda _, facts: facts.is_ct),
    FoundMask(
        "Show only the brain",
        "Brain",
        True,
        _brain,
        lambda scan, facts: (
            scan.volume.about.modality in ("", "MR") and scan.volume.about.anatomical and not facts.is_ct
        ),
    ),
)
