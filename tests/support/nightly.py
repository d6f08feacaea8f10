"""A test in two forms: a quick one for every change, and a long one for ``ci/nightly.sh``."""

import pytest


def quick_and_nightly(name, quick, nightly):
    """Run a test with its argument ``name`` as ``quick``, and under the marker ``nightly`` as the other."""
    forms = pytest.param(quick, id="quick"), pytest.param(nightly, id="nightly", marks=pytest.mark.nightly)
    return pytest.mark.parametrize(name, forms)
