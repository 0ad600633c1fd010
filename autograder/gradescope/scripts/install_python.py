"""`python3 install_python.py VERSION FOLDER` installs that Python from conda-forge. An older Python runs this."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def main(version: str, folder: str) -> None:
    packages = await solve(["conda-forge"], [f"python={version}"], virtual_packages=VirtualPackage.detect())
    await install(packages, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
