"""The .litertlm bundle, and what it takes from a tokenizer's folder. tests/language runs bundles on LiteRT-LM."""

import json
import struct
import zlib

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from harness.command import lowering
from harness.isolate import isolated
from harness.samples import recording, sample

MODEL, SENTENCEPIECE, METADATA, TOKENIZER = 3, 4, 5, 6
START, STOP, SAMPLER, MAX_TOKENS, TEMPLATE = 1, 2, 4, 5, 7
VOCABULARY = {"model": {"vocab": {"a": 0}}, "added_tokens": [{"id": 9, "content": "<s>"}, {"id": 11, "content": '"\\'}]}
ADDS_START = {"post_processor": {"processors": [{"single": [{"SpecialToken": {"id": "<s>"}}]}]}}


def sections(content):
    assert content[:8] == b"LITERTLM"
    root = flatbuffers.Table(content, 32 + struct.unpack_from("<I", content, 32)[0])
    listing = flatbuffers.Table(content, root.Indirect(root.Pos + root.Offset(6)))
    found = {}
    for index in range(listing.VectorLen(listing.Offset(4))):
        table = flatbuffers.Table(content, listing.Indirect(listing.Vector(listing.Offset(4)) + 4 * index))
        begin, end = (struct.unpack_from("<Q", content, table.Pos + table.Offset(slot))[0] for slot in (6, 8))
        assert begin % 16384 == 0 and end <= len(content)
        found[content[table.Pos + table.Offset(10)]] = content[begin:end]
    return found


def fields(message):
    """Of a protocol buffer, as lists by their numbers."""
    rest, found = iter(message), {}

    def varint(byte):
        return byte if byte < 128 else byte - 128 + 128 * varint(next(rest))

    for key in rest:
        number = 4 if key & 7 == 5 else varint(next(rest))
        found.setdefault(key >> 3, []).append(bytes(next(rest) for _ in range(number)) if key & 7 else number)
    return found


def ids(metadata, field):
    return [fields(fields(token)[1][0])[1][0] for token in metadata.get(field, [])]


@pytest.fixture
def bundle(tmp_path, out):
    """bundle(config={...}) writes config.json and so on. It gives the sections, or with `status` the message."""

    def run(*flags, model="language_model", status=0, **files):
        for name, content in ({"tokenizer": VOCABULARY, "config": {"eos_token_id": 7}} | files).items():
            (tmp_path / f"{name}.json").write_text(content if isinstance(content, str) else json.dumps(content))
        done = lowering("convert", sample(model), "-o", out / "a.litertlm", *(flags or ("--tokenizer", tmp_path)))
        assert done.returncode == status, done.stderr
        assert (out / "a.litertlm").exists() == (status == 0)
        return done.stderr if status else sections((out / "a.litertlm").read_bytes())

    return run


def test_its_model_gives_the_logits_of_pytorch_from_either_signature(bundle):
    def last_logits(model, calls):
        runtime = Interpreter(model_content=model)
        caches = {name: np.zeros((1, 2, 8, 8), np.float32) for name in ("kv_cache_k_0", "kv_cache_v_0")}
        for signature, call in zip(["prefill_1", "decode", "decode"], calls, strict=True):
            tokens, positions = (x.astype(np.int32) for x in call.inputs)
            caches = runtime.get_signature_runner(signature)(tokens=tokens, input_pos=positions, **caches)
            logits = caches.pop("logits", None)
        return logits

    model, calls = bundle()[MODEL], recording("language_model").calls
    np.testing.assert_allclose(isolated(lambda: last_logits(model, calls)), calls[-1].outputs[0], atol=1e-4)


def test_the_tokenizer_arrives_unchanged(bundle, tmp_path):
    packed = bundle()[TOKENIZER]
    plain = (tmp_path / "tokenizer.json").read_bytes()
    assert (struct.unpack_from("<Q", packed)[0], zlib.decompress(packed[8:])) == (len(plain), plain)
    (tmp_path / "pieces.model").write_bytes(b"\n\x01pieces")
    assert bundle("--tokenizer", tmp_path / "pieces.model")[SENTENCEPIECE] == b"\n\x01pieces"


def test_stop_tokens_are_those_of_the_tokenizer_and_of_generation(bundle):
    assert ids(fields(bundle()[METADATA]), STOP) == [7]
    files = {"tokenizer_config": {"eos_token": {"content": '"\\'}}, "generation_config": {"eos_token_id": [4, 11]}}
    metadata = fields(bundle(**files)[METADATA])
    assert (ids(metadata, STOP), ids(metadata, START), metadata[MAX_TOKENS]) == ([11, 4], [], [8])


