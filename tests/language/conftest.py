import pytest

from harness.command import COMMAND


@pytest.fixture(autouse=True, scope="session")
def command_under_test():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOWERING", str(COMMAND))
        yield
