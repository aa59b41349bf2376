"""Converting PyTorch weights to ONNX, once, so that answering needs no PyTorch."""

import io
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from apirec.errors import ApirecError, import_extra
from apirec.files import cache_folder, write_atomically
from apirec.progress import log
from apirec.text.encoder.source import EncoderRecord


def as_onnx(folder: Path, record: EncoderRecord) -> bytes:
    """The transformer in a folder as an ONNX model, from the cache if it is there."""
    cache, prefix = cache_folder() / "encoders", record.sha256[:16]
    for file in cache.glob(f"{prefix}-*.onnx"):
        with suppress(OSError):
            content = file.read_bytes()
            if file.stem == f"{prefix}-{xxhash.xxh3_64_hexdigest(content)}":
                return content
            file.unlink()
    purpose = f"{record.name} has no ONNX file, and converting it"
    torch, transformers, _ = (
        import_extra(module, purpose, "encoders") for module in ("torch", "transformers", "onnx")
    )
    log.info("Converting %s to ONNX (first use only).", record.name)
    try:
        content = _export(torch, transformers, folder)
    except Exception as error:  # each architecture fails in its own way
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise ApirecError(f"Cannot convert {record.name} to ONNX: {reason}.") from error
    try:
        cache.mkdir(parents=True, exist_ok=True)
        write_atomically(cache / f"{prefix}-{xxhash.xxh3_64_hexdigest(content)}.onnx", content)
    except OSError as error:
        log.warning("Could not cache the encoder (%s). Set APIREC_CACHE to another folder.", error)
    return content


def _export(torch: Any, transformers: Any, folder: Path) -> bytes:
    import onnxruntime

    model, report = transformers.AutoModel.from_pretrained(
        folder,
        trust_remote_code=False,
        use_safetensors=True,
        dtype=torch.float32,
        attn_implementation="eager",
        output_loading_info=True,
    )
    # A missing weight would be random. The pooler is never used.
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise ValueError(f"it lacks the weights {missing[0]}")

    class TokenVectors(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, input_ids: Any) -> Any:
            return self.model(input_ids=input_ids).last_hidden_state

    network, buffer = TokenVectors().eval(), io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            network,
            (torch.arange(5, 13)[None],),
            buffer,
            input_names=["input_ids"],
            dynamic_axes={"input_ids": {1: "tokens"}},
            dynamo=False,
        )
        # A trace may hold only for the length that it was made with, so try another.
        ids = torch.arange(5, 45)[None]
        expected = network(ids).numpy()
    content = buffer.getvalue()
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    if not np.allclose(session.run(None, {"input_ids": ids.numpy()})[0], expected, atol=1e-3):
        raise ValueError("the converted model gives other vectors")
    return content
