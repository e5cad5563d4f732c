"""Takes a .pt2 apart and puts it together again, to make files that PyTorch would not write."""

import io
import json
import pickle
import zipfile
from pathlib import Path

PROGRAM = "models/model.json"
WEIGHTS = "data/weights/model_weights_config.json"
CONSTANTS = "data/constants/model_constants_config.json"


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

    def zipped(self, compression: int = zipfile.ZIP_STORED) -> bytes:
        return zipped({f"model/{name}": content for name, content in self.entries.items()}, compression)

    def save(self, path: Path, compression: int = zipfile.ZIP_STORED) -> Path:
        path.write_bytes(self.zipped(compression))
        return path

    def saved_weights(self) -> bytes:
        """Its weights as torch.save writes a state dict."""
        config = self.json(WEIGHTS)
        names = [weight["path_name"] for weight in config["config"].values()]
        storages = {f"archive/data/{name}": self.entries[f"data/weights/{name}"] for name in names}
        return zipped({"archive/data.pkl": pickled_weights(config), **storages})


def zipped(entries: dict[str, bytes], compression: int = zipfile.ZIP_STORED) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w", compression) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return content.getvalue()


def write_zip(path: Path, entries: dict[str, bytes], compression: int = zipfile.ZIP_STORED) -> Path:
    path.write_bytes(zipped(entries, compression))
    return path


def pickled_weights(config: dict) -> bytes:
    """The pickle of a state dict, spelled instruction by instruction, since PyTorch is not at hand."""

    def plain(value) -> bytes:
        return pickle.dumps(value, protocol=2)[2:-1]

    def rebuilt(weight: dict) -> bytes:
        meta = weight["tensor_meta"]
        kind = {5: b"Long", 7: b"Float"}[meta["dtype"]]
        storage = b"(" + plain("storage") + b"ctorch\n" + kind + b"Storage\n" + plain(weight["path_name"]) + b"tQ"
        sizes, strides = (plain(tuple(size["as_int"] for size in meta[key])) for key in ("sizes", "strides"))
        view = plain(meta["storage_offset"]["as_int"]) + sizes + strides
        return b"ctorch._utils\n_rebuild_tensor_v2\n(" + storage + view + plain(False) + b"tR"

    items = b"".join(plain(name) + rebuilt(weight) for name, weight in config["config"].items())
    return b"\x80\x02ccollections\nOrderedDict\n)R(" + items + b"u."


def one_operator(path: Path, operator: str, results: list[list[int]], result_dtype: int = 7, **arguments) -> Path:
    """A program of one node. An argument is a float32 input, given as a tuple of sizes, or is in PyTorch's schema."""

    def tensor(name: str) -> dict:
        return {"as_tensor": {"name": name}}

    operands = {name: sizes for name, sizes in arguments.items() if isinstance(sizes, tuple)}
    outputs = {f"result_{index}": sizes for index, sizes in enumerate(results)}
    inputs = [{"name": name, "arg": tensor(name) if name in operands else given} for name, given in arguments.items()]
    node = {"target": f"torch.ops.aten.{operator}", "inputs": inputs, "outputs": list(map(tensor, outputs))}
    tensors = {
        name: {"dtype": result_dtype if name in outputs else 7, "sizes": [{"as_int": n} for n in sizes]}
        for name, sizes in (operands | outputs).items()
    }
    signature = {
        "input_specs": [{"user_input": {"arg": tensor(name)}} for name in operands],
        "output_specs": [{"user_output": {"arg": tensor(name)}} for name in outputs],
    }
    module = {"graph": {"nodes": [node], "tensor_values": tensors, "sym_int_values": {}}, "signature": signature}
    program = {"graph_module": module, "range_constraints": {}, "schema_version": {"major": 8, "minor": 20}}
    return write_zip(path, {"archive_format": b"pt2", PROGRAM: json.dumps(program).encode()})
