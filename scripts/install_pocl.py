"""Install PoCL from conda-forge into a folder, for machines without micromamba. It needs py-rattler."""

import asyncio
import sys

import rattler


async def install(package: str, prefix: str) -> None:
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
