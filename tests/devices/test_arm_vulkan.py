import pytest
from networks import NETWORKS

from harness.arm_vulkan import open_arm_vulkan


@pytest.mark.parametrize(("flags", "tolerance"), [((), 2e-4), (("--quantize", "int8"), 0.06)])
@pytest.mark.parametrize("name", NETWORKS)
def test_arms_converter_and_emulation_take_a_tosa_file(convert, name, flags, tolerance):
    convert(NETWORKS[name], "tosa", *flags, suffix=".tosa").assert_computes(open_arm_vulkan, tolerance)
