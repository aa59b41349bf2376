"""How an encoder turns token vectors into one vector, read from its sentence-transformers files."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from apirec.errors import ApirecError, describe_invalid

type Role = Literal["query", "document"]
type Pooling = Literal["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]

MODULES_FILE = "modules.json"
CONFIG_FILES = (
    MODULES_FILE,
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "tokenizer_config.json",
    "config.json",
)
MODULE_FILE = r"^\w[\w.-]*/(config\.json|model\.safetensors)$"

# Older files have a switch for each mode. Several are joined in this order.
_POOLING_SWITCHES = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
# Settings that change the vectors and are not implemented, each with the value that has no effect.
_TRANSFORMER_DEFAULTS = {
    "transformer_task": "feature-extraction",
    "module_output_name": "token_embeddings",
    **dict.fromkeys(["processing_kwargs", "query_length", "document_length", "query_expansion"]),
}
_DENSE_DEFAULTS = {
    "use_residual": False,
    "module_input_name": "sentence_embedding",
    "module_output_name": "sentence_embedding",
}


class Dense(BaseModel):
    """A linear layer after the pooling."""

    model_config = ConfigDict(frozen=True)

    file: str = Field(pattern=MODULE_FILE)
    activation: Literal["Identity", "Tanh", "ReLU"]


class EncoderConfig(BaseModel):
    """The defaults are for an encoder that has no sentence-transformers files."""

    model_config = ConfigDict(frozen=True)

    pooling: tuple[Pooling, ...] = Field(default=("mean",), min_length=1)
    include_prompt: bool = True
    """Whether a prompt's tokens are pooled too."""
    max_tokens: int = Field(default=128, ge=3, le=2**20)
    lower_case: bool = False
    prompts: dict[Role | Literal["default"], str] = {}
    layers: tuple[Dense | Literal["normalize"], ...] = ()
    """What follows the pooling. The final vector is always normalised."""
    dimensions: int | None = Field(default=None, ge=1)
    """How many of the leading dimensions are kept."""

    def prompt(self, role: Role | None) -> str:
        """What is put before a text in this role."""
        return self.prompts.get(role or "default", self.prompts.get("default", ""))

    @property
    def dense_files(self) -> list[str]:
        return [layer.file for layer in self.layers if isinstance(layer, Dense)]


def read_config(folder: Path) -> EncoderConfig:
    """The configuration in an encoder's folder, or an `ApirecError` if it cannot be honoured."""
    if not (folder / MODULES_FILE).exists():
        return EncoderConfig()
    try:
        return EncoderConfig(**_modules(folder), **_transformer(folder), **_model(folder))
    except ValidationError as error:
        raise _unsupported(describe_invalid(error)) from error
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ApirecError(f"Its configuration cannot be read: {error!r}.") from error


def _modules(folder: Path) -> dict[str, Any]:
    modules = json.loads((folder / MODULES_FILE).read_bytes())
    kinds = [
        kind.rpartition(".")[2] if kind.startswith("sentence_transformers.") else kind
        for kind in (module["type"] for module in modules)
    ]
    if kinds[:2] != ["Transformer", "Pooling"] or set(kinds[2:]) - {"Dense", "Normalize"}:
        raise _unsupported(f"the modules {', '.join(kinds)}")
    paths = [module["path"] for module in modules]
    pooling = json.loads((folder / paths[1] / "config.json").read_bytes())
    switched_on = [mode for switch, mode in _POOLING_SWITCHES.items() if pooling.get(switch)]
    modes = pooling.get("pooling_mode") or switched_on or "mean"
    layers = [
        _dense(folder, path) if kind == "Dense" else "normalize"
        for kind, path in zip(kinds[2:], paths[2:], strict=True)
    ]
    return {
        "pooling": [modes] if isinstance(modes, str) else modes,
        "include_prompt": pooling.get("include_prompt", True),
        "layers": layers,
    }


def _dense(folder: Path, path: str) -> Dense:
    settings = json.loads((folder / path / "config.json").read_bytes())
    _require_defaults(settings, _DENSE_DEFAULTS)
    activation = settings.get("activation_function", "Tanh").rpartition(".")[2]
    return Dense(file=f"{path}/model.safetensors", activation=activation)


def _transformer(folder: Path) -> dict[str, Any]:
    settings = _optional(folder / "sentence_bert_config.json")
    _require_defaults(settings, _TRANSFORMER_DEFAULTS)
    limits = (
        _optional(folder / "tokenizer_config.json").get("model_max_length"),
        _optional(folder / "config.json").get("max_position_embeddings"),
    )
    longest = min((limit for limit in limits if limit and limit > 0), default=128)
    return {
        "max_tokens": settings.get("max_seq_length") or longest,
        "lower_case": settings.get("do_lower_case", False),
    }


def _model(folder: Path) -> dict[str, Any]:
    settings = _optional(folder / "config_sentence_transformers.json")
    _require_defaults(settings, {"model_type": "SentenceTransformer"})
    named = settings.get("prompts") or {}
    default = settings.get("default_prompt_name")
    prompts = {
        "query": named.get("query"),
        "document": named.get("document") or named.get("passage") or named.get("corpus"),
        "default": named[default] if default else None,
    }
    if prompts["default"]:  # a role's empty prompt then differs from none at all
        prompts |= {
            role: "" for role in ("query", "document") if not prompts[role] and role in named
        }
    return {
        "prompts": {role: prompt for role, prompt in prompts.items() if prompt is not None},
        "dimensions": settings.get("truncate_dim"),
    }


def _optional(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.exists() else {}


def _require_defaults(settings: dict[str, Any], defaults: dict[str, Any]) -> None:
    for name, default in defaults.items():
        if settings.get(name) and settings[name] != default:
            raise _unsupported(f"{name}={settings[name]!r}")


def _unsupported(what: str) -> ApirecError:
    return ApirecError(f"Its configuration asks for what apirec cannot do: {what}.")
