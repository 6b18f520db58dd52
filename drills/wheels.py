"""Resolve Doxa from wheels alone, for each platform and Python in docs/install.md. Run nothing."""

import os
import subprocess
from pathlib import Path

from drills import Figures
from drills.install import NO_MUSL_WHEEL, ROOT
from run import find_uv

PYTHONS = "3.11", "3.12", "3.13", "3.14", "3.15"
MODELS, KEYWORD, REFUSED = "with models", "by keyword", "refused"
USUAL = MODELS, MODELS, MODELS, MODELS, KEYWORD
PLATFORMS = {
    "x86_64-manylinux_2_28": USUAL,
    "aarch64-manylinux_2_28": USUAL,
    "x86_64-unknown-linux-musl": (KEYWORD,) * len(PYTHONS),
    "aarch64-unknown-linux-musl": (KEYWORD,) * len(PYTHONS),
    "x86_64-pc-windows-msvc": USUAL,
    "aarch64-apple-darwin": USUAL,
    "x86_64-apple-darwin": (MODELS, MODELS, MODELS, REFUSED, KEYWORD),
}
MACOS = "14.0"


def run(folder: Path, seed: int, short: bool) -> Figures:
    for platform, promised in PLATFORMS.items():
        found = tuple(_resolve(platform, python) for python in PYTHONS)
        assert found == promised, f"{platform}: {dict(zip(PYTHONS, found, strict=True))}"
    return {"platforms": len(PLATFORMS), "Pythons": len(PYTHONS)}


def _resolve(platform: str, python: str) -> str:
    target = "--python-platform", platform, "--python-version", python
    done = subprocess.run(
        [find_uv(), "pip", "compile", "--no-build", "--excludes", "-", *target, "pyproject.toml"],
        input="\n".join(NO_MUSL_WHEEL if "musl" in platform else ()),
        cwd=ROOT,
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": MACOS},
        capture_output=True,
        text=True,
    )
    if "No solution found" in done.stderr:
        return REFUSED
    assert done.returncode == 0, done.stderr
    return MODELS if "onnxruntime==" in done.stdout else KEYWORD
