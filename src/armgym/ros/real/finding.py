"""The result of one check of a real arm's set-up."""

from typing import NamedTuple


class Finding(NamedTuple):
    """What was seen or, if the check failed, what to do."""

    subject: str
    passed: bool
    text: str

    def __str__(self) -> str:
        return f"{'ok' if self.passed else 'FAILED':6} {self.subject:7} {self.text}"
