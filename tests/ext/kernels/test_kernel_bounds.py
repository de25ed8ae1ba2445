import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_kernels_touch_nothing_past_an_array_or_a_packet(tmp_path):
    # In C, because Python cannot place a bytes object at the end of a page.
    headers, program = HERE.parents[2] / "src/tightwire/_ext", tmp_path / "bounds"
    build = ["cc", "-std=c11", "-I", headers, HERE / "bounds.c", "-o", program, "-lm"]
    subprocess.run(build, check=True)
    subprocess.run([program], check=True)
