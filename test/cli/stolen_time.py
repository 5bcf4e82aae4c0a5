"""A virtual machine's host can take the cores away. Samples count that time and CPU clocks do not."""
import os
import tempfile
import time
import warnings
from pathlib import Path


def stolen_seconds():
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def repeated_if_disturbed(test, attempts=3):
    """A failure stands unless the host took over 5% of the machine's time meanwhile. The last always stands."""

    def run():
        for _ in range(attempts - 1):
            began, stolen = time.monotonic(), stolen_seconds()
            try:
                return test()
            except AssertionError as failure:
                share = (stolen_seconds() - stolen) / (time.monotonic() - began) / os.cpu_count()
                if share <= 0.05:
                    raise
                warnings.warn(f"run again, as the host took {share:.0%} of the time: {str(failure)[:200]}")
            os.chdir(tempfile.mkdtemp(dir=Path.cwd()))
        return test()

    return run
