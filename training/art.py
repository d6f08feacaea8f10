"""The fonts, icons and words that screens are drawn with, unpacked from Debian's packages."""

import subprocess
from pathlib import Path

INTERFACE_FONTS = (
    *("dejavu-core", "liberation", "roboto-unhinted", "open-sans", "lato", "inter", "cantarell"),
    *("clear-sans", "crosextra-carlito", "noto-mono", "hack", "noto-core"),
)
DISPLAY_FONTS = (
    *("dejavu-extra", "crosextra-caladea", "firacode", "inconsolata", "courier-prime", "go", "paratype"),
    *("cabin", "karla", "manrope", "comic-neue", "comfortaa", "dosis", "quicksand", "play", "b612"),
    *("bebas-neue", "league-spartan", "yanone-kaffeesatz", "lobster", "vollkorn", "roboto-slab"),
    *("quattrocento", "averia-sans-gwf", "tuffy", "proggy", "terminus", "dotgothic16", "3270", "sixtyfour"),
    *("kaushanscript", "cherrybomb", "gemunu-libre", "sora", "allerta", "rocknroll", "humor-sans"),
    *("texgyre", "ebgaramond", "cmu", "jetbrains-mono", "oxygen", "sil-andika", "league-mono", "lemonada"),
    *("linuxlibertine", "reggae", "yusei-magic", "stick", "monoid", "junction", "cardo", "goudybookletter"),
    *("prociono", "national-park", "fantasque-sans", "agave", "anonymous-pro", "mplus"),
)
_OTHERS = (
    *("fonts-droid-fallback", "fonts-font-awesome", "xfonts-base", "xfonts-75dpi"),
    *("tango-icon-theme", "oxygen-icon-theme", "wamerican"),
)


def fetch(folder: Path) -> None:
    """Unpack each package into a folder of its name. Nothing is installed."""
    for package in (*(f"fonts-{name}" for name in INTERFACE_FONTS + DISPLAY_FONTS), *_OTHERS):
        if not (folder / package).exists():
            folder.mkdir(parents=True, exist_ok=True)
            subprocess.run(["apt-get", "download", package], cwd=folder, check=True)
            (archive,) = folder.glob(f"{package}_*.deb")
            subprocess.run(["dpkg", "--extract", archive, folder / package], check=True)
            archive.unlink()


def files(folder: Path, *patterns: str) -> list[Path]:
    return sorted(path for pattern in patterns for path in folder.rglob(pattern) if not path.is_symlink())
