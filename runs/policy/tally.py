"""A head-to-head's count. A problem goes to the side that alone solved it, else to the better."""

from typing import NamedTuple


class Won(NamedTuple):
    """The problems that go to one side."""

    only_solved: int
    # Of those that both solved.
    better: int
    # How many of `better` are too close to call.
    too_close: int

    @property
    def total(self) -> int:
        return self.only_solved + self.better


class Tally(NamedTuple):
    first: Won
    second: Won
    # All of them, with ties and those that neither solved.
    problems: int
    # Solved by one side, and yet no loss for the other: a reference that was not timed, say.
    not_compared: int = 0

    @property
    def net_wins(self) -> int:
        return self.first.total - self.second.total

    def sentences(self, first: str, second: str, noun: str, comparative: str) -> str:
        """Of the sides with these names. `comparative` is a word such as `faster`."""
        whole = f"{self.problems:,} {noun}{'' if self.problems == 1 else 's'}"
        told = [
            f"{first} beats {second} on {self.first.total:,} of {whole}"
            f"{_how(self.first, comparative)}.",
            f"{second} beats {first} on {self.second.total:,}{_how(self.second, comparative)}.",
        ]
        if self.not_compared:
            told.append(
                f"Counted for neither: {self.not_compared:,} with no ranked result to compare with."
            )
        return " ".join(told)


def _how(won: Won, comparative: str) -> str:
    text = f", {won.too_close:,} of them too close to call" if won.too_close else ""
    if won.only_solved:
        text += f": {won.only_solved:,} that only it solved"
        if won.better:
            text += f", and {won.better:,} where it is {comparative}"
    return text
