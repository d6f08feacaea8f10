"""Write docs/schemas/ from the protocol's classes. A test fails when the two differ."""

from pathlib import Path

from screengauge.agents.command.messages import schemas

for name, content in schemas().items():
    (Path(__file__).parents[1] / "docs" / "schemas" / name).write_bytes(content)
