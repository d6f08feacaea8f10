"""Which execution providers really run a model. A session names the one asked for even if it took no node."""

from collections.abc import Iterable
from typing import Any

from screengauge.errors import AgentError

CPU = "CPUExecutionProvider"
RECORD_ASSIGNMENT = "session.record_ep_graph_assignment_info"

_PRODUCTS = ("Conv", "MatMul", "Gemm", "Attention", "Einsum", "LSTM", "GRU")
"""In the names of the operators that are nearly all of a model's time, quantised and fused ones too."""


def assigned_operators(session: Any) -> list[tuple[str, str]]:
    """List each node's provider and operator. The session's options must have set ``RECORD_ASSIGNMENT``."""
    if not hasattr(session, "get_provider_graph_assignment_info"):
        raise AgentError(
            "this onnxruntime cannot say which provider runs a model; install version 1.24 or later "
            'of the same build, or set provider = "cpu"'
        )
    parts = session.get_provider_graph_assignment_info()
    return [(part.ep_name, node.op_type) for part in parts for node in part.get_nodes()]


def working_providers(assigned: list[tuple[str, str]]) -> set[str]:
    """Find the providers of the convolutions and matrix products, or of any node where there are none.

    The rest shows nothing, since onnxruntime keeps arithmetic on shapes on the CPU under any provider.
    """
    working = {provider for provider, operator in assigned if any(name in operator for name in _PRODUCTS)}
    return working or {provider for provider, _ in assigned}


def provider_names(providers: Iterable[str]) -> str:
    """Join providers as a header names them, with the CPU last."""
    return "+".join(sorted(set(providers), key=lambda name: (name == CPU, name)))
