import os

import pytest
import torch
from checkpoints import concretenet_checkpoint, ess3d_checkpoint, golden  # noqa: F401
from dataset_files import scannet  # noqa: F401
from hypothesis import settings
from rooms import SampleRoom
from skip_policy import pytest_make_collect_report, pytest_runtest_makereport  # noqa: F401

from vg3d_ros import Grounder

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def room():
    return SampleRoom()


@pytest.fixture(scope="session")
def grounder():
    return Grounder()


@pytest.fixture(scope="session")
def scene(grounder, room):
    return grounder.encode(room.xyz, room.rgb)
