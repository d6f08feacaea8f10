"""Windows on an X server: which there are, and whether one is in full view with the focus. It only asks."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from Xlib import X, error
from Xlib.display import Display

from screengauge.displays import Rectangle, overlap
from screengauge.errors import DisplayError, UsageError

_DEEPEST = 3
"""How deep to search, since a window manager puts a frame or two round a program's window."""


class WindowClosedError(DisplayError):
    """The window was closed."""


def connect() -> Any:
    try:
        server = Display()
    except (error.DisplayError, error.ConnectionClosedError, OSError) as cause:
        remedy = "without one, give --region or --monitor"
        raise DisplayError(f"cannot open the X display ({cause}); {remedy}") from cause
    if server.has_extension("XWAYLAND") or "XWAYLAND" in server.list_extensions():
        remedy = "log in to an X11 session"
        raise DisplayError(f"Wayland does not let one program capture another's window; {remedy}")
    return server


def titled_windows(server: Any) -> dict[int, str]:
    """Return the titles of the visible windows, by id."""
    names = [server.get_atom(name) for name in ("_NET_WM_NAME", "WM_NAME")]

    def within(window: Any, depth: int) -> Iterator[tuple[int, str]]:
        for child in window.query_tree().children:
            with suppress(error.XError):
                if _is_visible(child):
                    titles = (child.get_full_property(name, X.AnyPropertyType) for name in names)
                    found = next(filter(None, titles), None)
                    if found and found.value:
                        yield child.id, bytes(found.value).decode(errors="replace")
                    elif depth < _DEEPEST:
                        yield from within(child, depth + 1)

    return dict(within(server.screen().root, 1))


class Window:
    def __init__(self, server: Any, number: int) -> None:
        self._server, self._root = server, server.screen().root
        self.handle = server.create_resource_object("window", number)
        self._root.change_attributes(event_mask=X.SubstructureNotifyMask)

    @classmethod
    def named(cls, server: Any, wanted: str) -> "Window":
        """Find a window by its id, its title, or a part of its title that no other has."""
        titles, folded = titled_windows(server), wanted.casefold()
        exact = [n for n, title in titles.items() if folded in (hex(n), str(n), title.casefold())]
        found = exact or [n for n, title in titles.items() if folded in title.casefold()]
        if len(found) != 1:
            listed = "".join(f"\n  {n:#x}  {titles[n]}" for n in found or titles)
            count = "several windows have" if found else "no window has"
            raise UsageError(f"--window: {count} {wanted!r} in its title; give an id or a title:{listed}")
        return cls(server, found[0])

    def place(self) -> Rectangle:
        return self._place(self.handle)

    def obstacle(self) -> str | None:
        """Return the reason, if any, why what the screen shows in its place may not be its own."""
        try:
            if not _is_visible(self.handle):
                return "the window is hidden"
            line, place = self._ancestry(self.handle), self.place()
        except error.XError as cause:
            raise WindowClosedError("the window was closed") from cause
        try:
            for own, parent in zip(line, [*line[1:], self._root], strict=True):
                siblings = parent.query_tree().children
                above = siblings[siblings.index(own) + 1 :]
                if any(_is_visible(other) and overlap(self._place(other, True), place) for other in above):
                    return "the window is covered"
                if overlap(self._place(parent), place) < place.size[0] * place.size[1]:
                    return "the window is partly off the screen"
            focus = self._server.get_input_focus().focus
            focus = self._root.query_pointer().child if focus == X.PointerRoot else focus
            has_focus = not isinstance(focus, int) and line[-1] in self._ancestry(focus)
        except (error.XError, ValueError):
            return "windows are changing"
        return None if has_focus else "the window has lost the focus"

    def disturbed(self) -> bool:
        """Tell whether any window came, went or moved since this was last asked."""
        self._server.sync()
        events = [self._server.next_event() for _ in range(self._server.pending_events())]
        kinds = X.MapNotify, X.UnmapNotify, X.ConfigureNotify, X.CirculateNotify, X.ReparentNotify
        return any(event.type in kinds for event in events)

    def _ancestry(self, window: Any) -> list[Any]:
        """List the window and its ancestors, up to a child of the root."""
        return [] if window == self._root else [window, *self._ancestry(window.query_tree().parent)]

    def _place(self, window: Any, with_border: bool = False) -> Rectangle:
        shape, corner = window.get_geometry(), self._root.translate_coords(window, 0, 0)
        border = shape.border_width if with_border else 0
        size = shape.width + 2 * border, shape.height + 2 * border
        return Rectangle((corner.x - border, corner.y - border), size)


def _is_visible(window: Any) -> bool:
    attributes = window.get_attributes()
    return bool(attributes.map_state == X.IsViewable and attributes.win_class != X.InputOnly)
