"""Finds names for a module that the user's own C# leaves free."""

import re
from pathlib import Path

from tightwire._codegen.output import NOTICE

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_INNERMOST_BLOCK = re.compile(r"\{[^{}]*\}")


def free_namespace(name: str, directory: Path) -> str:
    """`Game`, or `GameNet` if the project has a `class Game`: C# cannot have both."""
    sources = (path for path in _root(directory).rglob("*.cs") if path.is_file())
    return f"{name}Net" if any(_has_global_type(_read(path), name) for path in sources) else name


def free_file(name: str, directory: Path) -> str:
    """`Game.cs`, or `GameNet.cs` if the user has a file of that name in the directory."""
    path = directory / f"{name}.cs"
    is_taken = path.is_file() and NOTICE not in _read(path).partition("\n")[0]
    return f"{name}Net.cs" if is_taken else path.name


def _root(directory: Path) -> Path:
    """The folder that is compiled as one: Unity's `Assets`, or that of a project file."""
    directory = directory.resolve()
    for folder in [directory, *directory.parents]:
        if folder.name == "Assets" and folder.with_name("ProjectSettings").is_dir():
            return folder
        if any(folder.glob("*.csproj")):
            return folder
    return directory


def _has_global_type(source: str, name: str) -> bool:
    declaration = re.compile(rf"\b(class|struct|record|enum|interface)\s+{name}\b(?!\s*<)")
    if not declaration.search(source):
        return False
    code, blocks = _COMMENT_OR_STRING.sub(" ", source), 1
    while blocks:
        code, blocks = _INNERMOST_BLOCK.subn(" () ", code)
    # `namespace A;` holds the rest of its file.
    return bool(declaration.search(re.split(r"\bnamespace\s+[\w.]+\s*;", code)[0]))


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
