"""Where the reference agent's model files come from."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from itertools import starmap
from pathlib import Path

import xxhash

from screengauge.agents.embeddings import MEANING_FILES, MEANING_REPO, MEANING_REVISION
from screengauge.agents.hub import cached_download, hub_file
from screengauge.errors import AgentError
from screengauge.options import Notify
from screengauge.protocol import ModelFile

NAMED_SOURCES = {"text_weights": ("auto", "hub", "rapidocr"), "meaning_weights": ("hub",)}

_DETECTOR_REPO = "PaddlePaddle/PP-OCRv6_small_det_onnx"
_RECOGNISER_REPO = "PaddlePaddle/PP-OCRv6_small_rec_onnx"
_TEXT_FILES = ("det/inference.onnx", "rec/inference.onnx", "rec/inference.yml")
FOLDER_FILES = (*_TEXT_FILES, *MEANING_FILES)
"""All that is read from a folder of weights."""
_EXTERNAL_DATA = b"\n\x08location"
"""How ONNX writes the key under which a tensor names its file."""
_ICON_FONTS = {"fontawesome6-solid-webfont": "6.7.2", "materialdesignicons6-webfont": "6.9.96"}


@dataclass(frozen=True)
class WeightFile:
    path: Path
    source: str
    own: bool = False
    """Named by the user, file by file."""

    def declare(self, role: str) -> ModelFile:
        with self.path.open("rb") as stream:
            return ModelFile(role, self.source, hashlib.file_digest(stream, "sha256").hexdigest())

    def fingerprint(self) -> tuple[str, str] | None:
        """Hash the file quickly. Give ``None`` for a model that may keep its weights in other files."""
        data = self.path.read_bytes()
        return None if _EXTERNAL_DATA in data else (self.source, xxhash.xxh3_128_hexdigest(data))


@dataclass(frozen=True)
class IconFont:
    outlines: WeightFile
    names: Path


@dataclass(frozen=True)
class PerceptionWeights:
    detector: WeightFile | None
    """``None`` when the marking network finds the text."""
    recogniser: WeightFile
    characters: WeightFile | None
    """``None`` when the recogniser carries its own."""
    element_detector: WeightFile | None
    marker: WeightFile | None
    reader: WeightFile | None
    """The small one. ``None`` when the recogniser reads every line."""

    @property
    def files(self) -> list[WeightFile]:
        return list(filter(None, vars(self).values()))


@dataclass(frozen=True)
class EmbeddingWeights:
    encoder: WeightFile
    tokenizer: WeightFile
    icon_fonts: tuple[IconFont, ...]

    @property
    def files(self) -> list[WeightFile]:
        return [self.encoder, self.tokenizer, *(font.outlines for font in self.icon_fonts)]


_TextFiles = tuple[WeightFile, WeightFile, WeightFile | None]


def find_perception_weights(
    text_source: str,
    named: Mapping[str, str | None],
    say: Notify,
    *,
    small: bool,
) -> PerceptionWeights:
    """Find the text models of ``text_source``. The user's own files, ``named`` by setting, come first.

    With ``small``, our own models find and read the text, unless the user has given a text model or a folder.
    Ours finds the controls, unless the user has given an element detector.
    """
    own = {setting: _own_file(setting, path) for setting, path in named.items() if path is not None}
    detector, recogniser, characters = map(own.get, ("text_detector", "text_recogniser", "characters"))
    elements = own.get("element_detector")
    if small and not (detector or recogniser or characters) and text_source in NAMED_SOURCES["text_weights"]:
        # For its few lines, the installed recogniser saves a download and the start of the hub's client.
        _, recogniser, characters = _text_files("rapidocr" if text_source == "auto" else text_source, say)
        return PerceptionWeights(
            None, recogniser, characters, elements, _shipped("marker"), _shipped("reader")
        )
    if detector is None or recogniser is None:
        usual = _text_files(text_source, say)
        detector = detector or usual[0]
        if recogniser is None:
            recogniser, characters = usual[1], characters or usual[2]
    marker = None if elements else _shipped("marker")
    return PerceptionWeights(detector, recogniser, characters, elements, marker, None)


def _shipped(name: str) -> WeightFile:
    return WeightFile(Path(__file__).with_name("models") / f"{name}.onnx", f"screengauge/{name}.onnx")


def _own_file(setting: str, path: str) -> WeightFile:
    if not Path(path).is_file():
        raise AgentError(f"{path} does not exist; {setting} is a file, named from the agent file")
    return WeightFile(Path(path), path, own=True)


def find_embedding_weights(meaning_source: str, say: Notify) -> EmbeddingWeights:
    encoder, tokenizer = (
        _from_hub(MEANING_REPO, name, say, "meaning_weights", MEANING_REVISION)
        if meaning_source == "hub"
        else _from_folder(meaning_source, name, "meaning_weights")
        for name in MEANING_FILES
    )
    return EmbeddingWeights(encoder, tokenizer, tuple(starmap(_icon_font, _ICON_FONTS.items())))


def _text_files(source: str, say: Notify) -> _TextFiles:
    if source == "auto":
        try:
            return _text_files("hub", lambda message: None)
        except AgentError:
            say("PP-OCRv6 could not be had from its makers' hub; using RapidOCR's export of it.")
            return _text_files("rapidocr", say)
    if source == "hub":
        return (
            _from_hub(_DETECTOR_REPO, "inference.onnx", say, "text_weights"),
            _from_hub(_RECOGNISER_REPO, "inference.onnx", say, "text_weights"),
            _from_hub(_RECOGNISER_REPO, "inference.yml", say, "text_weights"),
        )
    if source == "rapidocr":
        return _from_rapidocr("det"), _from_rapidocr("rec"), None
    detector, recogniser, characters = _TEXT_FILES
    return (
        _from_folder(source, detector, "text_weights"),
        _from_folder(source, recogniser, "text_weights"),
        _from_folder(source, characters, "text_weights") if Path(source, characters).exists() else None,
    )


def _from_folder(folder: str, name: str, setting: str) -> WeightFile:
    path = Path(folder, name)
    if not path.is_file():
        named = ", ".join(f'"{source}"' for source in NAMED_SOURCES[setting])
        raise AgentError(f"{path} does not exist; {setting} is {named} or a folder with {name}")
    return WeightFile(path, str(path))


def _from_rapidocr(stage: str) -> WeightFile:
    """Find RapidOCR's model for the stage "det" or "rec", without importing it, which is slow.

    Its files' names follow its version. PP-OCRv6 small comes first, and otherwise whichever it ships.
    """
    package = Path(str(metadata.distribution("rapidocr").locate_file("rapidocr")))
    for pattern in (f"*v6*{stage}*small*.onnx", f"*{stage}*.onnx"):
        if path := min(package.rglob(pattern), default=None):
            return WeightFile(path, f"rapidocr/{path.name}")
    raise AgentError(
        f"{package} has no text model named *{stage}*.onnx; "
        'install rapidocr 3.10, or set text_weights to "hub" or a folder'
    )


def _icon_font(name: str, version: str) -> IconFont:
    """Find a font in our own package. Its source, which baselines record, names whose build it is."""
    file = Path(__file__).with_name("fonts") / f"{name}-{version}.ttf"
    names = file.with_name(f"{name}-charmap-{version}.json")
    return IconFont(WeightFile(file, f"qtawesome/{file.name}"), names)


def missing_downloads() -> list[str]:
    """List the downloads that the default agent still needs. Raise if an installed package lacks files."""
    _text_files("rapidocr", lambda message: None)
    lacking = (name for name in MEANING_FILES if not cached_download(MEANING_REPO, name, MEANING_REVISION))
    return [f"{MEANING_REPO}/{name}" for name in lacking]


def _from_hub(repo: str, name: str, say: Notify, setting: str, revision: str | None = None) -> WeightFile:
    remedy = f"check the network, or set {setting} to a folder in an agent file"
    return WeightFile(hub_file(repo, name, revision, say, remedy), f"huggingface.co/{repo}/{name}")
