"""Fails if a public name has no line in the reference. It reads the XML that Doxygen wrote into the given folder.

A public name is one that a namespace declares, outside `detail`. One line serves all overloads of a function.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree


def is_described(definition: ElementTree.Element) -> bool:
    parts = definition.findall("briefdescription") + definition.findall("detaileddescription")
    return any(words.strip() for part in parts for words in part.itertext())


def public_names(folder: Path) -> Iterator[tuple[str, ElementTree.Element]]:
    for path in sorted(folder.glob("namespacelowering*.xml")):
        namespace = ElementTree.parse(path).getroot()[0]
        prefix = namespace.findtext("compoundname", "")
        if "detail" in prefix.split("::"):
            continue
        for member in namespace.iter("memberdef"):
            yield f"{prefix}::{member.findtext('name', '').split('<')[0]}", member
        for inner in namespace.findall("innerclass"):
            yield (inner.text or "").split("<")[0], ElementTree.parse(folder / f"{inner.get('refid')}.xml").getroot()[0]


def main(folder: str) -> int:
    described: set[str] = set()
    places: dict[str, str] = {}
    for name, definition in public_names(Path(folder)):
        if is_described(definition):
            described.add(name)
        if (location := definition.find("location")) is not None:
            places.setdefault(name, f"include/{location.get('file')}:{location.get('line')}")
    missing = sorted(f"{place}: {name} has no line" for name, place in places.items() if name not in described)
    print(*missing, f"reference: {len(described)} public names are described, {len(missing)} are not", sep="\n")
    return 1 if missing or not described else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
