"""Scores passages by meaning, with a small sentence-embedding model in ONNX form."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from browserfetch.errors import ModelFailed
from browserfetch.support.extras import require

LONGEST_INPUT = 128  # Tokens; enough for a passage.
THREADS = 4

# The 8-bit weights are a quarter of the download, and faster.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")


def _file(name: str, candidates: Sequence[str]) -> str:
    folder = Path(name).expanduser()
    if folder.is_dir():
        found = [str(folder / each) for each in candidates if (folder / each).is_file()]
        if not found:
            raise ModelFailed(f"The embedding model's folder {name} has no {candidates[-1]}.")
        return found[0]

    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    # The cache comes first, so that a downloaded model needs no network.
    for each in candidates:
        if isinstance(cached := try_to_load_from_cache(name, each), str):
            return cached
    for each in candidates:
        try:
            return hf_hub_download(name, each)
        except RemoteEntryNotFoundError:
            continue
    raise ModelFailed(f"{name} has no {candidates[-1]}. Set embedding_model to an ONNX model.")


class _Encoder:
    def __init__(self, name: str) -> None:
        import onnxruntime  # type: ignore[import-untyped, unused-ignore]
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(_file(name, ["tokenizer.json"]))
        tokenizer.padding, tokenizer.truncation = None, Truncation(LONGEST_INPUT)
        self.tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = min(THREADS, os.cpu_count() or 1)
        # Idle threads would spin on the cores that the browser needs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.session = onnxruntime.InferenceSession(
            _file(name, _WEIGHTS), options, providers=["CPUExecutionProvider"]
        )
        self.inputs = [each.name for each in self.session.get_inputs()]

    def encode(self, text: str) -> Any:
        import numpy

        tokens = self.tokenizer.encode(text)
        columns = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        feed = {name: numpy.array([columns[name]], dtype=numpy.int64) for name in self.inputs}
        vector = numpy.atleast_2d(self.session.run(None, feed)[0][0]).mean(axis=0)
        return vector / numpy.linalg.norm(vector)


class Embedder:
    """Call it with a question and passages for their cosine similarities. Thread-safe."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._encoder: _Encoder | None = None
        self._loading = threading.Lock()

    def __call__(
        self, question: str, passages: Sequence[str], known: dict[str, Any] | None = None
    ) -> list[float]:
        """`known` holds the vectors of passages, and gains the new ones. The caller bounds it."""
        known = {} if known is None else known
        require("semantic", "The semantic ranker", "onnxruntime", "tokenizers", "huggingface_hub")
        try:
            asked = self._vector(question)
            for passage in passages:
                if passage not in known:
                    known[passage] = self._vector(passage)
            return [float(known[passage] @ asked) for passage in passages]
        except ModelFailed:
            raise
        except Exception as error:  # The hub, the tokenizer and ONNX share no base class.
            raise ModelFailed(
                f"The embedding model {self._name} could not be used ({type(error).__name__}). "
                "Set embedding_model to a Hugging Face name that can be downloaded, or to a "
                "folder with model.onnx and tokenizer.json."
            ) from error

    def _vector(self, text: str) -> Any:
        with self._loading:
            encoder = self._encoder = self._encoder or _Encoder(self._name)
        return encoder.encode(text.encode(errors="replace").decode())
