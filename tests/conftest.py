import time

import pytest
from browsing import chromium
from constructed import busy
from helpers import SAMPLES
from hypothesis import HealthCheck, Phase, settings
from pins import Pins

import forensics

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--update-pins", action="store_true", help="Rewrite the pinned results from what the code gives.")


@pytest.fixture(scope="session")
def pins(pytestconfig):
    return Pins(pytestconfig.getoption("--update-pins"))


def _isolate(patch, home):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "T3CODE_HOME", "XDG_DATA_HOME", "OPENCODE_DB", "FORCE_COLOR"):
        patch.delenv(name, raising=False)
    for name in (
        "APPDATA",
        "LOCALAPPDATA",
        "XDG_CONFIG_HOME",
        "CLAUDE_CODE_DIAGNOSTICS_FILE",
        "CURSOR_DATA_DIR",
        "OPENCLAW_STATE_DIR",
        "PI_CODING_AGENT_DIR",
        "PI_CODING_AGENT_SESSION_DIR",
    ):
        patch.delenv(name, raising=False)
    patch.delenv("GEMINI_CLI_HOME", raising=False)
    for name in ("CI", "GITHUB_ACTIONS", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION"):
        patch.delenv(name, raising=False)
    patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each process that a test starts compiles the package
    for name in ("HOME", "USERPROFILE"):
        patch.setenv(name, str(home))
    patch.setenv("FORENSICS_CACHE_DIR", str(home / "cache"))
    patch.setenv("FORENSICS_STATE_DIR", str(home / "state"))
    patch.setenv("FORENSICS_DATA_DIR", str(home / "data"))
    patch.chdir(home)


@pytest.fixture(scope="session", autouse=True)
def _shared_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        _isolate(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test can reach the real user's logs, settings or cache."""
    folder = tmp_path_factory.mktemp("home")
    _isolate(monkeypatch, folder)
    return folder


@pytest.fixture(scope="session")
def _index_of_the_samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FORENSICS_CACHE_DIR", str(folder))
        forensics.scan(SAMPLES)
    return folder


@pytest.fixture
def warm_index(_index_of_the_samples, home, monkeypatch):
    """Planning the rules' SQL costs as much for one small log as for all the samples, so they are judged once.

    It is for tests of what is found and shown. A test of reading, of the index or of a process starts without one.
    """
    monkeypatch.setenv("FORENSICS_CACHE_DIR", str(_index_of_the_samples))


@pytest.fixture
def in_new_york():
    if not hasattr(time, "tzset"):
        pytest.skip("needs POSIX")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    """Enough to be worth a pool of workers."""
    folder = tmp_path_factory.mktemp("large")
    for _ in range(1500):
        busy().queue("enqueue", "Wait.").result().wait(60).resume().save(folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    yield browser.visit
    trouble, browser.trouble[:] = list(browser.trouble), []
    assert trouble == []
