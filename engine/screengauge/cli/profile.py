"""``screengauge profile``."""

from screengauge.cli.options import (
    PROFILE_OUT,
    Against,
    AgentFile,
    AlwaysReplaced,
    AsJson,
    Build,
    Commit,
    Corpus,
    FreshOut,
    Processes,
    Split,
    Timeout,
)


def profile(
    corpus: Corpus,
    agent: AgentFile = None,
    against: Against = None,
    commit: Commit = None,
    build: Build = None,
    out: FreshOut = PROFILE_OUT,
    split: Split = None,
    processes: Processes = 6,
    timeout: Timeout = 60,
    replace: AlwaysReplaced = False,
    as_json: AsJson = False,
) -> None:
    """What did a perception change do, to time, memory and accuracy?"""
    from screengauge.cli.console import progress, say, show_checks
    from screengauge.suites.profile import measure as profiling

    checks = profiling.profile(
        corpus,
        agent,
        out,
        against=against,
        commit=commit,
        build=build,
        split=split,
        processes=processes,
        timeout=timeout,
        say=say,
        progress=progress,
    )
    show_checks(checks, as_json)
    say(f"Open {out / 'trace.json'} in Perfetto to see each call.")
