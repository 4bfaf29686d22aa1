"""Load from wrk. Its percentiles allow for the requests that a stall kept it from sending."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from tempfile import NamedTemporaryFile

from brier_cup.core.errors import Refused

MS = {"us": 0.001, "ms": 1, "s": 1000, "m": 60_000}
COUNTING = """
count = 0
request = function()
    count = count + 1
    return wrk.format(nil, wrk.path .. count)
end
"""


@dataclass(frozen=True)
class Load:
    rate: float
    failed: int
    p99_ms: float


def load(url: str, encoding: str, *, connections: int = 16, seconds: int = 3) -> Load:
    """If the address ends in `=`, each request adds a number of its own."""
    if not shutil.which("wrk"):
        raise Refused("This measure needs wrk on the path.")
    command = ["wrk", "--threads=1", f"--connections={connections}", f"--duration={seconds}s"]
    command += ["--timeout=60s", "--latency", f"--header=Accept-Encoding: {encoding}"]
    with NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(COUNTING)
        script.flush()
        command += [f"--script={script.name}"] * url.endswith("=")
        report = subprocess.run([*command, url], capture_output=True, text=True, check=True).stdout
    trouble = " ".join(re.findall(r"(?:Socket errors|3xx responses):(.*)", report))
    [rate] = re.findall(r"Requests/sec:\s+([\d.]+)", report)
    [(p99, unit)] = re.findall(r"^ +99% +([\d.]+)(\w+)", report, re.MULTILINE)
    return Load(float(rate), sum(map(int, re.findall(r"\d+", trouble))), float(p99) * MS[unit])
