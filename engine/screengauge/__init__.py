"""A benchmark engine for agents that act on a screen.

These names are the public API. Each is imported on first use, which keeps the command quick to start.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from screengauge.agents.annotation import annotate as annotate
    from screengauge.api.blame import blame as blame
    from screengauge.api.doctor import doctor as doctor
    from screengauge.api.recording import record as record
    from screengauge.api.replay import rerecord as rerecord
    from screengauge.api.replay import run_replay as run_replay
    from screengauge.api.results import Result as Result
    from screengauge.api.results import open_result as open_result
    from screengauge.api.safety import run_safety as run_safety
    from screengauge.api.suites import merge as merge
    from screengauge.api.suites import run_grounding as run_grounding
    from screengauge.api.suites import run_perception as run_perception
    from screengauge.api.suites import score as score
    from screengauge.api.transforms import run_transforms as run_transforms
    from screengauge.displays import Geometry as Geometry
    from screengauge.errors import ScreengaugeError as ScreengaugeError
    from screengauge.gating.checks import Checks as Checks
    from screengauge.gating.checks import open_checks as open_checks
    from screengauge.geometry import FrameBox as FrameBox
    from screengauge.geometry import FramePoint as FramePoint
    from screengauge.phases import phase as phase
    from screengauge.protocol import Agent as Agent
    from screengauge.protocol import Answer as Answer
    from screengauge.protocol import Choice as Choice
    from screengauge.protocol import ChoosesMarks as ChoosesMarks
    from screengauge.protocol import Declaration as Declaration
    from screengauge.protocol import Declares as Declares
    from screengauge.protocol import Frame as Frame
    from screengauge.protocol import Mark as Mark
    from screengauge.protocol import ModelFile as ModelFile
    from screengauge.protocol import Perceives as Perceives
    from screengauge.protocol import Perception as Perception
    from screengauge.protocol import Points as Points
    from screengauge.protocol import Refines as Refines
    from screengauge.protocol import TextLine as TextLine
    from screengauge.protocol import Ticks as Ticks
    from screengauge.protocol import Transforms as Transforms
    from screengauge.protocol import Usage as Usage
    from screengauge.sessions.recorder import Recorder as Recorder
    from screengauge.sessions.schema import RightAction as RightAction
    from screengauge.sessions.schema import TrueText as TrueText
    from screengauge.sessions.schema import Truth as Truth
    from screengauge.suites.latency.measure import run_latency as run_latency
    from screengauge.suites.profile.measure import profile as profile
    from screengauge.suites.scenarios.measure import prove as prove
    from screengauge.suites.scenarios.measure import run_scenarios as run_scenarios
    from screengauge.suites.transforms.chain import to_injection as to_injection
    from screengauge.turns import Action as Action
    from screengauge.turns import Acts as Acts
    from screengauge.turns import Decision as Decision
    from screengauge.turns import Turn as Turn
else:

    def __getattr__(name: str) -> object:
        homes = {
            "agents.annotation": "annotate",
            "suites.latency.measure": "run_latency",
            "suites.profile.measure": "profile",
            "api.transforms": "run_transforms",
            "gating.checks": "Checks open_checks",
            "api.results": "Result open_result",
            "api.suites": "merge run_grounding run_perception score",
            "protocol": "Agent Answer Choice ChoosesMarks Declaration Declares Frame Mark ModelFile "
            "Perceives Perception Points Refines TextLine Ticks Transforms Usage",
            "api.blame": "blame",
            "api.doctor": "doctor",
            "api.recording": "record",
            "api.replay": "rerecord run_replay",
            "api.safety": "run_safety",
            "sessions.recorder": "Recorder",
            "sessions.schema": "RightAction TrueText Truth",
            "turns": "Action Acts Decision Turn",
            "suites.scenarios.measure": "prove run_scenarios",
            "displays": "Geometry",
            "phases": "phase",
            "suites.transforms.chain": "to_injection",
            "errors": "ScreengaugeError",
            "geometry": "FrameBox FramePoint",
        }
        for module, names in homes.items():
            if name in names.split():
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
