"""``screengauge corpus label``."""

from contextlib import suppress
from typing import Annotated

import typer

from screengauge.cli.options import Corpus


def label(
    corpus: Corpus,
    by: Annotated[str, typer.Option(metavar="NAME", help="Who is labelling, for the datasheet.")] = "person",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="Default: any free one.")] = 0,
) -> None:
    """Serve a page, on this machine only, for labelling and reviewing frames."""
    from screengauge.cli.console import say
    from screengauge.collect.labelling.editor import LabelEditor
    from screengauge.collect.labelling.server import LabellingServer
    from screengauge.corpus.editing import labels_file

    editor = LabelEditor(labels_file(corpus), by)
    editor.frames()  # Labels that cannot be read are an error now, and not in the page.
    with LabellingServer(editor, port) as server, suppress(KeyboardInterrupt):
        say(f"Open {server.address}\nEvery edit is saved at once. Ctrl-C stops.")
        server.serve_forever()
