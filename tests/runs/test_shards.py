import json
import shutil

import polars as pl
import pytest

import screengauge as api
from harness import screengauge, write_labels
from screengauge.errors import NoVerdictError, RunFolderError, UsageError
from scripted import frame, scripted


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A whole run, and its three shards in one folder. Two frames repeat one of another session."""
    root = tmp_path_factory.mktemp("shards")
    corpus = root / "corpus"
    frames = [frame(corpus, f"f{i}", *["point 20 20", "mark 1", "point 5 5"][: 1 + i % 3]) for i in range(8)]
    for each in frames[1:3]:
        each["image"] = "f0.png"
    write_labels(corpus, frames)
    agent = scripted(root / "calls")
    whole = api.run_grounding(corpus, agent, root / "whole", workers=1)
    for number in (1, 2, 3):
        api.run_grounding(corpus, agent, root / "parts" / str(number), workers=1, shard=f"{number}/3")
    return root, agent, whole


@pytest.fixture
def shards(made, tmp_path):
    return sorted(shutil.copytree(made[0] / "parts", tmp_path / "parts").iterdir())


def rewrite_header(folder, **fields):
    header = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(header | fields))


def test_merged_shards_are_the_whole_run(made, shards, tmp_path):
    root, _, whole = made
    assert whole.rows["cluster"].count() > 0
    assert sorted(pl.read_parquet(each / "rows.parquet")["frame"].n_unique() for each in shards) == [2, 3, 3]
    for given in (shards[::-1], [tmp_path / "parts"]):
        done = screengauge("merge", *given, "--out", tmp_path / "parts" / "all", "--json")
        assert done.returncode == 0, done.stderr
    merged = api.open_result(tmp_path / "parts" / "all")
    assert merged.rows.equals(whole.rows)
    assert merged.summary == whole.summary
    assert screengauge("compare", root / "whole", tmp_path / "parts" / "all").returncode == 0


def test_a_shard_alone_is_never_judged(made, shards, tmp_path):
    for command in (("gate", "--baseline", made[0] / "whole"), ("baseline", "--out", tmp_path / "b.json")):
        done = screengauge(command[0], shards[0], *command[1:])
        assert (done.returncode, "only shard 1/3" in " ".join((done.stdout + done.stderr).split())) == (
            3,
            True,
        )


def test_missing_repeated_and_unfinished_shards_are_refused(made, shards, tmp_path):
    copy = shutil.copytree(shards[0], tmp_path / "copy")
    for given, cause in (
        (shards[::2], "missing shards: 2/3"),
        ([*shards, copy], "both shard 1/3"),
        ([*shards, shards[1]], "both shard 2/3"),
        ([*shards, made[0] / "whole"], "is a whole run"),
        ([tmp_path / "nowhere"], "not a run folder"),
    ):
        with pytest.raises(RunFolderError, match=cause):
            api.merge(given, tmp_path / "out")
    shutil.copy(shards[0] / "rows.parquet", shards[1])
    with pytest.raises(RunFolderError, match="not its shard's own"):
        api.merge(shards, tmp_path / "out")
    (shards[1] / "rows.parquet").unlink()
    with pytest.raises(NoVerdictError, match="partial run"):
        api.merge(shards, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "change",
    [
        {"runtime": {"script": "2"}},
        {"models": [{"role": "model", "source": "m", "sha256": "0"}]},
        {"corpus_digest": "0"},
        {"commit": "0"},
        {"shard": {"number": 2, "of": 4, "frames": 8}},
    ],
)
def test_unlike_shards_are_refused(shards, change):
    rewrite_header(shards[1], **change)
    with pytest.raises(RunFolderError, match=f"not shards of one run:\n  {next(iter(change))}"):
        api.merge(shards)


def test_the_same_weights_in_another_checkout_are_alike(shards, tmp_path):
    for i, shard in enumerate(shards):
        file = str(tmp_path / f"checkout {i}" / "d.onnx")
        models = [{"role": "text detector", "source": file, "sha256": "0"}]
        rewrite_header(
            shard,
            models=models,
            agent={"kind": "reference", "text_detector": file},
            host={"name": str(i), "system": "", "python": ""},
        )
    assert api.merge(shards).header.shard is None
    for i, shard in enumerate(shards):  # An option of the user's may choose among the files.
        rewrite_header(shard, agent={"kind": "python", "options": {"use": str(tmp_path / f"checkout {i}")}})
    with pytest.raises(RunFolderError, match=r"agent\.options\.use"):
        api.merge(shards)


def test_a_merge_never_replaces_other_rows(shards, tmp_path):
    api.merge(shards, tmp_path / "out")
    rows = pl.read_parquet(shards[0] / "rows.parquet")
    rows.with_columns(outcome=pl.lit("miss")).write_parquet(shards[0] / "rows.parquet")
    with pytest.raises(RunFolderError, match="holds other rows"):
        api.merge(shards, tmp_path / "out")


@pytest.mark.parametrize("shard", ["0/3", "4/3", "1", "1/0", "a/b", "", "1/9"])
def test_a_shard_that_cannot_be_is_refused(made, shard):
    with pytest.raises(UsageError, match="--shard"):
        api.run_grounding(made[0] / "corpus", made[1], shard=shard)
