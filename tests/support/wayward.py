"""A command agent that does what each description says. Its argument names a fault that it always has."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

fault = sys.argv[-1]
for line in sys.stdin:
    request = json.loads(line)
    verb, _, rest = request.get("description", "").partition(" ")
    response = {"id": request["id"], "point": [20, 20]}
    if request["method"] == "hello":
        print("waking up", file=sys.stderr)
        methods = ["direct", "marks", "perceive"] if fault in ("marks", "ghost") else ["direct"]
        response = {"id": 0, "protocol": 2 if fault == "future" else 1, "methods": methods, "annotated": True}
        if fault == "stillborn":
            sys.exit("no weights here")
    elif request["method"] == "perceive":
        response = {"id": request["id"], "marks": [{"number": 4, "box": [10, 10, 30, 30], "click": [20, 20]}]}
    elif request["method"] == "marks":
        response = {"id": request["id"], "mark": 99 if fault == "ghost" else 4, "reply": json.dumps(request)}
        plain, annotated = (Path(request[name]["path"]).read_bytes() for name in ("frame", "annotated"))
        assert plain != annotated or not request["marks"]
    elif request["method"] != "direct" and fault != "obliging":
        response = {"id": request["id"], "error": "unknown method"}
    elif verb == "crash":
        sys.exit("last words")
    elif verb == "hang":
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        print("pids", os.getpid(), child.pid, file=sys.stderr)
        time.sleep(600)
    elif verb == "flood":
        print("x" * 2**20, file=sys.stderr)
    elif verb == "say":
        response = {"id": request["id"]} | json.loads(rest)
    elif verb == "chatter" or fault == "chatty":
        print("Loading...")
    print(json.dumps(response), flush=True)
if fault == "clingy":
    time.sleep(600)
