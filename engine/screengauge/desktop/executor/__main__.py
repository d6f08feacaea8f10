import sys

if sys.platform == "linux":
    from screengauge.desktop.executor.front import main

    main()
