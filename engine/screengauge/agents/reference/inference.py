"""ONNX sessions on exactly the provider and precision that were asked for."""

import hashlib
import os
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from msgspec import structs
from numpy.typing import NDArray

from screengauge.agents.reference.weights import WeightFile
from screengauge.errors import AgentError
from screengauge.geometry import Size

_INTEGER_OPERATORS = {"DequantizeLinear", "MatMulInteger", "ConvInteger", "QLinearConv", "QLinearMatMul"}
_PROVIDER_ALIASES = {"directml": "dml"}


def import_onnxruntime() -> ModuleType:
    """The only way in: onnxruntime sends telemetry unless this is set before its import."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    module: ModuleType = onnxruntime
    return module


class Runtime:
    def __init__(self, provider: str, threads: int) -> None:
        self.library = import_onnxruntime()
        self.threads = threads
        # Azure's is listed in every build, but only calls remote endpoints: models would run on the CPU.
        installed = [name for name in self.library.get_available_providers() if not name.startswith("Azure")]
        short = provider.lower().removesuffix("executionprovider")
        wanted = f"{_PROVIDER_ALIASES.get(short, short)}executionprovider"
        self.provider: str = next((name for name in installed if name.lower() == wanted), "")
        if not self.provider:
            raise AgentError(
                f"provider {provider!r} is not available: this onnxruntime has {', '.join(installed)}; "
                "install a build that has it, or change provider in the agent file"
            )


class Model:
    """``rewrite`` may change the graph, and says if it did."""

    def __init__(
        self,
        role: str,
        file: WeightFile,
        runtime: Runtime,
        rewrite: Callable[[onnx.GraphProto], bool] = lambda graph: False,
    ) -> None:
        try:
            model = onnx.load(file.path, format="protobuf", load_external_data=False)
            if external := any(tensor.external_data for tensor in model.graph.initializer):
                onnx.load_external_data_for_model(model, str(file.path.parent))
        except (DecodeError, onnx.checker.ValidationError) as error:
            raise AgentError(f"{file.path} is not an ONNX model ({error}); replace the file") from error
        self.declared = file.declare(role, _precision(model.graph))
        if external:  # The file's own digest would miss a change of weights.
            digest = hashlib.sha256(model.SerializeToString()).hexdigest()
            self.declared = structs.replace(self.declared, sha256=digest)
        self.file = file
        self.metadata: dict[str, str] = {entry.key: entry.value for entry in model.metadata_props}
        self.rewritten = rewrite(model.graph)
        options = runtime.library.SessionOptions()
        options.intra_op_num_threads = runtime.threads
        options.log_severity_level = 3
        # A memory plan is kept for each input shape, and shapes here rarely repeat.
        options.enable_mem_pattern = False
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = runtime.library.InferenceSession(
                model.SerializeToString(), options, providers=[runtime.provider], enable_fallback=False
            )
        except Exception as error:  # onnxruntime's exceptions share no base.
            raise AgentError(f"{file.path} cannot be loaded on {runtime.provider}: {error}") from error
        if self._session.get_providers()[0] != runtime.provider:
            raise AgentError(
                f"provider {runtime.provider} is installed but did not start; see onnxruntime's message above"
            )
        self._inputs = self._session.get_inputs()
        self._names = [node.name for node in self._inputs]
        self._half = bool(self._inputs) and self._inputs[0].type == "tensor(float16)"

    def input_size(self, free: Size) -> Size:
        """Of an image model. A side that the model leaves free is taken from ``free``."""
        shape = self._inputs[0].shape[:1:-1] if self._inputs and len(self._inputs[0].shape) == 4 else free
        return Size(
            *(
                side if isinstance(side, int) and side > 0 else other
                for side, other in zip(shape, free, strict=True)
            )
        )

    def probe(self, size: Size) -> NDArray[Any]:
        """The first output for a plain image, so that a model of the wrong sort stops the run."""
        try:
            return self.run(np.zeros((1, 3, size.height, size.width), np.float32))[0]
        except Exception as error:
            raise AgentError(
                f"the {self.declared.role} {self.file.path} takes no [1, 3, height, width] image: {error}"
            ) from error

    def run(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        arrays = [array.astype(np.float16) for array in inputs] if self._half else inputs
        outputs: list[NDArray[Any]] = self._session.run(None, dict(zip(self._names, arrays, strict=True)))
        return outputs


def _precision(graph: onnx.GraphProto) -> str:
    if any(node.op_type in _INTEGER_OPERATORS for node in graph.node):
        return "int8"
    constants = (item.t for node in graph.node if node.op_type == "Constant" for item in node.attribute)
    if any(tensor.data_type == onnx.TensorProto.FLOAT16 for tensor in (*graph.initializer, *constants)):
        return "fp16"
    return "fp32"
