import os
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    """A private cache, and a git whose github.com is the folder `hosted`, at first empty."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    # Not through GIT_CONFIG_GLOBAL, which git reads only from 2.32 on.
    (tmp_path / ".gitconfig").write_text(
        f'[url "{(tmp_path / "hosted").as_uri()}/"]\ninsteadOf = https://github.com/\n'
        "[uploadpack]\nallowFilter = true\n"
        "[user]\nname = test\nemail = test@example.invalid\n"
    )
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture
def real_data():
    folder = os.environ.get("SDP_HOOK_DATA")
    if not folder:
        pytest.skip("SDP_HOOK_DATA does not name the folder of the public data sets")
    return Path(folder)
