"""Runs a file for speech, translation or images as an app would, always taking the most likely token."""

from collections.abc import Callable, Sequence
from typing import Any

from .._command import UsageError
from .._convert import FilePath
from .._runtimes import Runtime, open_file

Step = Callable[[list[int]], Any]  # feeds tokens to the decoder, and returns the logits that follow the last


def generate(
    file: FilePath,
    name: FilePath,
    text: str | None = None,
    *,
    audio: Any = None,
    image: Any = None,
    language: str | None = None,
    max_new_tokens: int = 100,
) -> str:
    """`name` is the checkpoint that the file was made from, of which only the tokenizer and the settings are read.

    Give `text` to an encoder-decoder, `audio` (up to 30 seconds of samples at 16 kHz) to Whisper, and `text` with a PIL
    `image` to a model that reads images. Whisper finds the `language`, such as "en", unless it is given.
    """
    import transformers

    runtime, settings = open_file(file), transformers.GenerationConfig.from_pretrained(name)
    if "text_decoder" not in runtime.entry_points:
        raise UsageError("this file only continues text; run it with LiteRT-LM or ExecuTorch's TextLLMRunner")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    reads_images, listens = "vision_encoder" in runtime.entry_points, hasattr(settings, "no_timestamps_token_id")
    if (audio is not None) != listens or (text is not None) == listens or (image is not None and not reads_images):
        raise UsageError("Whisper takes audio, a model with vision takes text and an image, and any other takes text")
    if reads_images:
        processor = transformers.AutoProcessor.from_pretrained(name, trust_remote_code=False)
        step, prompt = start_on_image(runtime, processor, text or "", image)
    elif listens:
        step, prompt = start_on_audio(runtime, settings, audio, language)
    else:
        step = cross_step(runtime, runtime.call("encoder", [tokenizer(text, return_tensors="np").input_ids])[0])
        prompt = [each for each in (settings.decoder_start_token_id, settings.forced_bos_token_id) if each is not None]
    return str(tokenizer.decode(greedy(step, prompt, settings, max_new_tokens), skip_special_tokens=True))


def greedy(step: Step, prompt: list[int], settings: Any, most: int) -> list[int]:
    stops = settings.eos_token_id if isinstance(settings.eos_token_id, Sequence) else [settings.eos_token_id]
    answer: list[int] = []
    while len(answer) < most:
        logits = step(answer[-1:] or prompt).copy()
        banned = [*(settings.suppress_tokens or []), *([] if answer else settings.begin_suppress_tokens or [])]
        logits[banned] = -float("inf")
        if int(logits.argmax()) in stops:
            break
        answer.append(int(logits.argmax()))
    return answer


def cross_step(runtime: Runtime, encoded: Any) -> Step:
    position = 0

    def step(tokens: list[int]) -> Any:
        nonlocal position
        for token in tokens:
            [logits] = runtime.call("text_decoder", [[[token]], encoded, [position]])
            position += 1
        return logits[0, -1]

    return step


def start_on_audio(runtime: Runtime, settings: Any, audio: Any, language: str | None) -> tuple[Step, list[int]]:
    import numpy as np

    samples, [(_, room)] = np.asarray(audio, np.float32), [end.shape for end in runtime.inputs("encoder")]
    if samples.ndim != 1 or len(samples) > room:
        raise UsageError(f"the audio is one channel of at most {room} samples, not an array of {samples.shape}")
    step = cross_step(runtime, runtime.call("encoder", [np.pad(samples, (0, room - len(samples)))[None]])[0])
    if not getattr(settings, "is_multilingual", False):
        return step, [settings.decoder_start_token_id, settings.no_timestamps_token_id]
    if language is not None and f"<|{language}|>" not in settings.lang_to_id:
        raise UsageError(f"the model knows no language {language!r}; give a code such as 'en'")
    logits = step([settings.decoder_start_token_id])
    spoken = settings.lang_to_id[f"<|{language}|>"] if language else max(settings.lang_to_id.values(), key=logits.item)
    return step, [spoken, settings.task_to_id["transcribe"], settings.no_timestamps_token_id]


def start_on_image(runtime: Runtime, processor: Any, text: str, image: Any) -> tuple[Step, list[int]]:
    content = [*([] if image is None else [{"type": "image"}]), {"type": "text", "text": text}]
    chat = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
    given = processor(text=chat, images=None if image is None else [image], return_tensors="np")
    if image is not None and not given["pixel_attention_mask"].all():
        raise UsageError("the processor has padded a tile, and the file takes only whole ones")
    tiles = given["pixel_values"][0] if image is not None else []
    rows = [row for tile in tiles for row in runtime.call("vision_encoder", [tile[None]])[0][0]]
    return image_step(runtime, processor.image_token_id, rows), given["input_ids"][0].tolist()


def image_step(runtime: Runtime, image_token: int, rows: list[Any]) -> Step:
    """The rows take the places of the image's tokens in the prompt."""
    position = 0

    def step(tokens: list[int]) -> Any:
        nonlocal position
        [embeddings] = runtime.call("token_embedding", [[tokens]])
        if rows and position == 0:
            embeddings[0, [token == image_token for token in tokens]] = rows
        [logits] = runtime.call("text_decoder", [embeddings, range(position, position + len(tokens))])
        position += len(tokens)
        return logits[0, -1]

    return step
