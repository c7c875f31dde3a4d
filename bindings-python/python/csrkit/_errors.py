"""The errors that the package raises."""

from typing import Any

from ._results import ErrorCode, Report


class InputError(ValueError):
    """Input that cannot be read, a wrong call, or an unusable CA."""

    __module__ = "csrkit"

    code: ErrorCode
    """A stable name for the cause."""
    option: str | None
    """The option or the argument at fault."""
    reason: str
    """The message without the options that it ends in, for a program that has its own names for them."""

    def __init__(
        self, *args: object, code: ErrorCode = "wrong-call", option: str | None = None, reason: str = ""
    ) -> None:
        super().__init__(*args)
        self.code = code
        self.option = option
        self.reason = reason or str(self)

    def to_dict(self) -> dict[str, Any]:
        """Returns its class's name, its message and its fields, ready for `json.dumps`."""
        fields = {"code": self.code, "option": self.option, "reason": self.reason}
        return {"name": type(self).__name__, "message": str(self)} | fields


class AuthorityError(InputError):
    """A fault of the CA or its key, and so not of whoever made the request."""

    __module__ = "csrkit"

    transient: bool
    """Whether the same call may succeed later."""

    def __init__(
        self,
        *args: object,
        code: ErrorCode = "key-failed",
        option: str | None = None,
        reason: str = "",
        transient: bool = False,
    ) -> None:
        super().__init__(*args, code=code, option=option, reason=reason)
        self.transient = transient

    def to_dict(self) -> dict[str, Any]:
        """Returns the fields of an `InputError`, and `transient`."""
        return super().to_dict() | {"transient": self.transient}


class Refused(Exception):  # noqa: N818 (it has this name in every language)
    """A request that was judged, and gets no certificate."""

    __module__ = "csrkit"

    report: Report
    """The verdict, and every finding."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report

    def to_dict(self) -> dict[str, Any]:
        """Returns its class's name, its message and its report, ready for `json.dumps`."""
        return {"name": type(self).__name__, "message": str(self), "report": self.report.to_dict()}

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.report), vars(self)


def input_error(plain: dict[str, Any]) -> InputError:
    """The native module calls this for each error."""
    details = {"code": plain["code"], "option": plain["option"], "reason": plain["reason"]}
    if plain["isAuthority"]:
        return AuthorityError(plain["message"], transient=plain["transient"], **details)
    return InputError(plain["message"], **details)


def refused(message: str, report: dict[str, Any]) -> Refused:
    """The native module calls this for each request that is refused."""
    return Refused(message, Report._from_json(report))


def wrong_type(name: str, wanted: str, given: object) -> InputError:
    """Names only the type of what was given, since the value may be a secret."""
    return InputError(f"{name} must be {wanted}, not {type(given).__name__}", code="option-type", option=name)
