"""Shows on a terminal's standard error how far a long read has come."""

import io
import os
import sys
import time
from typing import IO

from rich.console import Console
from rich.progress import DownloadColumn, Progress

SECONDS_BEFORE_BAR = 1.0


class ProgressReader(io.BufferedIOBase):
    """Unlike rich's own reader, it takes a pipe, and shows nothing for a short read."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._bar = Progress(
            *Progress.get_default_columns(),
            DownloadColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        total = os.fstat(file.fileno()).st_size if file.seekable() else 0
        self._task = self._bar.add_task("Reading", total=total or None)
        self._due = time.monotonic() + SECONDS_BEFORE_BAR

    def read(self, size: int | None = -1) -> bytes:
        data = self._file.read(-1 if size is None else size)
        self._bar.advance(self._task, len(data))
        if time.monotonic() >= self._due and sys.stderr.isatty():
            self._bar.start()
        return data

    def close(self) -> None:
        self._bar.live.stop()
        super().close()
