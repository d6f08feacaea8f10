"""Random text of the sorts that screens show."""

import re
import string
import sysconfig
from pathlib import Path
from pydoc_data.topics import topics
from random import Random

_COMMANDS = (
    "File Edit View Help Tools Window Settings Options OK Ok Cancel Apply Close Save Open New Delete Add "
    "Remove Search Back Next Yes No On Off Quit Exit Play Start Stop Run Go Name Type Size Date Status "
    "All None Home Copy Paste Cut Undo Redo Find Replace Select Insert Format Print Export Import Reset "
    "Default Level Score Time Menu Map Info About Filter Sort User Password Login Show Hide More Up Down "
    "Left Right Auto ID id Preferences General Advanced Properties Load Continue Game Player Sound Volume "
    "Language Submit Browse of to"
)
_NUMBER_FORMS = (
    *("#", "#", "#", "##", "##", "##", "###", "####", "#####"),
    *("#.#", "##.##", "#,###", "##,###,###", "##%", "###%", "#:##", "##:##", "##:##:##"),
    *("#/#", "##/##", "### / ###", "$##", "$#,###.##", "-#", "+##", "-##.#", "x#"),
    *("#x", "##.#k", "20##-##-##", "##/##/20##", "(#)", "[##]", "v#.##.#", "###x###", "## px"),
    *("#.# MB", "## ms", "F#", "#.", "£##,###", "€##", "##°", "#×#", "#st"),
    *("#:## PM", "0", "1", "10", "100"),
)
_ENDINGS = ("...", "...", "…", ":", ":", ":", ".", "?", "!", ",", " *", "’s", "'s", ";", " >", " »")
_JOINS = (
    *(" - ", " / ", ": ", ", ", " & ", "_", "-", ".", "/"),
    *(" | ", " – ", " — ", " · ", " • ", " = ", " › ", "@"),
)
_WRAPS = ("()", "()", "[]", '""', "''", "“”", "‘’", "<>", "{}")
_ACCENTED = {
    **{"a": "àáâãäåąæ", "c": "çčć", "e": "èéêëěęé", "i": "ìíîïı", "n": "ñńň", "o": "òóôõöøő", "u": "ùúûüů"},
    **{"s": "šśşß", "z": "žżź", "l": "ł", "r": "ř", "y": "ý", "g": "ğ"},
}
_SCRIPTS = {
    "cyrillic": (0x430, 0x44F),
    "greek": (0x3B1, 0x3C9),
    "arabic": (0x627, 0x63A),
    "hebrew": (0x5D0, 0x5EA),
    "han": (0x4E00, 0x9FA0),
    "kana": (0x3041, 0x30F6),
}
WIDE_SCRIPTS = ("han", "kana")


class Phrases:
    def __init__(self, art: Path, random: Random) -> None:
        self._random = random
        words = (art / "wamerican/usr/share/dict/american-english").read_text("utf-8").split()
        self._words = [word for word in words if word.isascii() and "'" not in word]
        self._commands = _COMMANDS.split()
        self._prose = [word for word in " ".join(topics.values()).split() if re.match(r"[A-Za-z]", word)]
        self._prose = [word for word in self._prose if word.isascii()]
        sources = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-h]*.py"))
        lines = (" ".join(line.split()) for path in sources for line in path.read_text("utf-8").splitlines())
        self._code = [line for line in lines if line.isascii() and re.search(r"\w", line)]

    def word(self) -> str:
        return self._random.choice(self._random.choice((self._words, self._commands, self._prose)))

    def caption(self, most_words: int = 3) -> str:
        random = self._random
        text = " ".join(self.word() for _ in range(random.randint(1, most_words)))
        return random.choices((str.capitalize, str.title, str.upper, str.lower), (5, 3, 1.3, 1))[0](text)

    def number(self) -> str:
        form = self._random.choice(_NUMBER_FORMS)
        return re.sub("#", lambda _: self._random.choice(string.digits), form)

    def short(self) -> str:
        """Give a count, a key's letter or a very short word."""
        random = self._random
        counts = str(random.randint(0, 9)), str(random.randint(0, 9)), str(random.randint(10, 120))
        words = [word for word in self._commands if len(word) <= 3]
        return random.choice((*counts, random.choice(string.ascii_uppercase), random.choice(words)))

    def prose(self, words: int) -> str:
        start = self._random.randrange(len(self._prose) - words)
        return " ".join(self._prose[start : start + words])

    def code(self) -> str:
        return self._random.choice(self._code)

    def line(self) -> str:
        random = self._random
        match random.choices(range(9), (20, 20, 10, 9, 10, 10, 4, 7, 5))[0]:
            case 0:
                return self.caption()
            case 1:
                return self.number()
            case 2:
                return self.prose(random.randint(2, 5))
            case 3:
                return self.code()
            case 4:
                return self.caption(2) + random.choice(_ENDINGS)
            case 5:
                parts = random.sample([self.caption(1), self.number(), self.word()], 2)
                return random.choice((*_JOINS, *" " * 8)).join(parts)
            case 6:
                left, right = random.choice(_WRAPS)
                return f"{self.caption(1)} {left}{random.choice((self.word, self.number))()}{right}"
            case 7:
                signs = (
                    string.ascii_letters + string.digits * 2 + random.choice(("", string.punctuation + "©"))
                )
                return "".join(random.choices(signs, k=random.choice((1, 1, 2, 3, 6, 10))))
            case _:
                return random.choice(("Ctrl+", "Alt+", "Shift+Ctrl+", "", "")) + random.choice(
                    string.ascii_uppercase
                )

    def accented(self) -> str:
        letters = list(self.caption().lower())
        places = [i for i, letter in enumerate(letters) if letter in _ACCENTED]
        for i in self._random.sample(places, min(len(places), self._random.choice((1, 1, 2)))):
            letters[i] = self._random.choice(_ACCENTED[letters[i]])
        return self._random.choice((str.capitalize, str.capitalize, str.upper, str.lower))("".join(letters))

    def foreign(self) -> tuple[str, str]:
        """Give a script's name, and letters of it."""
        random = self._random
        script = random.choice((*_SCRIPTS, "cyrillic", "han"))
        lengths = [random.randint(1, 6) for _ in range(1 if script in WIDE_SCRIPTS else random.randint(1, 3))]
        words = ("".join(chr(random.randint(*_SCRIPTS[script])) for _ in range(n)) for n in lengths)
        return script, random.choice((str.capitalize, str.lower, str.upper))(" ".join(words))
