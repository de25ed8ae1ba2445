"""Compiles generated TypeScript and runs it in Node. The tests use this too."""

import json
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from tightwire._codegen import model, typescript

ROOT = Path(__file__).resolve().parents[1]
TSC = ROOT / "node_modules" / "typescript" / "bin" / "tsc"


def missing_toolchain() -> str | None:
    if not shutil.which("node"):
        return "Node is not installed"
    return None if TSC.exists() else "tsc is not installed: run `make node-tools`"


def compile_modules(
    folder: Path, modules: Iterable[model.Module], others: Mapping[str, str] | None = None
) -> None:
    """Leaves a .js file for each module and each of `others`, under the project's own settings."""
    settings = {
        "extends": str(ROOT / "tsconfig.json"),
        "compilerOptions": {"noEmit": False},
        "include": ["."],
    }
    write_modules(folder, modules, {"tsconfig.json": json.dumps(settings), **(others or {})})
    run_node(folder, TSC)


def write_modules(
    folder: Path, modules: Iterable[model.Module], others: Mapping[str, str] | None = None
) -> None:
    files = {"package.json": '{"type": "module"}'}
    for module in modules:
        files |= typescript.generate(module)
    for name, text in (files | dict(others or {})).items():
        (folder / name).write_text(text, encoding="utf-8")


def run_node(folder: Path, *arguments: str | Path, input: str = "", node: str = "node") -> str:
    """Returns what it prints. Raises `RuntimeError`, with all of its output, if it fails."""
    done = subprocess.run(
        [node, *arguments], cwd=folder, input=input, capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)
    return done.stdout
