"""Start the server, or say why this interpreter cannot. Any version of Python can read this file."""

import json
import sys

unfit = ""
if sys.version_info < (3, 10):
    unfit = "it is Python " + sys.version.split()[0] + "; use 3.10 or later"
else:
    try:
        import numpy  # noqa: F401
    except Exception as error:
        unfit = "it cannot import numpy (" + str(error).strip() + "); install numpy in that environment"

sys.stdin.readline()
sys.stdout.write("\n" + json.dumps({"pickled": "", "unfit": unfit}) + "\n")
sys.stdout.flush()
if not unfit:
    from screengauge.agents.guest.server import main

    main()
