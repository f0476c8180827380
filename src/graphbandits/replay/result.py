"""What every replay gives, whether of a log, of ratings, of influence or of roads."""

from abc import ABC, abstractmethod
from typing import Any

from graphbandits.report.page import Page
from graphbandits.report.sections import LineChart


class ReplayResult(ABC):
    """A replay that has been played, in each form that a command can ask for."""

    @abstractmethod
    def as_data(self) -> dict[str, Any]:
        """As JSON has it."""

    @abstractmethod
    def text(self) -> str: ...

    @abstractmethod
    def chart(self) -> LineChart: ...

    @abstractmethod
    def page(self, file_name: str, command: str) -> Page:
        """`command` plays the replay again."""
