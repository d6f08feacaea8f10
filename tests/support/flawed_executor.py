"""An executor written apart from the reference one. It is sound, but for the flaw that its argument names."""

import json
import os
import select
import sys
import threading
import time

from Xlib import XK, X
from Xlib.display import Display
from Xlib.ext.xtest import fake_input
from Xlib.protocol import event

FLAW = sys.argv[1]
hello = json.loads(sys.stdin.readline())
KEYS, BUTTONS = ["w", "Left", "Shift_L", "Control_L", "Caps_Lock"], [1, 3, 8]


def code(server, name):
    return server.keysym_to_keycode(XK.string_to_keysym(name))


def release(server):
    for name in KEYS:
        fake_input(server, X.KeyRelease, code(server, name))
    for number in BUTTONS[: 2 if FLAW == "five-buttons" else 3]:
        fake_input(server, X.ButtonRelease, number)
    if server.screen().root.query_pointer().mask & X.LockMask and FLAW != "leaves-lock":
        for kind in (X.KeyPress, X.KeyRelease):
            fake_input(server, kind, code(server, "Caps_Lock"))
    server.sync()


def press_later(request):
    server = Display()
    for name in request["keys"]:
        fake_input(server, X.KeyPress, code(server, name))
    for number in request["buttons"]:
        fake_input(server, X.ButtonPress, number)
    server.sync()


def watch(death, panic, focus):
    server = Display()
    pause = code(server, hello["panic_key"])
    os.write(ready[1], b"+")
    while not select.select([death] if death else [], [], [], 0.002)[0]:
        panicked = panic and server.query_keymap()[pause // 8] >> pause % 8 & 1
        if panicked or (focus and server.get_input_focus().focus.id != hello["window"]):
            break
    os.write(ended[1], b"+")
    time.sleep(0.4 * (FLAW == "slow"))
    release(server)


ended, ready, (eof, alive) = os.pipe(), os.pipe(), os.pipe()
death = {"eof": eof, "no-guardian": None}.get(FLAW, os.pidfd_open(os.getpid()))
if not os.fork():
    os.close(alive)
    os.close(1)
    try:
        watch(death, FLAW not in ("no-panic", "panic-in-core", "timer"), FLAW != "no-focus")
    finally:
        os._exit(0)
os.read(ready[0], 1)
if FLAW == "panic-in-core":
    threading.Thread(target=watch, args=(None, True, False), daemon=True).start()
    os.read(ready[0], 1)
server = Display()
print(json.dumps({"id": 0, "pid": os.getppid() if FLAW == "foreign-pid" else os.getpid()}), flush=True)
for request in map(json.loads, sys.stdin):
    reply, method = {"id": request["id"]}, request["method"]
    refuses = FLAW == "idle" or (FLAW != "presses-on" and select.select([ended[0]], [], [], 0)[0])
    if hello["dry_run"]:
        window = server.create_resource_object("window", hello["window"])
        if method == "press" and FLAW == "dry-tap":
            fake_input(server, X.ButtonPress, 1)
            fake_input(server, X.ButtonRelease, 1)
        if method == "move" and FLAW == "dry-warp":
            window.warp_pointer(request["x"], request["y"])
        if method == "press" and FLAW == "dry-send":
            places = dict.fromkeys(("root_x", "root_y", "event_x", "event_y", "state", "time", "child"), 0)
            key = event.KeyPress(detail=25, root=window, window=window, same_screen=1, **places)
            window.send_event(key, X.KeyPressMask)
    elif method == "press" and FLAW == "queues":
        threading.Timer(0.2, press_later, [request]).start()
    elif method == "press" and not refuses:
        for name in request["keys"]:
            fake_input(server, X.KeyPress, code(server, name))
        for number in request["buttons"] * (FLAW != "keys-only"):
            fake_input(server, X.ButtonPress, number)
        if FLAW in ("taps", "timer"):
            server.sync()
            threading.Timer(0.2 * (FLAW == "timer"), release, [Display()]).start()
            time.sleep(0.1 * (FLAW == "taps"))
    elif method == "release" or (method == "stop" and FLAW != "no-stop"):
        release(server)
    elif method == "spawn":
        reply["pid"] = os.fork()
        if not reply["pid"]:
            time.sleep(30)
            os._exit(0)
    server.sync()
    print(json.dumps(reply), flush=True)
