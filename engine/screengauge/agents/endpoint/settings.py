"""``kind = "openai"``: the hooks by which the engine builds an agent that asks an endpoint."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar, Self

from screengauge.agents.base import LoadedAgent, Workspace
from screengauge.agents.endpoint.options import DEFAULT_HISTORY, LONGEST_WAIT_S, EndpointOptions
from screengauge.agents.user_agent import UserAgentBuilder
from screengauge.options import Notify

_MOST_PROBES = 16
"""That can take long. One that is refused ends at once."""


class EndpointSettings(EndpointOptions, frozen=True):
    borrows_perception: ClassVar[bool] = True

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        settings = super().parse({"send_webp": False, **fields} if "image_format" in fields else fields)
        _ = settings.declared_convention
        return settings

    def builder(self, folder: Path, say: Notify, *, grounds: bool) -> "EndpointBuilder":
        return EndpointBuilder(self, folder)

    def perceives_crops(self) -> bool:
        return self.refine_by == "marks"

    def acts_by_marks(self) -> bool:
        return self.act_by == "marks"

    def most_calls_at_once(self) -> int:
        return self.concurrency

    def worker_modules(self) -> tuple[str, ...]:
        own = (f"{__package__}.{name}" for name in ("settings", "agent", "settling", "task_loop"))
        return *own, "httpcore2"


class EndpointBuilder(UserAgentBuilder[EndpointSettings]):
    """Once it has built an agent, ``chosen`` is what the server took, and so that is what is recorded."""

    def __init__(self, stated: EndpointSettings, folder: Path) -> None:
        super().__init__(stated.with_prompts(has_absent_targets=False), folder)
        self._stated = stated
        self._refused: tuple[str, ...] = ()

    @property
    def concurrency(self) -> int:
        return self.chosen.concurrency

    def longest_call_s(self, workspace: Workspace) -> float:
        attempt_s = self.concurrency * workspace.timeout_s + LONGEST_WAIT_S
        # `refine` makes two requests, and one may be made again with room to think.
        return 3 * (self.chosen.retries + 1) * attempt_s

    def longest_start_s(self, workspace: Workspace) -> float:
        return super().longest_start_s(workspace) + _MOST_PROBES * (workspace.timeout_s + LONGEST_WAIT_S)

    def settings(self) -> dict[str, object]:
        """Give the settings, in which a parameter that is not sent is null."""
        sent = self.chosen.parameters
        fields = super().settings()
        fields |= {name: sent.get(name) for name in ("temperature", "top_p", "seed", "max_tokens")}
        if "max_completion_tokens" in sent:
            fields["max_completion_tokens"] = sent["max_completion_tokens"]
        if self._refused:
            fields["refused"] = list(self._refused)
        for name in ("limit_parameter", "image_detail", "max_image_bytes", "click_tool"):
            if name == "limit_parameter" or not fields[name]:
                del fields[name]
        for name, default in {"act_by": "point", "act_prompt": None, "history": DEFAULT_HISTORY}.items():
            if fields[name] == default:  # So that a grounding run's header says nothing of them.
                del fields[name]
        return fields

    def build(self, workspace: Workspace) -> LoadedAgent:
        from screengauge.agents.endpoint.agent import EndpointAgent
        from screengauge.agents.endpoint.client import Client
        from screengauge.agents.endpoint.settling import settle
        from screengauge.agents.endpoint.task_loop import TaskLoop

        asked = self._stated.with_prompts(workspace.has_absent_targets)
        with ExitStack() as unless_built:
            client = Client(asked, workspace)
            unless_built.callback(client.close)
            settlement = settle(client, asked, workspace)
            unless_built.pop_all()
        self.chosen, self._refused = settlement.applied_to(asked), settlement.refused
        agent = EndpointAgent(self.chosen, settlement.sizing, client, workspace.perceive)
        loop = TaskLoop(self.chosen, settlement.sizing, client)
        return LoadedAgent(
            self.completed(settlement.declared),
            direct=agent.direct,
            marks=agent.marks,
            refine=agent.refine,
            begin=loop.begin,
            act=loop.act,
            close=client.close,
            prepare=agent.prepare,
            images=settlement.images(self.chosen, workspace.frame_sizes),
            probes=settlement.probes,
        )
