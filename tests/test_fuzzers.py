import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
@pytest.mark.parametrize(("fuzzer", "trials"), [("storage.tampering", 200), ("games.readers.mangling", 3500)])
@pytest.mark.slow
def test_spoiled_files_work_or_are_refused(fuzzer, trials):
    done = subprocess.run([sys.executable, "-m", f"tests.{fuzzer}", str(trials)], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
