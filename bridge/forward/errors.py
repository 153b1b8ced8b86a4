"""What can go wrong with Forward. The service's own message may quote a request, so it is left out."""


class ForwardError(Exception):
    def __init__(
        self, status: int = 0, code: str = "", request_id: str = "", retry_seconds: float = 0
    ) -> None:
        super().__init__(" ".join(filter(None, [f"HTTP {status}" if status else "", code, request_id])))
        self.status = status
        self.code = code
        self.request_id = request_id
        self.retry_seconds = retry_seconds


class Unreachable(ForwardError):
    """No usable answer came. The call may or may not have taken effect, and may work later."""


class Unauthorized(Unreachable):
    """The token was refused."""


class StorageUnreachable(Unreachable):
    """Forward gave a link to a file, and the host that it names did not hand the file over."""


class Refused(ForwardError):
    """A definite no."""

    @property
    def session_gone(self) -> bool:
        return self.code in ("session_archived", "session_not_found")
