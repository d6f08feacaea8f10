"""List each task's steps, and the fault that is planted at each seed.

A model wrote these without reading blame's rules. The rules have since been corrected on them, so they are
no held-out test.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Step:
    """One action on a control, with the ways in which the agent may word it. With ``text``, it types."""

    control: str
    wordings: tuple[str, ...]
    text: str = ""


def step(control: str, *wordings: str, text: str = "") -> Step:
    return Step(control, wordings, text)


@dataclass(frozen=True)
class Fault:
    """What goes wrong at step ``at``.

    Attributes:
        kind: "no mark", "misread", "wrong hit", "lost input" or "plan".
        instead: The control that is clicked, with the right one in mind. "nothing" is a click beside it,
            "give up" ends the episode, and "search" scrolls and waits first.
        reads: What is read in place of an item's true text, by its id.
        loss: How the page loses the input: "swallowed", "covered", "dead" or "keys".
        rest: The steps that a wrong plan has from ``at`` on.
    """

    kind: str
    at: int
    instead: str = ""
    reads: dict[str, str] = field(default_factory=dict)
    loss: str = ""
    rest: tuple[Step, ...] = ()


ORDER_LIST = step(
    "orders", "the order list tab", "top bar link to the list of purchases", "first navigation tab"
)
REMOVE = step(
    "remove", "confirm the removal", "the affirmative button in the dialog", "yes button of the popup"
)
NAME = ("the name input", "text box for the person's name", "first field of the form")
CITY = ("the town input", "box for where she lives", "second field, under the name")
CREATE = step("create", "the button that creates the record", "submit the new customer form", "create button")
DOWNLOAD = step("download", "button that downloads the file", "save the file to disk", "get the file locally")
APPLY = step("apply", "button that applies the changes", "save the preferences", "confirm the new options")
ARCHIVE = step("archive", "the archiving icon", "box icon to file the message away", "middle toolbar icon")
UPDATE = step("update", "the update button", "save the changes to the order", "submit the delivery change")

PLANS = [  # A task's seeds start at 100 times its place here.
    [
        ORDER_LIST,
        step(
            "delete-1048",
            "the remove button on Marta Lindqvist's row",
            "deletion control for Marta's order",
            "button to get rid of order 1048",
        ),
        REMOVE,
    ],
    [
        step(
            "customers", "the customer tab", "link to the clients section", "nav entry for adding a customer"
        ),
        step("name", *NAME),
        step("name", *NAME, text="Zoë Müller"),
        step("city", *CITY),
        step("city", *CITY, text="Kraków"),
        CREATE,
    ],
    [
        ORDER_LIST,
        step(
            "more", "the three-dot menu", "overflow menu above the table", "icon that shows further actions"
        ),
        step(
            "csv", "the CSV option", "menu entry for a comma-separated export", "CSV export item in the menu"
        ),
        DOWNLOAD,
    ],
    [
        step("settings", "the gear icon", "cog at the top right", "icon that opens the preferences"),
        step(
            "email", "checkbox for e-mail notifications", "the email alerting toggle", "alerts by mail option"
        ),
        APPLY,
    ],
    [
        step("inbox", "the envelope icon", "mail icon in the header", "open my messages"),
        step("message-0", "the message about invoice 7731", "overdue notice for 7731", "the 7731 reminder"),
        ARCHIVE,
    ],
    [
        ORDER_LIST,
        step(
            "edit-1043",
            "the modify button for order 1043",
            "editing control in row 1043",
            "button to change Priya Raman's order",
        ),
        step(
            "express", "the fast shipping option", "radio button for expedited delivery", "quickest delivery"
        ),
        UPDATE,
    ],
]

FAULTS = {
    0: Fault("no mark", 1, "delete-1052"),
    1: Fault("misread", 1, "delete-1052", {"name-1048": "Maria Lundquist", "name-1052": "Marta Lindqvist"}),
    2: Fault("wrong hit", 1, "delete-1043"),
    3: Fault("lost input", 2, loss="swallowed"),
    4: Fault("plan", 1, rest=(step("delete-1052", "the remove button on Marco Lindgren's row"), REMOVE)),
    5: Fault("wrong hit", 2, "keep"),
    6: Fault("no mark", 2, "give up"),
    100: Fault("lost input", 2, loss="keys"),
    101: Fault("no mark", 3, "phone"),
    102: Fault("misread", 5, "draft", {"create": "Cr3ale cuslorner"}),
    103: Fault("wrong hit", 3, "phone"),
    104: Fault("plan", 3, rest=(CREATE,)),
    105: Fault("lost input", 5, loss="covered"),
    107: Fault("plan", 5, rest=(step("draft", "keep it as a draft for now"),)),
    200: Fault("no mark", 1, "search"),
    201: Fault("misread", 2, "pdf", {"csv": "Export as G5Y"}),
    202: Fault("wrong hit", 2, "pdf"),
    203: Fault("lost input", 1, loss="dead"),
    205: Fault("plan", 3, rest=(step("mail", "have the file mailed to me"),)),
    206: Fault("misread", 0, "stock", {"orders": "0ndens"}),
    207: Fault("wrong hit", 3, "nothing"),
    300: Fault("no mark", 0, "help"),
    301: Fault("misread", 1, "sms", {"email": "Ernoil alerts", "sms": "EMail alerts"}),
    302: Fault("wrong hit", 0, "inbox"),
    304: Fault("lost input", 1, loss="swallowed"),
    305: Fault("plan", 2),
    306: Fault("no mark", 2, "reset"),
    400: Fault(
        "misread", 1, "message-1", {"message-0": "Invoice 7781 overdue", "message-1": "Invoice 7731 overdue"}
    ),
    401: Fault("wrong hit", 2, "trash"),
    403: Fault("lost input", 0, loss="covered"),
    404: Fault("plan", 2, rest=(step("trash", "the cross icon, to throw the message away"),)),
    405: Fault("no mark", 2, "reply"),
    406: Fault("lost input", 2, loss="dead"),
    500: Fault("misread", 1, "edit-1048", {"number-1043": "1045", "number-1048": "1043"}),
    502: Fault("wrong hit", 2, "collect"),
    503: Fault("lost input", 2, loss="covered"),
    504: Fault("plan", 2, rest=(step("standard", "the regular shipping option"), UPDATE)),
    505: Fault("no mark", 2, "search"),
    506: Fault("misread", 3, "give up", {"update": "Upclale arcler"}),
    507: Fault("plan", 0, rest=(step("stock", "the inventory tab"), step("customers", "the customer tab"))),
}
EXTRAS_SEED = 900  # The episode that types, scrolls and drags, and is checked by a command.
