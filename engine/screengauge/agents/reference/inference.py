"""ONNX sessions on exactly the provider and precision that were asked for."""

import os
from collections.abc import Callable
from types import ModuleType
from typing import Any

import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from screengauge.agents.reference.weights import WeightFile
from screengauge.errors import AgentError

_INTEGER_OPERATORS = {"DequantizeLinear", "MatMulInteger", "ConvInteger", "QLinearConv", "QLinearMatMul"}
_CPU = "CPUExecutionProvider"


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
        wanted = (provider.lower(), f"{provider.lower()}executionprovider")
        self.provider: str = next((name for name in installed if name.lower() in wanted), "")
        if not self.provider:
            raise AgentError(
                f"provider {provider!r} is not available: this onnxruntime has {', '.join(installed)}; "
                "install a build that has it, or change provider in the agent file"
            )


class Model:
    """``rewrite`` may change the graph, and says if it did. A ``precision`` of ``None`` takes the file's."""

    def __init__(
        self,
        role: str,
        file: WeightFile,
        runtime: Runtime,
        precision: str | None = None,
        rewrite: Callable[[onnx.GraphProto], bool] = lambda graph: False,
    ) -> None:
        try:
            model = onnx.load(file.path)
        except DecodeError as error:
            raise AgentError(f"{file.path} is not an ONNX model; replace the file") from error
        self.declared = file.declare(role, _precision(model.graph))
        if precision is not None and precision.lower() != self.declared.precision:
            raise AgentError(
                f"precision {precision!r} is not available: the {role} {file.source} is "
                f"{self.declared.precision}; change precision, or set text_weights to files of that precision"
            )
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
        self._inputs = [node.name for node in self._session.get_inputs()]

    def run(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        outputs: list[NDArray[Any]] = self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))
        return outputs


def _precision(graph: onnx.GraphProto) -> str:
    if any(node.op_type in _INTEGER_OPERATORS for node in graph.node):
        return "int8"
    if any(tensor.data_type == onnx.TensorProto.FLOAT16 for tensor in graph.initializer):
        return "fp16"
    return "fp32"
