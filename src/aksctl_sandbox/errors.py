"""The errors that the package raises, and the refusals that the simulated services answer with."""

from typing import Any, Literal

Envelope = Literal["wrapped", "bare", "graph", "oauth", "text"]


class SandboxError(Exception):
    """Bad input, unusable saved state, or a server that is not running."""


class ConnectionLost(ConnectionError):
    """A staged fault dropped the connection; the request may have been carried out."""


class Refusal(Exception):
    """An error reply. Handlers raise it before they change anything."""

    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        *,
        envelope: Envelope = "wrapped",
        headers: dict[str, str] | None = None,
        **fields: Any,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.message = message
        self.envelope = envelope
        self.headers = headers or {}
        self.fields = fields

    def document(self) -> dict[str, Any] | str:
        error = {"code": self.code, "message": self.message, **self.fields}
        if self.envelope == "bare":
            return {"details": None, "subcode": "", **error}
        if self.envelope == "oauth":
            return {"error": self.code, "error_description": self.message, **self.fields}
        if self.envelope == "text":
            return f"<html><body><h1>{self.status}</h1><p>{self.message}</p></body></html>"
        if self.envelope == "graph":
            error["innerError"] = {}
        return {"error": error}


def aks_refusal(code: str, message: str, status: int = 400, **fields: Any) -> Refusal:
    """AKS's own errors have no `error` wrapper."""
    return Refusal(status, code, message, envelope="bare", **fields)


def not_simulated(what: str) -> Refusal:
    # 400 rather than 501, so that no client takes it for a passing failure and retries.
    return Refusal(400, "NotSimulated", f"The sandbox does not simulate {what}.")
