"""Just enough of the cfg format for the baseline. dusknet reads the same file, and it reports any mistakes."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Section:
    kind: str
    keys: dict[str, str] = field(default_factory=dict)

    def integer(self, key: str, fallback: int) -> int:
        return int(self.keys.get(key, fallback))


def read_sections(path: Path) -> list[Section]:
    sections: list[Section] = []
    for raw in path.read_text(encoding="utf-8-sig").splitlines():
        line = raw.partition("#")[0].partition(";")[0].strip()
        if line.startswith("["):
            sections.append(Section(line[1:-1].strip()))
        elif line:
            key, _, value = line.partition("=")
            sections[-1].keys.setdefault(key.strip(), value.replace(" ", ""))
    return sections


def write_sections(sections: list[Section], path: Path) -> None:
    lines: list[str] = []
    for section in sections:
        lines += [f"[{section.kind}]", *(f"{key}={value}" for key, value in section.keys.items()), ""]
    path.write_text("\n".join(lines), encoding="utf-8")
