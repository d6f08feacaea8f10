from screengauge.desktop.executor.front import main

main()
