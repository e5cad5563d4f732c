"""Finds each weight of a model in its checkpoint, as transformers would when it loads one, but without reading it."""

import copy
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch._subclasses import FakeTensorMode
from torch.nn.utils import parametrize
from transformers import PreTrainedModel
from transformers import core_model_loading as loading
from transformers.conversion_mapping import get_model_conversion_mapping


class Joined(torch.nn.Module):
    """A weight that is several stored tensors end to end. The converter joins them without a copy."""

    def __init__(self, shapes: list[list[int]], whole: torch.Size) -> None:
        super().__init__()
        self.shapes, self.whole = shapes, whole

    def forward(self, *parts: torch.Tensor) -> torch.Tensor:
        return torch.cat([part.flatten() for part in parts]).view(self.whole)

    def right_inverse(self, whole: torch.Tensor) -> list[torch.Tensor]:
        return [whole.new_empty(shape) for shape in self.shapes]


@dataclass
class Conversion:
    """One of transformers' own, with the stored tensors that it reads and the pattern that each has matched."""

    converter: Any
    sources: dict[str, str] = field(default_factory=dict)

    def only_joins(self) -> bool:
        return all(type(each) in (loading.MergeModulelist, loading.Concatenate) for each in self.converter.operations)

    def apply(self, target: str, tensors: dict[str, torch.Tensor], model: PreTrainedModel) -> dict[str, torch.Tensor]:
        converter = copy.deepcopy(self.converter)
        for name, pattern in self.sources.items():
            converter.add_tensor(target, name, pattern, tensors[name])
        results = converter.convert(target, model=model, config=model.config)
        return {name: each[0] if isinstance(each, list) else each for name, each in results.items()}


class StoredWeights:
    """`parts` has, for each weight of the model, the stored tensors that make it up."""

    def __init__(self, model: PreTrainedModel, shards: list[Path], folder: Path) -> None:
        self.model, self.folder = model, folder
        self.weights = model.state_dict(keep_vars=True)
        self.parts: dict[str, list[str]] = {}
        self.computed_files: list[Path] = []
        self.files: dict[str, Path] = {}
        self.shapes: dict[str, list[int]] = {}
        self.dtypes: dict[str, torch.dtype] = {}
        for shard in shards:
            self.list_tensors(shard)
        for target, conversion in self.match_names().items():
            if order := self.joining_order(target, conversion):
                self.parts[target] = order
                continue
            for name, result in conversion.apply(
                target, {each: self.read(each) for each in conversion.sources}, model
            ).items():
                self.replace(name, result)
        self.follow_ties()

    def list_tensors(self, path: Path) -> None:
        with safe_open(path, "pt") as file:
            for name in file.keys():  # noqa: SIM118 (it is no dictionary)
                stored = file.get_slice(name)
                self.files[name], self.shapes[name] = path, stored.get_shape()
                dtype = (stored[:0] if self.shapes[name] else stored[...]).dtype
                self.dtypes[name] = torch.float32 if dtype.is_floating_point else dtype

    def read(self, name: str) -> torch.Tensor:
        with safe_open(self.files[name], "pt") as file:
            tensor: torch.Tensor = file.get_tensor(name)
            return tensor.to(self.dtypes[name], copy=True)

    def value_of(self, weight: str) -> torch.Tensor:
        return torch.cat([self.read(name).flatten() for name in self.parts[weight]]).view(self.weights[weight].shape)

    def replace(self, weight: str, value: torch.Tensor) -> None:
        """Writes it to a file of its own, so that only one is ever in memory."""
        self.folder.mkdir(exist_ok=True)
        name, path = f"computed.{weight}", self.folder / f"{len(self.computed_files)}.safetensors"
        save_file({name: value.contiguous()}, path)
        self.list_tensors(path)
        self.computed_files.append(path)
        self.parts[weight] = [name]

    def match_names(self) -> dict[str, Conversion]:
        """Enters the weights that are only renamed, and returns the others."""
        rules = get_model_conversion_mapping(self.model)
        renamings = [rule for rule in rules if isinstance(rule, loading.WeightRenaming)]
        converters = [rule for rule in rules if isinstance(rule, loading.WeightConverter)]
        by_pattern = {pattern: rule for rule in converters for pattern in rule.source_patterns}
        conversions: dict[str, Conversion] = {}
        for name in sorted(self.files, key=loading.dot_natural_key):
            target, pattern = loading.rename_source_key(
                name, renamings, converters, self.model.base_model_prefix, self.weights
            )
            if target not in self.weights:
                target, pattern = name, None
            if pattern is not None:
                conversions.setdefault(target, Conversion(by_pattern[pattern])).sources[name] = pattern
            elif target in self.weights:
                self.parts[target] = [name]
        return conversions

    def joining_order(self, target: str, conversion: Conversion) -> list[str]:
        """Empty unless the result is its sources end to end. Stand-ins of two elements a side show whether it is."""
        if not conversion.only_joins():
            return []
        names = list(conversion.sources)
        stand_ins = {name: torch.full([2] * len(self.shapes[name]), number) for number, name in enumerate(names)}
        [result] = conversion.apply(target, stand_ins, self.model).values()
        runs = result.flatten().unique_consecutive().tolist()
        return [names[number] for number in runs] if len(runs) == len(names) else []

    def follow_ties(self) -> None:
        """Tied weights are often stored once. If both are stored and differ, transformers unties them."""
        namesakes = defaultdict(list)
        for name, weight in self.weights.items():
            namesakes[id(weight)].append(name)
        for names in namesakes.values():
            stored = [name for name in names if name in self.parts]
            for name in names if stored else []:
                self.parts.setdefault(name, self.parts[stored[0]])

    def missing(self) -> list[str]:
        return sorted(name for name, weight in self.weights.items() if weight.is_meta and name not in self.parts)

    def fill_with_fakes(self) -> dict[str, str]:
        """Gives the model a fake tensor for each stored one, used or not. Returns the stored name of each."""
        mode, stored_names = FakeTensorMode(allow_non_fake_inputs=True), {}

        def fake(shape: Any, dtype: torch.dtype) -> torch.nn.Parameter:
            with mode:
                return torch.nn.Parameter(torch.empty(shape, dtype=dtype), requires_grad=False)

        for name, parts in self.parts.items():
            path, _, attribute = name.rpartition(".")
            module, weight = self.model.get_submodule(path), self.weights[name]
            delattr(module, attribute)
            module.register_parameter(attribute, fake(weight.shape, weight.dtype))
            if len(parts) == 1:
                stored_names[name] = parts[0]
                continue
            with mode:
                parametrize.register_parametrization(
                    module, attribute, Joined([self.shapes[each] for each in parts], weight.shape)
                )
            originals = ".".join(filter(None, [path, "parametrizations", attribute, "original"]))
            stored_names |= {f"{originals}{number}": part for number, part in enumerate(parts)}
        unused = sorted(set(self.files) - set(stored_names.values()))
        self.model.unused_weights = torch.nn.ParameterList(
            fake(self.shapes[name], self.dtypes[name]) for name in unused
        )
        return stored_names | {f"unused_weights.{number}": name for number, name in enumerate(unused)}
