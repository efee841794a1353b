"""Packages from conda-forge, in a folder of their own. Run as a script, this needs py-rattler."""

import asyncio
import shutil
import sys
from pathlib import Path

from environment import run, uv


def create(prefix: Path, package: str, platform: str | None = None) -> None:
    """Install a package for this machine or for another platform, such as win-64."""
    if shutil.which("micromamba"):
        options = ["--override-channels", "-c", "conda-forge", *(["--platform", platform] if platform else [])]
        run("micromamba", "create", "-qy", "-p", prefix, *options, package)
    else:
        uv("run", "--no-project", "--with", "py-rattler", __file__, prefix, package, *filter(None, [platform]))


async def _create_with_rattler(prefix: str, package: str, platform: str | None = None) -> None:
    import rattler

    target = rattler.Platform(platform) if platform else rattler.Platform.current()
    records = await rattler.solve(
        ["conda-forge"], [package], platforms=[target, "noarch"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, platform=target, show_progress=False)


if __name__ == "__main__":
    asyncio.run(_create_with_rattler(*sys.argv[1:]))
