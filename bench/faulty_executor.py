"""The reference executor, which from its Nth press on drops its presses, or makes them elsewhere."""

import json
import subprocess
import sys


def main(fault: str, sound_presses: int) -> None:
    command, pipe = [sys.executable, "-m", "screengauge.desktop.executor"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1) as real:
        assert real.stdin is not None
        assert real.stdout is not None
        for request in map(json.loads, sys.stdin):
            if sound_presses <= 0 and (fault, request["method"]) == ("dropped", "press"):
                request["buttons"] = []
            if sound_presses <= 0 and (fault, request["method"]) == ("scaled", "move"):
                request |= {axis: round(request[axis] / 1.25) for axis in "xy"}
            sound_presses -= request["method"] == "release"
            real.stdin.write(json.dumps(request) + "\n")
            print(real.stdout.readline(), end="", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
