"""The solutions, wordings and planted faults, in the order of tasks.toml. Do not read this to tune blame."""

from unseen_steps import Fault, Loss, Script, Step, click, press, scroll, stop, wait, write

TRIALS = 6
SEEDS_PER_TASK = 10

SEND = click(
    "send",
    "Send",
    "the blue button at the bottom right of the dialog",
    "button to send the email off",
    "Send button",
)
SAVE = click(
    "save",
    "Save changes",
    "the purple save button",
    "button that stores the new preferences",
    "primary button under the form",
)

SCRIPTS = [
    Script(
        "tidy-inbox",
        [
            click(
                "star-football",
                "star next to Tomás Ibarra's email",
                "the star outline on the last message in the list",
                "favourite toggle for the five-a-side message",
            ),
            click(
                "open-february",
                "Invoice 2203",
                "Dana's older invoice email (2203)",
                "the fourth message, from Dana Whitlock",
            ),
            click(
                "archive",
                "Archive",
                "the box-shaped icon in the message toolbar",
                "toolbar button to file this email away",
                "archive icon above the message",
            ),
        ],
        [
            Fault("grounding", "the same control in the next row", 0, onto="star-draft"),
            Fault(
                "perception",
                "another row misread as the target",
                1,
                misread={"2208": "2203"},
                onto="open-march",
                saying="the email from Dana titled Invoice 2203",
            ),
            Fault(
                "plan",
                "a different operation",
                2,
                instead=[click("delete", "trash can icon, to get it out of the inbox")],
            ),
            Fault("execution", "button press lost", 2, loss=Loss("press", "archive")),
            Fault("perception", "no mark, so it took a neighbour", 2, unmarked="archive", onto="delete"),
        ],
    ),
    Script(
        "send-reference",
        [
            click(
                "open-hotel",
                "Harbour Hotel message",
                "the hotel's booking confirmation",
                "third email in the inbox",
                "'Your stay is confirmed'",
            ),
            click(
                "open-ravi",
                "Ravi Menon",
                "Ravi's question at the top of the list",
                "the email asking where we're staying",
            ),
            click(
                "reply",
                "Reply",
                "the left-curving arrow above the email",
                "icon for answering Ravi",
                "first icon in the reading pane's toolbar",
            ),
            click("body", "message body", "the large empty text area", "where the reply text goes"),
            write("HX8063", "the reply's text box"),
            SEND,
        ],
        [
            Fault(
                "plan",
                "a different operation",
                5,
                instead=[click("save-draft", "Save draft button, to finish the reply")],
            ),
            Fault("execution", "typing lost", 4, loss=Loss("text")),
            Fault(
                "perception",
                "a value misread and typed",
                4,
                misread={"HX8063": "HX8068"},
                instead=[write("HX8068", "the reply's text box")],
            ),
            Fault("grounding", "a look-alike icon", 2, onto="forward"),
            Fault("plan", "a step left out", 1, instead=[]),
        ],
    ),
    Script(
        "forward-lease",
        [
            click(
                "open-signed",
                "Signed lease",
                "the letting agent's email with the signed contract",
                "Greenfield Lettings - Signed lease row",
            ),
            click(
                "forward",
                "Forward button",
                "the arrow pointing right in the toolbar",
                "icon to pass this email on to someone else",
            ),
            click("to", "To field", "recipient address box", "the top input of the forward dialog"),
            write("omar@example.org", "recipient"),
            SEND,
        ],
        [
            Fault("execution", "the first characters lost", 3, loss=Loss("text", characters=3)),
            Fault("grounding", "a point too low, on another control", 2, shift=(0, 38)),
            Fault(
                "perception",
                "no mark, so it gave up",
                4,
                unmarked="send",
                instead=[
                    wait("The address is in, but no send button is listed. Perhaps it is still loading."),
                    stop("I can only find Save draft and nothing that sends the mail, so I can't finish."),
                ],
            ),
            Fault(
                "plan",
                "the wrong item, on purpose",
                0,
                instead=[click("open-draft", "the Draft lease email from Greenfield")],
            ),
            Fault("grounding", "a point on nothing, repeated", 4, shift=(4, 27), tries=2),
        ],
    ),
    Script(
        "restore-message",
        [
            click(
                "folder-Trash", "Trash", "deleted items folder in the sidebar", "the last folder on the left"
            ),
            click(
                "tick-permit",
                "checkbox for Parking permit renewal",
                "the little square left of the council's permit email",
                "select box on the second message",
            ),
            click(
                "move",
                "Move to",
                "dropdown for relocating the selected mail",
                "the button at the top right of the message list",
            ),
            click(
                "move-Inbox",
                "Inbox option in the menu",
                "first entry of the open dropdown",
                "'Inbox' as the destination",
            ),
        ],
        [
            Fault(
                "perception",
                "one mark over several controls",
                3,
                merged=("move-Inbox", "move-Archive", "move-Receipts"),
            ),
            Fault("execution", "click lost", 1, loss=Loss("click", "tick-permit")),
            Fault("grounding", "coordinates at the wrong scale", 0, scale=0.78),
            Fault("execution", "click lost, repeated", 0, loss=Loss("click", "folder-Trash"), tries=3),
            Fault(
                "plan",
                "looked in the wrong place and gave up",
                0,
                instead=[
                    click("folder-Archive", "Archive folder, where old mail should be"),
                    click("folder-Receipts", "Receipts in the left-hand list"),
                    stop("The permit email is in neither folder. It seems to be gone for good."),
                ],
            ),
        ],
    ),
    Script(
        "remove-order",
        [
            click(
                "filter-Cancelled",
                "Cancelled filter",
                "the chip that shows only cancelled orders",
                "rightmost of the four status buttons",
            ),
            click(
                "remove-5817",
                "delete button for order 5817",
                "red trash can in Greta Lindqvist's row",
                "bin icon at the end of the 5817 line",
            ),
            click("confirm", "Yes, remove", "the red confirmation button", "confirm the deletion"),
        ],
        [
            Fault(
                "plan", "stopped early", 2, instead=[stop("I clicked delete on 5817, so the order is gone.")]
            ),
            Fault("grounding", "the same control in the next row", 1, shift=(0, 40)),
            Fault("execution", "button press lost, repeated", 2, loss=Loss("press", "confirm"), tries=2),
            Fault(
                "perception",
                "the target misread, so it gave up",
                1,
                misread={"5817": "5317"},
                instead=[
                    scroll("I see 5811, 5317 and 5826, but no 5817. Checking further down."),
                    stop("There is no order 5817 among the cancelled ones."),
                ],
            ),
            Fault("grounding", "the button beside it", 2, onto="dismiss"),
        ],
    ),
    Script(
        "ship-order",
        [
            scroll("Yusuf Demir isn't in view, so I'll go down the table."),
            click(
                "ship-5829",
                "Ship in Yusuf Demir's row",
                "dispatch button for order 5829",
                "the Ship button on the second-to-last row",
            ),
            click(
                "tracking", "Tracking number", "the box for the parcel code", "first text field in the popup"
            ),
            write("ZX-4471", "tracking field"),
            click(
                "confirm", "Mark as shipped", "green submit button", "the button that completes the shipment"
            ),
        ],
        [
            Fault("execution", "scrolling lost, repeated", 0, loss=Loss("wheel"), tries=2),
            Fault(
                "plan",
                "the wrong field, on purpose",
                2,
                replaces=2,
                instead=[click("note", "the courier note box, to put the code in"), write("ZX-4471")],
            ),
            Fault("grounding", "the button beside it", 1, shift=(-50, 0)),
            Fault(
                "plan",
                "the wrong item, on purpose",
                0,
                replaces=2,
                instead=[click("ship-5814", "Ship for Yasmin Demir, the Demir in this list")],
            ),
            Fault("perception", "no mark, so it took a neighbour", 2, unmarked="tracking", onto="note"),
        ],
    ),
    Script(
        "change-quantity",
        [
            click("search", "search box", "the customer lookup field at top right", "Search customers"),
            write("Solberg", "search field"),
            press("Enter"),
            click(
                "edit-5828",
                "Edit button for Ingrid Solberg",
                "modify order 5828",
                "Edit on the office chair order",
            ),
            Step(
                "double_click",
                "quantity",
                ("Quantity", "the small box holding the amount", "number of units input"),
            ),
            write("12", "quantity box"),
            click(
                "confirm",
                "Update",
                "the green button to save the order",
                "bottom-right button of the edit form",
            ),
        ],
        [
            Fault("perception", "no mark, so it took a neighbour", 3, unmarked="edit-5828", onto="ship-5828"),
            Fault("grounding", "a point on nothing", 4, shift=(-39, 3)),
            Fault(
                "perception",
                "another row misread as the target",
                3,
                misread={"Ingvild": "Ingrid"},
                onto="edit-5815",
                saying="edit button in the Ingrid Solberg row",
            ),
            Fault(
                "plan",
                "typed without clearing the field",
                4,
                instead=[click("quantity", "the Quantity input")],
            ),
            Fault("execution", "key lost", 2, loss=Loss("key")),
        ],
    ),
    Script(
        "hold-orders",
        [
            click(
                "tick-5813",
                "checkbox of order 5813",
                "tick box at the start of Chloe Tran's row",
                "row selector for #5813",
            ),
            click(
                "tick-5816",
                "checkbox for 5816",
                "the empty square beside Farid Haddad's order",
                "select the sixth order in the table",
            ),
            click(
                "bulk",
                "Bulk actions",
                "menu for acting on all selected rows",
                "the dropdown to the right of the status filters",
            ),
            click("bulk-hold", "Put on hold", "the pause option in the menu", "middle item of the dropdown"),
        ],
        [
            Fault("grounding", "a point on nothing", 1, shift=(19, 2)),
            Fault("execution", "button press lost", 3, loss=Loss("press", "bulk-hold")),
            Fault("plan", "a step left out", 1, instead=[]),
            Fault(
                "perception",
                "no mark, so it went on without",
                1,
                unmarked="tick-5816",
                instead=[
                    wait(
                        "Order 5816 has no checkbox that I can pick, so I'll carry on with what is selected."
                    )
                ],
            ),
            Fault("execution", "click lost", 0, loss=Loss("click", "tick-5813")),
        ],
    ),
    Script(
        "rename",
        [
            click(
                "edit-name",
                "pencil next to Display name",
                "edit icon for my name",
                "the topmost pen symbol on the right",
            ),
            click(
                "value",
                "the name input",
                "text box containing the current name",
                "the field in the middle of the dialog",
            ),
            press("ctrl+a"),
            write("Zoë Marsh", "name field"),
            click("apply", "Apply", "purple button to confirm the new name", "the dialog's save button"),
        ],
        [
            Fault("plan", "the wrong text", 3, instead=[write("Zoë Marshall", "name field")]),
            Fault(
                "perception", "no mark, so it took a neighbour", 0, unmarked="edit-name", onto="edit-email"
            ),
            Fault("execution", "key lost", 2, loss=Loss("key")),
            Fault("grounding", "a point on nothing, repeated", 0, shift=(-31, -4), tries=3),
            Fault(
                "plan",
                "a different operation",
                4,
                instead=[click("close", "the X in the corner, now that the name is entered")],
            ),
        ],
    ),
    Script(
        "notifications",
        [
            click(
                "tab-Notifications",
                "Notifications tab",
                "the section about alerts and emails",
                "second tab from the left",
            ),
            click(
                "weekly",
                "Weekly digest switch",
                "toggle for the once-a-week summary",
                "the lower of the two purple toggles",
            ),
            click(
                "mentionsText",
                "SMS checkbox",
                "text message option for mentions",
                "the right-hand tick box in the mentions row",
            ),
            SAVE,
        ],
        [
            Fault("grounding", "the control beside it", 2, onto="mentionsEmail"),
            Fault("plan", "stopped early", 3, instead=[stop("The digest is off and SMS is on. All done.")]),
            Fault(
                "perception",
                "two labels cut short, so alike",
                1,
                misread={"Daily digest": "ly digest", "Weekly digest": "ly digest"},
                onto="daily",
                saying="the switch for the weekly digest",
            ),
            Fault("grounding", "the button beside it", 3, shift=(-92, 0)),
            Fault("execution", "click lost", 1, loss=Loss("click", "weekly")),
        ],
    ),
    Script(
        "region",
        [
            click("tab-Region", "Region", "tab with the language and locale settings", "the third tab"),
            click(
                "language",
                "Interface language dropdown",
                "selector for the app's display language",
                "the upper select showing English",
            ),
            write("Fr"),
            press("Enter"),
            click(
                "clock-24",
                "24-hour",
                "radio button for military time",
                "the unselected circle in the time format row",
            ),
            SAVE,
        ],
        [
            Fault("execution", "click lost", 5, loss=Loss("click", "save")),
            Fault(
                "perception",
                "no mark, so it gave up",
                0,
                unmarked="tab-Region",
                instead=[
                    click("tab-Notifications", "Notifications, in case the language is set there"),
                    scroll("Looking for a language or region section."),
                    stop("I can't find any tab for language or time settings."),
                ],
            ),
            Fault(
                "plan",
                "the wrong field, on purpose",
                1,
                instead=[click("dictionary", "Spelling dictionary select")],
            ),
            Fault("execution", "button press lost", 4, loss=Loss("press", "clock-24")),
            Fault("grounding", "the control beside it", 4, onto="clock-12"),
        ],
    ),
    Script(
        "sign-out-phone",
        [
            click("tab-Security", "Security tab", "where logged-in devices are managed", "the rightmost tab"),
            click(
                "end-pixel6",
                "sign-out icon for Pixel 6",
                "the door-and-arrow symbol in the Pixel 6 row",
                "log out the old phone (third device)",
            ),
            click(
                "confirm", "Sign out", "red button in the confirmation box", "confirm logging the phone out"
            ),
        ],
        [
            Fault(
                "perception",
                "another row misread as the target",
                1,
                misread={"Pixel 8": "Pixel 6"},
                onto="end-pixel8",
                saying="logout icon beside the Pixel 6",
            ),
            Fault(
                "plan",
                "a different operation",
                1,
                instead=[click("end-all", "the button that signs out every device at once")],
            ),
            Fault("grounding", "coordinates at the wrong scale", 1, scale=1.25),
            Fault("perception", "one mark over several controls", 2, merged=("stay", "confirm")),
            Fault("execution", "click lost", 1, loss=Loss("click", "end-pixel6")),
        ],
    ),
]


def episode_of(seed: int) -> tuple[Script, Fault | None]:
    """Return the script that a seed plays, and its fault if it has one."""
    task, trial = divmod(seed, SEEDS_PER_TASK)
    script = SCRIPTS[task]
    return script, script.faults[trial - 1] if trial else None
