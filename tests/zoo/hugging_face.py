"""A tiny instance of each architecture of `transformers`. Nothing here names a model: sizes are found by their keys."""

import inspect
import itertools
from functools import partial

import torch
import transformers
from torch.utils._pytree import tree_leaves
from transformers.models.auto.modeling_auto import MODEL_MAPPING_NAMES

from cases import Net

TOKENS, WORDS, PIXELS = 8, 128, 64
MOST_WEIGHTS = 40_000_000

SMALL = {
    32: "hidden_size d_model n_embd dim embed_dim emb_dim embedding_size embedding_dim word_embed_proj_dim "
    "projection_dim hidden_dim out_hidden_size output_hidden_size cross_attention_hidden_size encoder_hidden_size "
    "lru_width attention_hidden_size pooler_hidden_size true_hidden_size intra_bottleneck_size input_embedding_size",
    64: "intermediate_size ffn_dim d_ff n_inner d_inner dff encoder_ffn_dim decoder_ffn_dim ffn_hidden_size mlp_dim "
    "moe_intermediate_size shared_expert_intermediate_size shared_intermediate_size expert_ffn_hidden_size "
    "intermediate_size_mlp dense_intermediate_size mamba_d_ssm",
    16: "head_dim d_kv d_head kv_channels v_head_dim q_lora_rank kv_lora_rank mamba_d_state state_size "
    "linear_key_head_dim linear_value_head_dim linear_head_dim index_head_dim num_queries "
    "qk_rope_head_dim qk_nope_head_dim",
    8: "rotary_dim chunk_size mamba_chunk_size",
    4: "num_experts num_local_experts n_routed_experts moe_num_experts",
    2: "num_hidden_layers num_layers n_layer n_layers depth encoder_layers decoder_layers num_encoder_layers "
    "num_decoder_layers num_attention_heads num_heads n_head n_heads attention_heads encoder_attention_heads "
    "decoder_attention_heads num_key_value_heads num_kv_heads num_experts_per_tok moe_topk linear_num_key_heads "
    "linear_num_value_heads mamba_n_heads linear_num_heads index_n_heads",
    1: "n_group topk_group first_k_dense_replace n_groups",
    WORDS: "vocab_size vocab_size_per_layer_input decoder_vocab_size entity_vocab_size src_vocab_size tgt_vocab_size",
    PIXELS: "image_size",
}
LIMITS = {key: limit for limit, keys in SMALL.items() for key in keys.split()}
FOLLOW_THE_DEPTH = ("layer_types", "mlp_layer_types", "layers_block_type", "no_rope_layers")


def shrunk(config):
    """The keywords that make a small configuration of the same class."""
    changes = {}
    for key, value in vars(config).items():
        if isinstance(value, transformers.PreTrainedConfig):
            changes[key] = type(value)(**{**derived_from(value), **shrunk(value)})
        elif key in LIMITS and type(value) is int:
            changes[key] = min(value, LIMITS[key])
        elif key.endswith(("token_id", "token_index")) and type(value) is int and value >= WORDS:
            changes[key] = WORDS - 1 - len(changes) % 16
        elif key == "depths" and isinstance(value, list | tuple):
            changes[key] = [1] * len(value)
        elif key in FOLLOW_THE_DEPTH and isinstance(value, list):
            changes[key] = (list(dict.fromkeys(value)) * 2)[:2]  # a layer of each kind
    return changes


def derived_from(config):
    """What the enclosing configuration has set in an inner one."""
    return {key: getattr(config, key) for key in ("out_indices", "is_decoder") if key in vars(config)}


def setting(config, keys, default):
    inner = [each for each in vars(config).values() if isinstance(each, transformers.PreTrainedConfig)]
    found = (getattr(each, key, None) for each in [config, *inner] for key in keys.split())
    return next((value for value in found if type(value) is int), default)


def guesses(config):
    """For each argument that a model may take, the ways to make one."""
    side, channels = setting(config, "image_size", PIXELS), setting(config, "num_channels", 3)
    frames, bins = setting(config, "num_frames", 2), setting(config, "num_mel_bins input_feat_per_channel", 80)
    steps = 2 * setting(config, "max_source_positions", 32)

    def noise(*shapes):
        return [partial(torch.randn, shape) for shape in shapes]

    words = [partial(torch.randint, 3, min(setting(config, "vocab_size", WORDS), WORDS - 20), (1, TOKENS))]
    video = (1, frames, channels, side, side)
    return {
        "input_ids": words,
        "decoder_input_ids": words,
        "pixel_values": noise((1, channels, side, side), video),
        "pixel_values_videos": noise(video),
        "input_values": noise((1, 4000), (1, 1, 4000), (1, setting(config, "max_length", 64), bins)),
        "input_features": noise((1, 64, bins), (1, bins, steps), (1, 64, 160)),
    }


def mask():
    return torch.arange(TOKENS).lt(TOKENS - 2).long()[None]


def calls(model):
    """Ways to call the model, from all the arguments that it takes down to the first alone."""
    taken = inspect.signature(model.forward).parameters
    known = {name: ways for name, ways in guesses(model.config).items() if name in taken}
    for count in range(len(known), 0, -1):
        for names in itertools.combinations(known, count):
            for ways in itertools.product(*(known[name] for name in names)):
                masks = {"attention_mask": mask} if "input_ids" in names and "attention_mask" in taken else {}
                yield dict(zip(names, ways, strict=True)) | masks


def float_results(names, net, *inputs):
    leaves = tree_leaves(net.model(**dict(zip(names, inputs, strict=True))))
    return [leaf for leaf in leaves if isinstance(leaf, torch.Tensor) and leaf.is_floating_point()][:2]


def build(model_type):
    config = transformers.AutoConfig.for_model(model_type)
    config = type(config)(**shrunk(config))
    for each in [config, *vars(config).values()]:
        if isinstance(each, transformers.PreTrainedConfig):
            each.use_cache = False
    with torch.device("meta"):
        weights = transformers.AutoModel.from_config(config).num_parameters()
    if weights > MOST_WEIGHTS:
        raise ValueError(f"it still has {weights} weights")
    model = transformers.AutoModel.from_config(config).float().eval()
    failure = ValueError("it takes none of the usual inputs")
    for call in calls(model):
        net = Net(partial(float_results, list(call)), model=model).eval()

        def draw(call=call):
            return tuple(make() for make in call.values())

        try:
            with torch.no_grad():
                net(*draw())
            return net, draw
        except Exception as error:
            failure = error
    raise failure


def architectures():
    return {f"transformers.{name}": partial(build, name) for name in MODEL_MAPPING_NAMES}
