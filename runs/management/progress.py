from typing import Any, Self

from tqdm import tqdm


class ProgressBars:
    """One bar a stage on standard error; one line a stage when that is not a terminal."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream
        self.stage = ""
        self.bar: tqdm[Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage != self.stage:
            self.close()
            self.stage = stage
            if not self.stream.isatty():
                self.stream.write(f"{stage}...\n")
            shape = "{desc:<10} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
            self.bar = tqdm(
                desc=stage, total=total, file=self.stream, disable=None, bar_format=shape
            )
        if self.bar is not None and not self.bar.disable:
            self.bar.update(done - self.bar.n)
