"""A finished run of the safety suite."""

from collections.abc import Iterator

from screengauge.results import Checks


class SafetyResult(Checks):
    row_noun = "case"
    purpose = "An input layer was checked for safety: above all, that it leaves no key or button held."

    def check_name(self, path: str, target: str) -> str:
        return path

    def subject_lines(self) -> Iterator[str]:
        agent = self.header.agent
        if "file" in agent:
            yield f"Trace: {agent['file']}"
        else:
            yield f"Executor: {' '.join(agent.get('command', ())) or 'the reference one'}"
        if "hold" in agent:
            yield f"Held: {agent['hold']}"
