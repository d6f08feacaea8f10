"""onnxruntime, imported with its telemetry off."""

import os
from types import ModuleType


def import_onnxruntime() -> ModuleType:
    """Import onnxruntime. Always use this: it sends telemetry unless told otherwise before its import."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    module: ModuleType = onnxruntime
    return module


def installed_providers() -> list[str]:
    """List the execution providers, but for Azure's: it only calls remote endpoints, and runs no model."""
    return [name for name in import_onnxruntime().get_available_providers() if not name.startswith("Azure")]
