"""Place every control and line of text. The page is drawn from this, and the agent "perceives" it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Item:
    """A control or a line of text. ``does`` is its click's JavaScript, and ``glyph`` is an icon's picture."""

    id: str
    kind: str
    label: str
    box: tuple[int, int, int, int]  # left, top, width, height
    does: str = ""
    glyph: str = ""

    @property
    def centre(self) -> tuple[float, float]:
        left, top, width, height = self.box
        return left + width / 2, top + height / 2


ORDERS = {
    "1041": "Tomas Okafor",
    "1043": "Priya Raman",
    "1048": "Marta Lindqvist",
    "1052": "Marco Lindgren",
    "1057": "Hannah Weiss",
}
MESSAGES = ["Invoice 7731 overdue", "Invoice 7737 overdue", "Frost warning tonight"]
TABLE_TOP, ROW_HEIGHT = 130, 44


def row(number: str) -> list[Item]:
    """Give the four cells of an order's row."""
    top = TABLE_TOP + ROW_HEIGHT * list(ORDERS).index(number)
    choose = f"state.order='{number}';"
    return [
        Item(f"number-{number}", "text", number, (20, top + 13, 36, 18)),
        Item(f"name-{number}", "text", ORDERS[number], (170, top + 13, 8 * len(ORDERS[number]), 18)),
        Item(f"edit-{number}", "button", "Edit", (320, top + 7, 90, 30), choose + "show('edit')"),
        Item(f"delete-{number}", "button", "Delete", (470, top + 7, 90, 30), choose + "show('confirm')"),
    ]


def heading(text: str) -> Item:
    return Item(text.lower().replace(" ", "-") + "-heading", "text", text, (20, 80, 8 * len(text), 18))


def finish(name: str, label: str, left: int, top: int = 300, glyph: str = "") -> Item:
    """Give a button that commits what its screen holds."""
    return Item(name, "button", label, (left, top, 36 if glyph else 140, 32), f"commit('{name}')", glyph)


LAYERS = {
    "nav": [
        Item("orders", "link", "Orders", (20, 14, 90, 30), "show('orders')"),
        Item("customers", "link", "Customers", (120, 14, 110, 30), "show('customer')"),
        Item("stock", "link", "Stock", (240, 14, 80, 30), "show('stock')"),
        Item("help", "button", "Help", (650, 14, 36, 30), "show('help')", "?"),
        Item("inbox", "button", "Inbox", (696, 14, 36, 30), "show('inbox')", "✉"),
        Item("settings", "button", "Settings", (742, 14, 36, 30), "show('settings')", "⚙"),
    ],
    "home": [heading("Welcome to Fernhill Nursery")],
    "help": [heading("Ring the office for support")],
    "saved": [heading("That is done")],
    "orders": [
        heading("Open this week"),
        Item("refresh", "button", "Refresh", (696, 74, 36, 30), "show('orders')", "↻"),
        Item("more", "button", "More actions", (742, 74, 36, 30), "show('menu')", "⋮"),
        *(cell for number in ORDERS for cell in row(number)),
    ],
    "menu": [
        Item("csv", "menuitem", "Export as CSV", (640, 112, 140, 32), "state.format='csv';show('export')"),
        Item("pdf", "menuitem", "Export as PDF", (640, 144, 140, 32), "state.format='pdf';show('export')"),
        Item("print", "menuitem", "Print", (640, 176, 140, 32), "commit('print')"),
    ],
    "export": [
        heading("Your file is ready"),
        finish("download", "Download", 20, 140),
        finish("mail", "Send by email", 170, 140),
    ],
    "confirm": [
        Item("question", "text", "Delete this order?", (250, 200, 140, 18)),
        Item("keep", "button", "Keep it", (250, 250, 140, 32), "show('orders')"),
        finish("remove", "Yes, remove", 400, 250),
    ],
    "edit": [
        heading("Delivery method"),
        Item("standard", "radio", "Standard", (20, 130, 120, 24)),
        Item("express", "radio", "Express", (20, 166, 120, 24)),
        Item("collect", "radio", "Collect in person", (20, 202, 170, 24)),
        finish("update", "Update order", 20),
        finish("revert", "Revert", 170),
    ],
    "customer": [
        heading("New customer"),
        Item("name-label", "text", "Full name", (20, 136, 72, 18)),
        Item("name", "field", "Full name", (130, 130, 260, 30)),
        Item("city-label", "text", "City", (20, 186, 32, 18)),
        Item("city", "field", "City", (130, 180, 260, 30)),
        Item("phone-label", "text", "Phone", (20, 236, 48, 18)),
        Item("phone", "field", "Phone", (130, 230, 260, 30)),
        finish("create", "Create customer", 20),
        finish("draft", "Save draft", 170),
    ],
    "settings": [
        heading("Preferences"),
        Item("email", "checkbox", "Email alerts", (20, 130, 130, 24)),
        Item("sms", "checkbox", "SMS alerts", (20, 166, 130, 24)),
        Item("dark", "checkbox", "Dark theme", (20, 202, 130, 24)),
        finish("apply", "Apply", 20),
        finish("reset", "Reset", 170),
    ],
    "inbox": [
        heading("Messages"),
        *(
            Item(f"message-{n}", "link", text, (20, 130 + 40 * n, 200, 30), f"state.message={n};show('read')")
            for n, text in enumerate(MESSAGES)
        ),
    ],
    "read": [
        heading("From the accounts office"),
        finish("reply", "Reply", 20, 130, "↩"),
        finish("archive", "Archive", 66, 130, "▣"),
        finish("trash", "Move to trash", 112, 130, "✖"),
    ],
    "stock": [
        heading("Reorder ferns"),
        Item("note", "field", "Note", (20, 130, 260, 30)),
        Item("amount", "range", "Amount", (20, 700, 300, 24)),
        finish("reorder", "Reorder", 20, 760),
    ],
}
SCREENS = {name: ["nav", name] for name in LAYERS if name != "nav"}
SCREENS |= {name: ["nav", "orders", name] for name in ("menu", "confirm")}
ITEMS = {item.id: item for layer in LAYERS.values() for item in layer}
STRIPE_STEP = 16  # The stripe at the top of the page has this much red for each place in SCREENS.


def visible(screen: str) -> list[Item]:
    """Give what can be read and used on a screen. A dialog hides the rest."""
    layers = ["confirm"] if screen == "confirm" else SCREENS[screen]
    return [item for layer in layers for item in LAYERS[layer]]
