"""Model files from Hugging Face's hub, with its telemetry off."""

import os
from pathlib import Path

from screengauge.errors import AgentError, describe
from screengauge.options import Notify


def cached_download(repo: str, name: str, revision: str | None) -> str | None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # Read on import.
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repo, name, revision=revision)
    return path if isinstance(path, str) else None


def hub_file(repo: str, name: str, revision: str | None, say: Notify, remedy: str) -> Path:
    """Give a file's path, downloading it the first time. ``remedy`` ends the error if that fails."""
    if (path := cached_download(repo, name, revision)) is None:
        from huggingface_hub import hf_hub_download

        say(f"Downloading {repo}/{name}")
        try:
            path = hf_hub_download(repo, name, revision=revision)
        except Exception as error:  # The hub's client raises its own, httpx's and the system's.
            cause = describe(error.__cause__ or error)
            raise AgentError(
                f"cannot download {name} from huggingface.co/{repo} ({cause}); {remedy}"
            ) from error
    return Path(path)
