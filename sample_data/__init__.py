"""Generated volumes and example scenes. `python -m volview.sample_data.generator` makes the volumes again."""

from pathlib import Path

FOLDER = Path(__file__).parent

SAMPLES: dict[str, Path] = {
    name: FOLDER / f"{name}.json" for name in ("head", "head-cinematic", "face", "pet", "labels", "cloud")
}
"""Scene files by name. The first is the default."""
