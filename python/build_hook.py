"""Builds the binary into the wheel, as iskra/bin/iskra. pyproject.toml names this file."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import (  # type: ignore[import-not-found]
    BuildHookInterface,
)


class BinaryHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("Iskra cannot be installed with -e: its binary embeds the package")
        if not shutil.which("go"):
            raise RuntimeError("building Iskra needs the go command on PATH: https://go.dev/dl")
        self._folder = tempfile.TemporaryDirectory(prefix="iskra-wheel-")
        binary = os.path.join(self._folder.name, "iskra")
        subprocess.run(
            ["go", "build", "-trimpath", "-o", binary, "./cmd/iskra"],
            cwd=self.root,
            env={**os.environ, "CGO_ENABLED": "0", "GOTOOLCHAIN": self._toolchain()},
            check=True,
        )
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["force_include"][binary] = "iskra/bin/iskra"
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")

    def _toolchain(self) -> str:
        """Many distributions set GOTOOLCHAIN=local, and then go.mod's choice is not followed."""
        with open(os.path.join(self.root, "go.mod"), encoding="utf-8") as file:
            return next(line.split()[1] for line in file if line.startswith("toolchain "))

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
