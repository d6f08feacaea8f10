"""ONNX sessions on exactly the provider and precision that were asked for."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from msgspec import structs
from numpy.typing import NDArray

from screengauge.agents.onnx_runtime import import_onnxruntime, installed_providers
from screengauge.errors import AgentError
from screengauge.geometry import Size
from screengauge_reference.int8 import convert_products_to_int8
from screengauge_reference.options import ReferenceOptions
from screengauge_reference.providers import (
    CPU,
    RECORD_ASSIGNMENT,
    assigned_operators,
    working_providers,
)
from screengauge_reference.weights import WeightFile

_INTEGER_OPERATORS = {
    *("DequantizeLinear", "MatMulInteger", "ConvInteger", "QLinearConv", "QLinearMatMul"),
    "DynamicQuantizeMatMul",
}


class Runtime:
    def __init__(self, settings: ReferenceOptions, scratch: Path | None = None) -> None:
        self.library = import_onnxruntime()
        self._settings, self._scratch = settings, scratch
        installed = installed_providers()
        wanted = f"{settings.device}executionprovider"
        self.provider: str = next((name for name in installed if name.lower() == wanted), "")
        if not self.provider:
            raise AgentError(
                f"provider {settings.provider!r} is not available: this onnxruntime has "
                f"{', '.join(installed)}; install a build that has it, such as onnxruntime-gpu for CUDA, "
                "or change provider in the agent file"
            )
        if settings.device == "cuda":
            self.library.preload_dlls()  # CUDA and cuDNN from NVIDIA's wheels are on no library path.

    def session(self, model: onnx.ModelProto, folded_to: Path | None = None) -> Any:
        options = self.library.SessionOptions()
        options.intra_op_num_threads = self._settings.threads
        options.log_severity_level = 3
        # A memory plan is kept for each input shape, and shapes here rarely repeat.
        options.enable_mem_pattern = False
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if self.provider != CPU:
            options.add_session_config_entry(RECORD_ASSIGNMENT, "1")
        if folded_to:
            # The level above this one lays tensors out for the processor, which hides the convolutions.
            options.graph_optimization_level = self.library.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
            options.optimized_model_filepath = str(folded_to)
        providers = [(self.provider, provider_options(self._settings))]
        session = self.library.InferenceSession(
            model.SerializeToString(), options, providers=providers, enable_fallback=False
        )
        # Version 1.22 ignores that argument, and would move a failed call to the CPU.
        session.disable_fallback()
        return session

    def to_int8(self, model: onnx.ModelProto) -> onnx.ModelProto:
        with TemporaryDirectory(prefix="screengauge-", dir=self._scratch) as scratch:
            if shutil.disk_usage(scratch).free < (needed := model.ByteSize() + 2**20):
                raise AgentError(
                    f"cannot write {needed / 1e6:.0f} MB to {Path(scratch).parent} to prepare a model: "
                    "No space left on device; mend that and repeat the command"
                )
            self.session(model, folded := Path(scratch, "folded.onnx"))
            model = onnx.load(folded)
        convert_products_to_int8(model.graph)
        return model


def provider_options(settings: ReferenceOptions) -> dict[str, object]:
    if settings.device != "cuda":
        return {}
    return {
        "gpu_mem_limit": settings.gpu_bytes_a_model,
        "arena_extend_strategy": "kSameAsRequested",
        # The default tries every algorithm for each new shape, and takes as much memory as it likes.
        "cudnn_conv_algo_search": "HEURISTIC",
        "cudnn_conv_use_max_workspace": 0,
        "use_tf32": 0,  # The header says fp32.
    }


class Model:
    """One loaded ONNX model.

    ``rewrite`` may change the graph, and says if it did. With ``int8``, a float model is converted,
    unless it is the user's own file.
    """

    def __init__(
        self,
        role: str,
        file: WeightFile,
        runtime: Runtime,
        rewrite: Callable[[onnx.GraphProto], bool] = lambda graph: False,
        int8: bool = False,
    ) -> None:
        try:
            model = onnx.load(file.path, format="protobuf", load_external_data=False)
            if external := any(tensor.external_data for tensor in model.graph.initializer):
                onnx.load_external_data_for_model(model, str(file.path.parent))
        except (DecodeError, onnx.checker.ValidationError) as error:
            raise AgentError(f"{file.path} is not an ONNX model ({error}); replace the file") from error
        self.declared = file.declare(role)
        if external:  # The file's own digest would miss a change of weights.
            digest = hashlib.sha256(model.SerializeToString()).hexdigest()
            self.declared = structs.replace(self.declared, sha256=digest)
        self.file = file
        self.metadata: dict[str, str] = {entry.key: entry.value for entry in model.metadata_props}
        self.rewritten = rewrite(model.graph)
        try:
            if int8 and not file.own and _precision(model.graph) == "fp32":
                model = runtime.to_int8(model)
            self._session = runtime.session(model)
        except AgentError:
            raise
        except Exception as error:  # onnxruntime's exceptions share no base.
            raise AgentError(f"{file.path} cannot be loaded on {runtime.provider}: {error}") from error
        if self._session.get_providers()[0] != runtime.provider:
            raise AgentError(
                f"provider {runtime.provider} is installed but did not start; see onnxruntime's message above"
            )
        self.providers = (
            {CPU} if runtime.provider == CPU else working_providers(assigned_operators(self._session))
        )
        """Those that do its work, which need not include the one that was asked for."""
        self.declared = structs.replace(self.declared, precision=_precision(model.graph))
        self._inputs = self._session.get_inputs()
        self._names = [node.name for node in self._inputs]
        self._half = bool(self._inputs) and self._inputs[0].type == "tensor(float16)"

    def input_size(self, free: Size) -> Size:
        """Give an image model's input size. A side that the model leaves free is taken from ``free``."""
        shape = self._inputs[0].shape[:1:-1] if self._inputs and len(self._inputs[0].shape) == 4 else free
        return Size(
            *(
                side if isinstance(side, int) and side > 0 else other
                for side, other in zip(shape, free, strict=True)
            )
        )

    def probe(self, size: Size) -> list[NDArray[Any]]:
        """Run it on a blank image, so that a model of the wrong sort stops the run."""
        try:
            return self.run(np.zeros((1, 3, size.height, size.width), np.float32))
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
