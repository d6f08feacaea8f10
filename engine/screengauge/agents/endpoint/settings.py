"""``kind = "openai"``: the hooks by which the engine builds an agent that asks an endpoint."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from screengauge.agents.base import LoadedAgent, Workspace
from screengauge.agents.endpoint.options import LONGEST_WAIT_S, EndpointOptions
from screengauge.agents.user_agent import UserAgentBuilder
from screengauge.options import Notify


class EndpointSettings(EndpointOptions, frozen=True):
    borrows_perception: ClassVar[bool] = True

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        settings = super().parse(fields)
        _ = settings.declared_convention
        return settings

    def builder(self, folder: Path, say: Notify, *, grounds: bool) -> "EndpointBuilder":
        return EndpointBuilder(self.with_prompts(), folder)

    def perceives_crops(self) -> bool:
        return self.refine_by == "marks"

    def most_calls_at_once(self) -> int:
        return self.concurrency


class EndpointBuilder(UserAgentBuilder[EndpointSettings]):
    @property
    def concurrency(self) -> int:
        return self.chosen.concurrency

    def longest_call_s(self, workspace: Workspace) -> float:
        attempt_s = self.concurrency * workspace.timeout_s + LONGEST_WAIT_S
        return 2 * (self.chosen.retries + 1) * attempt_s  # `refine` makes two requests.

    def build(self, workspace: Workspace) -> LoadedAgent:
        from screengauge.agents.endpoint.agent import EndpointAgent
        from screengauge.agents.endpoint.client import Client
        from screengauge.agents.endpoint.server import describe_server

        client = Client(self.chosen, workspace)
        declared = self.completed(describe_server(client, self.chosen, workspace.start_timeout_s - 10))
        agent = EndpointAgent(self.chosen, client, workspace.perceive)
        return LoadedAgent(
            declared, None, agent.direct, agent.marks, agent.refine, client.close, agent.prepare
        )
