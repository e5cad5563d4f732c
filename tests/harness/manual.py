"""The code that the README and the manual show."""

import re
from pathlib import Path

from .command import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language: str, pages: list[Path] = PAGES) -> list[str]:
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


def prose(page: Path) -> str:
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def commands(*programs: str) -> list[str]:
    """The lines of shell blocks, and the spans of code in the text, that start with one of these programs."""
    lines = [line.partition(" #")[0].strip() for block in blocks("sh") for line in block.splitlines()]
    spans = [span for page in PAGES for span in re.findall(r"`([^`]+)`", prose(page)) if " " in span]
    return list(dict.fromkeys(line for line in lines + spans if line and line.split()[0] in programs))
