"""The checksum equals zlib's, and a file that cannot be read is an error."""

import random
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "data")
    for size in 0, 1, 256 * 1024, 3_000_001:
        path.write_bytes(random.Random(size).randbytes(size))
        printed = subprocess.check_output([sys.argv[1], path], text=True)
        assert printed == f"{zlib.adler32(path.read_bytes()):08x}\n", size
    for unreadable in folder, Path(folder, "missing"):
        result = subprocess.run([sys.argv[1], unreadable], capture_output=True, text=True, check=False)
        assert result.returncode == 1 and "cannot read" in result.stderr, result
