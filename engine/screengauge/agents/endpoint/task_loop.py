"""The built-in loop by which a model behind an endpoint pursues a goal: one screen and one action a step."""

from collections import deque
from collections.abc import Sequence

from msgspec import structs

from screengauge.agents.conventions.catalogue import Convention
from screengauge.agents.endpoint.action_replies import read_decision
from screengauge.agents.endpoint.agent import EndpointAgent
from screengauge.agents.endpoint.client import Client
from screengauge.agents.endpoint.options import EndpointOptions
from screengauge.agents.endpoint.request import prompt_for
from screengauge.agents.endpoint.uploads import Sizing
from screengauge.agents.views import size_within
from screengauge.protocol import Mark, Usage
from screengauge.turns import Action, Decision, Turn

_PROMPT = """You operate a computer. The image is its screen now.
{description}
%(places)s
Answer only with JSON for the one next action:
{"action": "click", "target": "what it is, in words", %(place)s}
{"action": "type", "text": "what to type where the focus is"}
{"action": "key", "text": "Enter"}, or keys together, such as "Control+a"
{"action": "scroll", "dy": 400, %(place)s}, where dy is in pixels and is negative to go up
{"action": "drag", %(place)s, "to": %(end)s}
{"action": "wait"}
{"action": "done"}, once the goal is reached
"double_click", "right_click" and "move" are written like "click"."""
_MARKS = {
    "places": "Things on the screen are outlined and numbered:\n{marks}",
    "place": '"mark": number',
    "end": "number",
}
_EFFECTS = {"confirmed": "", "refuted": " (nothing changed)", "inconclusive": ""}
_LONGEST_ENTRY = 200


class TaskLoop:
    """An agent that asks for one action at a time. Its history is text, and holds only the last steps."""

    def __init__(self, settings: EndpointOptions, sizing: Sizing, client: Client) -> None:
        self._convention, self._sizing = settings.declared_convention, sizing
        self._settings = structs.replace(
            settings,
            direct_prompt=settings.act_prompt or _PROMPT % _points_of(self._convention),
            marks_prompt=settings.act_prompt or _PROMPT % _MARKS,
            abstain=False,
            constrain=False,
            click_tool=False,
        )
        self._model = EndpointAgent(self._settings, sizing, client, None)
        self.begin("", 0)

    def begin(self, goal: str, seed: int) -> None:
        self._goal, self._seed = goal, seed
        self._history: deque[str] = deque(maxlen=self._settings.history)
        self._last: str | None = None

    def act(self, turn: Turn) -> Decision:
        if self._last is not None:
            effect = _EFFECTS[turn.verifications[-1]] if turn.verifications else ""
            self._history.append(f"{turn.tick}. {self._last[:_LONGEST_ENTRY]}{effect}")
        frame, situation, usage = turn.frame, self._situation(), Usage()
        frame.trial = self._seed % 2**31
        marks = turn.observation.marks if self._settings.act_by == "marks" else ()
        shown = self._sizing.sent(size_within(frame.size, self._settings.image_budget))

        def model() -> str:
            nonlocal shown, usage
            if marks:
                choice = self._model.marks(frame, turn.observation, situation)
                usage = choice.usage
                return choice.reply
            answer = self._model.direct(frame, situation)
            shown, usage = answer.shown or shown, answer.usage
            return answer.reply

        reply = turn.ask(
            prompt_for(self._settings, situation, shown, marks), model, **self._settings.parameters
        )
        decision = read_decision(reply, self._convention, shown, frame.size, marks)
        done = (_in_words(action, marks, reply) for action in decision.actions)
        self._last = "; ".join(done) or "no action, since the reply was not understood"
        return structs.replace(decision, usage=usage)

    def _situation(self) -> str:
        steps = ["Your last steps:", *self._history] if self._history else []
        return "\n".join([f"Goal: {self._goal}", *steps])


def _points_of(convention: Convention) -> dict[str, str]:
    pair = "[y, x]" if convention.y_first else "[x, y]"
    space = (
        f"each from 0 to {convention.span}" if convention.span else "in pixels of this {width}x{height} image"
    )
    return {
        "places": f"A point is {pair}, {space}, from the top left.",
        "place": f'"point": {pair}',
        "end": pair,
    }


def _in_words(action: Action, marks: Sequence[Mark], reply: str) -> str:
    """Describe an action by what it was aimed at. A mark's number means nothing on a later screen."""
    target = action.target or next((mark.text for mark in marks if mark.number == action.mark), "")
    if action.point and not target and not marks:  # Only the reply has the point as the model counts it.
        return " ".join(reply.split())[-_LONGEST_ENTRY:]
    distance = f"{action.details['dy']:g}" if action.details.get("dy") else ""
    return " ".join(filter(None, (action.kind, action.text and repr(action.text), distance, target)))
