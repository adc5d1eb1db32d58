import pytest


@pytest.fixture
def world(world):
    """These tests are about what precedes an operation, so they need not poll through its minutes."""
    world.stage("slow-operation", seconds=1, times=None)
    return world