@pytest.mark.parametrize(
    ("template", "start"),
    [
        (None, [9]),
        ("{{ bos_token }}{% for m in messages %}", [9]),
        ("{% for m in x %}{{ bos_token }}", []),
        ("<s>", []),
    ],
)
def test_the_start_token_comes_from_the_runtime_or_the_template_but_not_both(bundle, template, start):
    config = {"bos_token": "<s>", "chat_template": template}
    assert ids(fields(bundle(tokenizer=VOCABULARY | ADDS_START, tokenizer_config=config)[METADATA]), START) == start


def test_a_special_token_stays_text_in_the_template(bundle):
    templates = [{"name": "tools", "template": "no"}, {"name": "default", "template": "a\r\n{{ eos_token }}\n"}]
    text = fields(bundle(tokenizer_config={"eos_token": '"\\', "chat_template": templates})[METADATA])[TEMPLATE][0]
    assert b'{% set eos_token = "\\"\\\\" %}' in text
    assert b"a\n{{ eos_token }}{" in text


def test_sampling_is_greedy_unless_the_model_asks(bundle):
    def sampling(**settings):
        sampler = fields(fields(bundle(generation_config=settings)[METADATA])[SAMPLER][0])
        return sampler[2][0], *struct.unpack("<ff", sampler[3][0] + sampler[4][0])

    assert sampling(top_k=20) == (1, 1, 1)
    assert sampling(do_sample=True, top_k=20, top_p=0.5, temperature=0.25) == (20, 0.5, 0.25)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"config": {}}, "which token ends an answer"),
        ({"config": {"eos_token_id": "2"}}, "config.json: 'eos_token_id' should be the id of a token"),
        ({"config": {"eos_token_id": [1, 12]}}, "the stop token 12 is past the model's 12 logits"),
        ({"config": {"eos_token_id": 1, "bos_token_id": 40}, "tokenizer_config": {"add_bos_token": True}}, "token 40"),
        ({"tokenizer_config": {"add_bos_token": True, "bos_token": "<S>"}}, "gives the id of the bos_token"),
        ({"tokenizer": "{"}, "tokenizer.json is not valid JSON"),
        ({"tokenizer": {}}, "is no tokenizer"),
        ({"tokenizer_config": []}, "should hold a JSON object"),
        ({"model": "decode"}, "takes integer tokens of [1, T]"),
    ],
)
def test_bad_input_is_named(bundle, files, words):
    assert words in bundle(status=1, **files)


LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 2104556\n"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("tokenizer.json", LFS_POINTER, "is a Git LFS pointer"),
        ("pieces.model", LFS_POINTER, "is a Git LFS pointer"),
        ("chat_template.jinja", LFS_POINTER, "is a Git LFS pointer"),
        ("pieces.model", b"IQ== 0\nIg== 1\n", "is no SentencePiece model"),
        ("pieces.model", b"", "is no SentencePiece model"),
        ("chat_template.jinja", "Grüß {{ x }}".encode("utf-16"), "is not text in UTF-8"),
        ("chat_template.jinja", "{{ x }}".encode("utf-16-le"), "is not text in UTF-8"),
        ("chat_template.jinja", "Grüß {{ x }}".encode("cp1252"), "is not text in UTF-8 at byte 2"),
        ("tokenizer_config.json", '{"chat_template": "Grüß"}'.encode("cp1252"), "is not text in UTF-8"),
    ],
)
def test_a_file_of_another_kind_is_refused_by_name(bundle, tmp_path, out, name, content, words):
    bundle()
    (tmp_path / name).write_bytes(content)
    tokenizer = tmp_path / name if name.endswith(".model") else tmp_path
    done = lowering("convert", sample("language_model"), "-o", out / "b.litertlm", "--tokenizer", tokenizer)
    assert done.returncode == 1 and f"{name} {words}" in done.stderr
    assert not (out / "b.litertlm").exists()


def test_byte_order_marks_change_nothing(bundle, tmp_path):
    files = {"tokenizer": VOCABULARY, "config": {"eos_token_id": 7}, "tokenizer_config": {"eos_token": "<s>"}}
    (tmp_path / "chat_template.jinja").write_text("Grüß {{ eos_token }}", "utf-8")
    plain = bundle(**files)
    (tmp_path / "chat_template.jinja").write_text("Grüß {{ eos_token }}", "utf-8-sig")
    assert bundle(**{name: "\ufeff" + json.dumps(content) for name, content in files.items()}) == plain


def test_the_options_must_go_together(bundle, refusal, tmp_path):
    assert "add --tokenizer" in bundle("--quiet", status=2)
    assert "--state variables" in bundle("--tokenizer", tmp_path, "--state", "variables", status=2)
    assert "tosa does not write" in bundle("--tokenizer", tmp_path, "--target", "tosa", status=1)
    assert ".litertlm" in refusal("language_model", "--tokenizer", tmp_path, status=2)
