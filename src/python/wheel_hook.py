"""Has make build the package, with the library and the shipped files inside it, for Hatchling to pack."""

import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class MakeHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        subprocess.run(["make", "BUILD=build", "python"], cwd=self.root, check=True)
        build_data["force_include"][str(Path(self.root, "build/python/dusknet"))] = "dusknet"
        # The package uses only ctypes and the stable ABI, so one wheel serves every version of Python.
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
