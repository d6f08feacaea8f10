"""The reference executor: ``python -m screengauge.desktop.executor``. docs/safety.md has its protocol.

It imports little, since a large process takes long to die.
"""
