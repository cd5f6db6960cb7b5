"""Download the files that a model needs from the Hugging Face hub, and no others."""

import re
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import errors, hf_hub_download, model_info

from unlost.errors import InputError
from unlost.models.local.checkpoint import INDEX, shard_names, unsupported
from unlost.models.local.convert import check

_NetworkError = errors.HTTPError  # type: ignore[attr-defined]  # from whichever HTTP client the hub uses
_PREFERRED = ("Q4_K_M", "Q4_0", "Q5_K_M", "Q6_K", "Q8_0", "F16", "BF16")
_TOKENIZER = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja", "chat_template.json")
_PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")


def download(repo: str, quant: str | None) -> Path:
    """A .gguf file, or a folder of safetensors that can be converted."""
    try:
        return _download(repo, quant)
    except errors.GatedRepoError:
        raise InputError(f"{repo} is gated; accept its terms on Hugging Face and set HF_TOKEN") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise InputError(
            f"{repo} is neither a file nor a public model on Hugging Face; check the name, or set HF_TOKEN"
        ) from None
    except (_NetworkError, errors.EntryNotFoundError, errors.OfflineModeIsEnabled) as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(f"cannot download {repo} ({cause}); check the name and the network") from None


def _download(repo: str, quant: str | None) -> Path:
    info = model_info(repo, timeout=30)
    names = [file.rfilename for file in info.siblings or ()]

    def fetch(*wanted: str) -> list[Path]:
        return [Path(hf_hub_download(repo, name, revision=info.sha)) for name in wanted if name in names]

    if parts := pick_gguf(names, quant):
        return fetch(*parts)[0]
    if "config.json" not in names or not {INDEX, "model.safetensors"} & set(names):
        raise unsupported(f"{repo}, which has no safetensors")
    folder = fetch("config.json")[0].parent
    check(folder, quant)  # before gigabytes are downloaded
    fetch(INDEX, *_TOKENIZER)
    fetch(*shard_names(folder))
    return folder


def pick_gguf(names: Sequence[str], quant: str | None) -> list[str]:
    """The parts of one GGUF model among a repository's files, first part first; none if it has no GGUF."""
    models: dict[str, list[str]] = {}
    for name in sorted(names):
        if name.endswith(".gguf") and "mmproj" not in name.lower():  # an image encoder, not a model
            models.setdefault(_PART.sub("", name), []).append(name)
    if not models or (len(models) == 1 and not quant):
        return next(iter(models.values()), [])
    for wanted in [quant] if quant else _PREFERRED:
        ending = re.compile(rf"(^|[-._/]){re.escape(wanted)}(\.gguf)?$", re.IGNORECASE)
        if found := [name for name in models if ending.search(name)]:
            return models[min(found, key=len)]
    raise InputError(
        f"the repository has no {quant or 'usual'} quantisation; "
        f"end the name with :QUANT for one of {', '.join(models)}"
    )
