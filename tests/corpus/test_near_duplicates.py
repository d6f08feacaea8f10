"""The search for near-duplicates, against one that compares every pair in full."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from near_duplicates import revisited, scenes, screens, still
from screengauge.corpus import near_duplicates as search


def plain_alike(frames, share):
    wide = frames.astype(np.int16)
    down, across = (np.abs(np.diff(wide, axis=axis)) > 12 for axis in (1, 2))
    detail = (down[:, :, 1:] | across[:, 1:]).sum(axis=(1, 2))
    changed = np.array([(np.abs(wide - each) > 12).sum(axis=(1, 2)) for each in wide])
    return changed <= share * np.maximum.outer(detail, detail)


def plain_originals(alike):
    kept, originals = [], {}
    for i, row in enumerate(alike):
        if (first := next((j for j in kept if row[j]), None)) is None:
            kept.append(i)
        else:
            originals[f"{i:04}"] = f"{first:04}"
    return originals


def drifting(random, count):
    """Each has 40 more cells changed by just over the noise, so that only chains join them."""
    frames = scenes(random, 1).repeat(count, axis=0)
    cells = random.permutation(frames[0].size)
    for i, frame in enumerate(frames.reshape(count, -1)):
        frame[cells[: 40 * i]] += 13
        frame[cells[40 * i : 40 * i + 900]] += 12
    return frames


@pytest.fixture(scope="module")
def frames():
    random = np.random.default_rng(19)
    blank = np.arange(0, 256, 12, np.uint8)[:, None, None] * np.ones(search.THUMBNAIL_SHAPE, np.uint8)
    sorts = scenes(random, 20), screens(random, 60, 2, 1), revisited(random, 150), still(random, 9)
    return random.permutation(np.concatenate([*sorts, drifting(random, 60), blank]))


@pytest.fixture(scope="module")
def alike(frames):
    return plain_alike(frames, search.MOST_CHANGE)


@pytest.fixture(params=[(256, 800), (256, 0), (17, 0)], ids=["few", "blocks", "small blocks"])
def _sizes(request, monkeypatch):
    for name, size in zip(("_BLOCK", "_FEW"), request.param, strict=True):
        monkeypatch.setattr(search, name, size)


def named(frames):
    return {f"{i:04}": cells for i, cells in enumerate(frames)}


@pytest.mark.usefixtures("_sizes")
def test_each_repeat_has_the_original_that_a_plain_search_gives(frames, alike):
    expected = plain_originals(alike)
    assert 100 < len(expected) < len(frames) - 30
    assert search.near_duplicates(reversed(named(frames).items())) == expected


@pytest.mark.usefixtures("_sizes")
def test_groups_are_the_connected_components_of_alike_frames(frames, alike):
    count, expected = connected_components(alike)
    groups = search.near_duplicate_groups(named(frames), {})
    assert count < len(frames) - len(plain_originals(alike))
    assert len(set(zip(expected, groups.values(), strict=True))) == len(set(groups.values())) == count


@pytest.mark.parametrize("share", [0.05, 0.3])
def test_an_index_finds_the_first_frame_that_a_plain_search_does(frames, monkeypatch, share):
    monkeypatch.setattr(search, "_BLOCK", 17)
    index, found = search.ThumbnailIndex(share), {}
    for name, cells in named(frames[:150]).items():
        if original := index.original_of(cells):
            found[name] = original
        else:
            index.add(name, cells)
    assert found == plain_originals(plain_alike(frames[:150], share))


def test_no_frames_have_no_repeats():
    assert (search.near_duplicates([]), search.near_duplicate_groups({}, {})) == ({}, {})
