"""``screengauge corpus label``."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from screengauge.errors import UsageError


def label(
    corpus: Annotated[
        Path, typer.Argument(metavar="CORPUS", help="A corpus, or a folder of screenshots to make one from.")
    ],
    by: Annotated[str, typer.Option(metavar="NAME", help="Who is labelling, for the datasheet.")] = "person",
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="Default: the corpus's last, or any free one.")
    ] = 0,
    new_secret: Annotated[
        bool, typer.Option("--new-secret", help="Change the secret in the page's address.")
    ] = False,
) -> None:
    """Serve a page, on this machine only, for labelling and reviewing frames."""
    from screengauge.cli.console import say
    from screengauge.collect.labelling.editor import LabelEditor
    from screengauge.collect.labelling.server import open_server
    from screengauge.corpus.editing import labels_file
    from screengauge.corpus.formats.records import IMAGE_SUFFIXES

    notes: list[str] = []
    if corpus.is_file() and corpus.suffix.lower() in IMAGE_SUFFIXES:
        raise UsageError(f"{corpus} is one image; give the folder that holds your screenshots")
    if corpus.is_dir() and not (corpus / "frames.jsonl").exists():
        from screengauge.collect.labelling.screenshots import corpus_for
        from screengauge.execution.capacity import usable_cores

        corpus = corpus_for(corpus, usable_cores(), notes.append)
    editor = LabelEditor(labels_file(corpus), by)
    editor.revisions()  # Labels that cannot be read are an error now, and not in the page.
    with open_server(editor, port, new_secret, say) as server, suppress(KeyboardInterrupt):
        say("\n".join([f"Open {server.address}", *notes, "Every edit is saved at once. Ctrl-C stops."]))
        server.serve_forever()
