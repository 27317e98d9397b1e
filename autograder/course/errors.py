"""The errors that users are meant to read."""


class CourseError(Exception):
    """Something the user can put right. The message names the cause; no traceback is shown."""

    status = 400  # as HTTP would put it

    def __init__(self, message: str, command_line_advice: str = "") -> None:
        super().__init__(message)
        self.command_line_advice = command_line_advice


class NotAllowed(CourseError):
    """The course's rules forbid it."""

    status = 403


class Conflict(CourseError):
    """What the user was looking at has changed since."""

    status = 409


class UnusableUpload(CourseError):
    """The files are not work on this assignment."""

    status = 422
