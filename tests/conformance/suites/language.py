"""Language models: weights quantized by torchao or by us, attention with a cache, and mixtures of experts."""

import torch
import torch.nn.functional as F
import transformers
from torch import nn
from torchao import quantization as ao
from torchao.quantization.granularity import PerAxis, PerGroup
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
from torchao.testing.pt2e._xnnpack_quantizer import XNNPACKQuantizer, get_symmetric_quantization_config

from cases import Case, Net, Suite, case

WITHOUT_KERNELS = ("circle", "tosa", "exynos", "qualcomm")


def two_layers():
    return nn.Sequential(nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 24, bias=False))


def by_torchao(config, tolerance=2e-5):
    layers = two_layers()
    ao.quantize_(layers, config)
    return case(layers, (2, 5, 128), tolerance=tolerance)


def table_by_torchao(dtype, granularity):
    table = nn.Sequential(nn.Embedding(30, 96))
    ao.quantize_(table, ao.IntxWeightOnlyConfig(dtype, granularity), lambda layer, _: isinstance(layer, nn.Embedding))
    return case(table, torch.tensor([[29, 0], [3, 3]]))


def dynamic_by_pt2e():
    inputs = (torch.randn(3, 128),)
    quantizer = XNNPACKQuantizer().set_global(get_symmetric_quantization_config(is_per_channel=True, is_dynamic=True))
    graph = prepare_pt2e(torch.export.export(two_layers(), inputs).module(), quantizer)
    graph(*inputs)
    return Case(convert_pt2e(graph), inputs, tolerance=0.03)


def by_us(model, x, bits, *flags):
    flags = ("--quantize", f"dynamic-int{bits}", *flags)
    return case(model, x, flags=flags, tolerance={8: 0.03, 4: 0.25}[bits], skip=WITHOUT_KERNELS)


def tied():
    table, head = nn.Embedding(50, 64), nn.Linear(64, 50, bias=False)
    head.weight = table.weight
    return nn.Sequential(table, nn.Linear(64, 64), head)


def attend_to_cache(m, query, key, value, positions):
    m.keys.index_copy_(2, positions, key)
    m.values.index_copy_(2, positions, value)
    visible = torch.arange(24) <= positions[:, None]
    return F.scaled_dot_product_attention(query, m.keys, m.values, visible, enable_gqa=True)


def cached_attention(*calls):
    def inputs(positions):
        return *(torch.randn(1, heads, len(positions), 8) for heads in (6, 2, 2)), torch.tensor(positions)

    net = Net(attend_to_cache, keys=torch.zeros(1, 2, 24, 8), values=torch.zeros(1, 2, 24, 8))
    return Case(net, inputs(calls[0]), [inputs(each) for each in calls[1:]], state=["keys", "values"])


def experts(implementation):
    sizes = {"vocab_size": 40, "hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 1}
    config = transformers.MixtralConfig(**sizes, num_attention_heads=2, num_key_value_heads=1, initializer_range=0.3)
    model = transformers.AutoModelForCausalLM.from_config(config, experts_implementation=implementation)
    net = Net(lambda m, tokens: m.model(tokens, use_cache=False).logits, model=model)
    return Case(net.eval(), (torch.tensor([[5, 39, 11]]),), [(torch.tensor([[2, 8, 30]]),)], tolerance=1e-4)


ASYMMETRIC = ao.MappingType.ASYMMETRIC

SUITE: Suite = {
    "int4_groups": lambda: by_torchao(ao.IntxWeightOnlyConfig(torch.int4, PerGroup(32))),
    "int4_groups_with_zeros": lambda: by_torchao(ao.IntxWeightOnlyConfig(torch.int4, PerGroup(16), ASYMMETRIC)),
    "int8_weight_only": lambda: by_torchao(ao.Int8WeightOnlyConfig()),
    "int8_inputs_int4_groups": lambda: by_torchao(
        ao.Int8DynamicActivationIntxWeightConfig(torch.int4, PerGroup(32)), 0.03
    ),
    "int8_inputs_int8_weights": lambda: by_torchao(ao.Int8DynamicActivationInt8WeightConfig(), 0.03),
    "int4_table": lambda: table_by_torchao(torch.int4, PerGroup(32)),
    "int8_table": lambda: table_by_torchao(torch.int8, PerAxis(0)),
    "pt2e_dynamic": dynamic_by_pt2e,
    "dynamic_int8_layers": lambda: by_us(two_layers(), (2, 5, 128), 8),
    "dynamic_int8_convolution": lambda: by_us(nn.Conv2d(12, 16, 3, 2, 1), (2, 12, 9, 8), 8),
    "dynamic_int8_tied": lambda: by_us(tied(), torch.tensor([[49, 0, 7]]), 8),
    "dynamic_int4_layers": lambda: by_us(two_layers(), (2, 5, 128), 4),
    "dynamic_int4_long_blocks": lambda: by_us(two_layers(), (1, 128), 4, "--block-size", "64"),
    "dynamic_int4_table": lambda: by_us(nn.Embedding(50, 64), torch.tensor([49, 0, 7]), 4),
    "cache_one_position": lambda: cached_attention([0], [1], [2]),
    "cache_scattered_positions": lambda: cached_attention([0, 1, 2], [5, 3, 4], [23, 6, 9]),
    "experts_grouped": lambda: experts("grouped_mm"),
    "experts_batched": lambda: experts("batched_mm"),
}
