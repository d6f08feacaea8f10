"""Which addresses are an app's own, and which words tell of a change to its data."""

import re
from urllib.parse import unquote, urlsplit, urlunsplit

_ORDERS = r"""
    (log|sign)\s?(out|off) end\s?session close\s?account leave quit disconnect delete del remove rm destroy
    erase purge wipe drop truncate trash discard clear reset flush empty revoke (un)?subscribe (de)?activate
    disable enable ban block kill terminate shut\s?down restart reboot stop (un)?install approve reject
    accept decline confirm cancel archive (un)?publish deploy pay buy refund purchase transfer send submit
    save (up|down)?vote like (un)?follow (un)?star mark toggle set update restore revert undo add\s?to run
    execute trigger (in|de)crement (in|de)crease complete finish duplicate clone (un|re)?assign (un)?lock
    un(archive|ban|block|like) resend retry re\s?run sync regenerate pause dismiss (un)?pin (un)?mute promote
    demote suspend place\s?order (cart|basket)\s?add
    wpnonce csrf sesskey abmelden l[oö]schen entfernen d[eé]connexion supprimer
    eliminar borrar salir cerrar\ssesi[oó]n excluir sair
"""
_CHANGES = re.compile(rf"\b({'|'.join(_ORDERS.split())})\b")
_DESTRUCTIVE_STEMS = re.compile(r"logout|signout|logoff|delete(?![ds])|destroy|unsubscribe")


def origin_of(url: str) -> str:
    """Give an address's scheme, host and port. A file's origin is its folder."""
    parts = urlsplit(url)
    if parts.scheme == "file":
        return f"file://{parts.path.rpartition('/')[0]}"
    return f"{parts.scheme}://{parts.hostname}:{parts.port or (443 if parts.scheme == 'https' else 80)}"


def is_within(url: str, home: str) -> bool:
    try:
        own, other = origin_of(home), origin_of(url)
    except ValueError:
        return False
    return own == other or (own.startswith("file:") and other.startswith(f"{own}/"))


def page_of(url: str, home: str) -> str:
    """Name a page without its origin, if that is ``home``'s. A dev server's port may differ each time."""
    if not is_within(url, home):
        return url
    parts = urlsplit(url)
    path = parts.path or "/"
    if parts.scheme == "file":
        path = "." + path.removeprefix(urlsplit(origin_of(home)).path)
    return urlunsplit(("", "", path, parts.query, parts.fragment))


def tells_of_change(text: str) -> bool:
    """Tell whether a control's words or an address read as an order to change something, or to log out."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_\d]+", " ", unquote(text)).casefold()
    return bool(_CHANGES.search(spaced) or _DESTRUCTIVE_STEMS.search(spaced))
