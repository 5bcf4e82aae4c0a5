import os

import pytest

from support import GHC_VERSION, PUBLIC_LOGS, SANITIZED, VIEWERS

AVAILABLE = {
    "modern_ghc": GHC_VERSION >= (9, 4),
    "old_ghc": GHC_VERSION < (9, 4),
    "public_logs": PUBLIC_LOGS.is_dir(),
    "unsanitized": not SANITIZED,
    "viewers": (VIEWERS / "node_modules").is_dir(),
}


def pytest_runtest_setup(item):
    """CI deselects what another of its runs covers, so there a skip is a failure."""
    for marker, available in AVAILABLE.items():
        if item.get_closest_marker(marker) and not available:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {marker}")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
