"""The engine's side of the protocol. A command that crashes or hangs is started again for the next call."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count, pairwise
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from msgspec import UNSET, Meta, structs
from numpy.typing import NDArray

from screengauge.agents.base import LoadedAgent, Workspace
from screengauge.agents.command import messages
from screengauge.agents.command.messages import PROTOCOL, FrameFile, Hello, Request
from screengauge.agents.user_agent import Threads, UserAgentBuilder, UserAgentSettings
from screengauge.agents.user_code import files_beside, installed_code, joint_digest
from screengauge.agents.validation import answer_from_text, as_choice, as_events, as_perception
from screengauge.displays import Geometry
from screengauge.errors import AgentError, CallError
from screengauge.images import encode
from screengauge.options import Notify
from screengauge.phases import HARNESS, add_phases, phase
from screengauge.processes.channel import Channel, DeclinedError, ReplyShapeError
from screengauge.protocol import Answer, Choice, Frame, Perception
from screengauge.turns import Decision, Turn

R = TypeVar("R", bound=messages.Response)

EXIT_PATIENCE_S = 2.0
_MOST_CALLS = 1000
_SCRIPT_SUFFIXES = {".py", ".js", ".mjs", ".ts", ".sh", ".rb", ".pl", ".lua", ".jar", ".ps1", ".dll"}


class CommandSettings(UserAgentSettings, frozen=True, tag="command"):
    command: Annotated[tuple[str, ...], Meta(min_length=1)]
    """The program and its arguments. No shell reads them."""
    threads: Threads | None = None

    def builder(self, folder: Path, say: Notify, *, grounds: bool) -> "CommandBuilder":
        return CommandBuilder(self, folder)

    def modules(self, folder: Path) -> Iterable[tuple[str, list[Path]]]:
        named = (name for flag, name in pairwise(self.command) if flag == "-m" or name.endswith(".py"))
        return [(name, [folder]) for name in named]


class CommandBuilder(UserAgentBuilder[CommandSettings]):
    has_user_code = is_separate_process = True

    @property
    def threads(self) -> int | None:
        return self.chosen.threads

    def longest_call_s(self, workspace: Workspace) -> float:
        return workspace.start_timeout_s + workspace.timeout_s + 10

    @property
    def command(self) -> list[str]:
        """The command with its program found: from the agent file if it has a slash, or else on the PATH."""
        program, *arguments = self.chosen.command
        beside = str(self.folder / Path(program).expanduser())
        found = shutil.which(program) if Path(program).name == program else None
        return [found or shutil.which(beside) or program, *arguments]

    def program_files(self) -> list[Path]:
        """List what can be seen of its code: the program, and its script or ``-m`` module."""
        program, *arguments = map(Path, self.command)
        scripts = [self.folder / name for name in arguments if name.suffix in _SCRIPT_SUFFIXES]
        code = [program, *(scripts or [self.folder / name for name in arguments if not name.suffix])[:1]]
        for module in (name.replace(".", "/") for flag, name in pairwise(self.command) if flag == "-m"):
            code += [(self.folder / module).with_suffix(".py"), self.folder / module / "__main__.py"]
        return [file for file in code if os.path.isfile(file)]  # noqa: PTH113  # An argument may be no path.

    def unseen_code(self) -> object:
        """Digest all the source beside its script, since what a command imports cannot be seen."""
        scripts = [file for file in self.program_files() if file.suffix in _SCRIPT_SUFFIXES]
        return [joint_digest(files_beside(script)) for script in scripts], installed_code()

    def build(self, workspace: Workspace) -> LoadedAgent:
        agent = CommandAgent(self, workspace)
        methods: dict[str, Any] = {name: getattr(agent, name) for name in agent.hello.methods}
        if "act" in methods:
            methods["begin"] = agent.begin
        return LoadedAgent(
            self.completed(agent.hello.declaration, *self.program_files()),
            close=agent.close,
            **methods,
        )

    def protocol_checks(self, workspace: Workspace) -> dict[str, Callable[[], object]]:
        def declines() -> None:
            agent = CommandAgent(self, workspace)
            try:
                agent.ask("no-such-method", messages.Response)
            except DeclinedError:
                return
            finally:
                agent.close()
            raise CallError('expected {"id": ..., "error": "..."}')

        def exits() -> None:
            if (status := CommandAgent(self, workspace).close()) != 0:
                raise CallError("it had to be killed" if status is None else f"its exit status was {status}")

        return {"an unknown method gets an error": declines, "it exits when its input ends": exits}


class CommandAgent:
    """A running command, with a method for each call of the protocol."""

    def __init__(self, builder: CommandBuilder, workspace: Workspace) -> None:
        self._builder, self._workspace = builder, workspace
        self._convention = builder.chosen.chosen_convention()
        self._folder = Path(tempfile.mkdtemp(dir=workspace.scratch))
        self._ids = count(1)
        self._files: dict[str, tuple[object, FrameFile]] = {}
        self._in_session: Channel | None = None
        self.hello = self._start()

    def perceive(self, frame: Frame) -> Perception:
        found = self.ask("perceive", messages.Perceived, frame=self._file(frame))
        return as_perception(Perception(found.marks, found.texts, found.scene_class))

    def direct(self, frame: Frame, description: str) -> Answer:
        return self._point("direct", frame, description)

    def refine(self, frame: Frame, description: str) -> Answer:
        return self._point("refine", frame, description)

    def marks(self, frame: Frame, perception: Perception, description: str) -> Choice:
        annotated = self._file(frame, perception) if self.hello.annotated else UNSET
        fields = {"frame": self._file(frame), "description": description, "annotated": annotated}
        try:
            chosen = self.ask(
                "marks", messages.Chosen, **fields, marks=perception.marks, texts=perception.texts
            )
        except ReplyShapeError as error:
            return Choice(None, str(error), unreadable=True)
        if chosen.mark is UNSET:
            return structs.replace(as_choice(chosen.reply), usage=chosen.usage)
        return Choice(chosen.mark, chosen.reply, usage=chosen.usage)

    def tick(self) -> None:
        self.ask("tick", messages.Response)

    def transform(self, geometry: Geometry, points: NDArray[np.float64]) -> NDArray[np.float64]:
        answer = self.ask(
            "transform", messages.Transformed, geometry=geometry, points=points.astype(int).tolist()
        )
        return as_events(answer.points, len(points))

    def begin(self, goal: str, seed: int) -> None:
        self.ask("begin", messages.Response, goal=goal, seed=seed)
        self._in_session = self._channel

    def act(self, turn: Turn) -> Decision:
        if self._in_session is not self._channel or self._channel.exit_status is not None:
            raise CallError("the command ended in the middle of a session")
        first, *others = (self._write_frame(frame, None, f"frame {i}") for i, frame in enumerate(turn.frames))
        fields = {name: getattr(turn, name) for name in ("tick", "time_s", "verifications")}
        fields |= structs.asdict(turn.observation) | {"frame": first, "other_frames": others}
        acted = self.ask("act", messages.Acted, **fields)
        while acted.prompt is not None:
            if len(turn.calls) == _MOST_CALLS:
                raise CallError(f"the command made over {_MOST_CALLS} calls to its model in one tick")
            call = turn.compact if acted.purpose == "compact" else turn.ask
            reply = call(acted.prompt, partial(self._generate, acted), **acted.sampling)
            acted = self.ask("resume", messages.Acted, reply=reply)
        return Decision(acted.actions, acted.step, acted.done, acted.usage)

    def _generate(self, asked: messages.Acted) -> str:
        return self.ask("generate", messages.Generated, prompt=asked.prompt, sampling=asked.sampling).reply

    def close(self) -> int | None:
        return self._channel.close(EXIT_PATIENCE_S)

    def ask(self, method: Any, kind: type[R], **fields: Any) -> R:
        if self._channel.exit_status is not None and self._start() != self.hello:
            raise AgentError("the command said a different hello when it was started again")
        return self._exchange(Request(next(self._ids), method, **fields), kind, self._workspace.timeout_s)

    def _point(self, method: messages.Method, frame: Frame, description: str) -> Answer:
        try:
            pointed = self.ask(method, messages.Pointed, frame=self._file(frame), description=description)
        except ReplyShapeError as error:
            return Answer(None, str(error), unreadable=True)
        if pointed.point is not UNSET:
            return Answer(pointed.point, pointed.reply, pointed.offered, usage=pointed.usage)
        if not pointed.reply:
            return Answer(None, "the response has neither a point nor a reply", unreadable=True)
        answer = answer_from_text(pointed.reply, frame, self._convention, pointed.usage)
        return structs.replace(answer, offered=pointed.offered)

    def _start(self) -> Hello:
        self._channel = Channel(self._builder.command, self._builder.folder, self._workspace.log)
        try:
            hello = self._exchange(Request(0, "hello", PROTOCOL), Hello, self._workspace.start_timeout_s)
            if hello.protocol != PROTOCOL:
                raise CallError(f"the command speaks protocol {hello.protocol}, and this is {PROTOCOL}")
        except CallError as error:
            self._channel.close()
            raise AgentError(f"{self._builder.chosen.command[0]} failed at hello: {error}") from error
        return hello

    def _exchange(self, request: Request, kind: type[R], timeout_s: float) -> R:
        response = self._channel.ask(
            request, kind, timeout_s, request_id=request.id, failure=messages.Failed, subject=request.method
        )
        add_phases(response.phases)
        return response

    def _file(self, frame: Frame, marked: Perception | None = None) -> FrameFile:
        """Write a copy of a frame, since the corpus's own path would lead the agent to the labels."""
        with phase(HARNESS):
            return self._write_frame(frame, marked, "annotated" if marked else "frame 0")

    def _write_frame(self, frame: Frame, marked: Perception | None, slot: str) -> FrameFile:
        subject = frame, marked
        held, file = self._files.get(slot, (None, None))
        if file is None or held != subject:
            if file is not None:
                Path(file.path).unlink(missing_ok=True)
            if marked:
                from screengauge.agents.annotation import annotate

                frame = Frame(annotate(frame, marked.marks))
            path = self._folder / f"{next(self._ids)}.{self.hello.frames}"
            path.write_bytes(encode(frame, "png") if self.hello.frames == "png" else frame.pixels.tobytes())
            file = FrameFile(str(path), self.hello.frames, *frame.size, subject[0].trial)
            self._files[slot] = subject, file
        return file
