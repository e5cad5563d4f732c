import pytest
import torch

from harness.command import COMMAND

torch.set_num_threads(1)  # a forked child would wait for OpenMP threads that only its parent has


@pytest.fixture(autouse=True, scope="session")
def command_under_test():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOWERING", str(COMMAND))
        yield
