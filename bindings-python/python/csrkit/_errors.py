"""The two kinds of error."""

from ._results import Report


class InputError(ValueError):
    """Input that cannot be read, a wrong call, or an unusable CA."""

    __module__ = "csrkit"


class Refused(Exception):  # noqa: N818 (it has this name in every language)
    """A request that was judged, and gets no certificate."""

    __module__ = "csrkit"

    report: Report
    """The verdict, and every finding."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.report), vars(self)


def wrong_type(name: str, wanted: str, given: object) -> InputError:
    """Names only the type of what was given, since the value may be a secret."""
    return InputError(f"{name} must be {wanted}, not {type(given).__name__}")
