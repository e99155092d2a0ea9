"""Writing a file so that an interruption or a full disk leaves the old one whole."""

import os
import shutil
import tempfile
from pathlib import Path


def replace_bytes(path: Path, data: bytes) -> None:
    """Keeps the file's permissions, and writes through a symbolic link."""
    target = path.resolve()
    handle, temporary = tempfile.mkstemp(dir=target.parent, prefix=".propto-")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(handle)
        shutil.copymode(target, temporary)
        os.replace(temporary, target)
    finally:
        Path(temporary).unlink(missing_ok=True)
