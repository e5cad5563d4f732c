"""Takes a .pt2 apart and puts it together again, to make files that PyTorch would not write."""

import json
import zipfile
from pathlib import Path

PROGRAM = "models/model.json"
WEIGHTS = "data/weights/model_weights_config.json"


class Archive:
    """Entries are named without the folder that holds them all."""

    def __init__(self, path: Path):
        with zipfile.ZipFile(path) as source:
            self.entries = {name.partition("/")[2]: source.read(name) for name in source.namelist()}

    def json(self, name: str = PROGRAM):
        return json.loads(self.entries[name])

    def set_json(self, document, name: str = PROGRAM) -> "Archive":
        self.entries[name] = json.dumps(document).encode()
        return self

    def replace(self, old: str, new: str, name: str = PROGRAM) -> "Archive":
        assert old.encode() in self.entries[name]
        self.entries[name] = self.entries[name].replace(old.encode(), new.encode())
        return self

    def save(self, path: Path, compression: int = zipfile.ZIP_STORED) -> Path:
        return write_zip(path, {f"model/{name}": content for name, content in self.entries.items()}, compression)


def write_zip(path: Path, entries: dict[str, bytes], compression: int = zipfile.ZIP_STORED) -> Path:
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path
