"""Passwords are shown once and stored nowhere, so each is minted for the request that carries it."""

from collections.abc import Callable
from dataclasses import replace

from aksctl.cloud.errors import CloudError
from aksctl.engine.retries import Retries
from aksctl.kinds import kind_for
from aksctl.kinds.reader import Reader
from aksctl.model.report import Finding
from aksctl.model.step import Request, Situation, Step
from aksctl.model.values import Password, Secret, atoms, replaced


class Passwords:
    def __init__(self, reader: Reader, retries: Retries, findings: list[Finding]) -> None:
        self._reader = reader
        self._retries = retries
        self._findings = findings
        self._minted: dict[Password, tuple[str, Secret]] = {}

    async def fill(self, step: Step, user: Situation) -> Request:
        """The step's request with real passwords. A retry carries the same ones."""
        wanted = {atom for atom in atoms(step.request.body) if isinstance(atom, Password)}
        for password in wanted - self._minted.keys():
            self._minted[password] = await self._mint(password, step, user)
            if user.live is None:  # What an earlier try minted for a resource that is not there cannot be in use.
                await self.drop_superseded(user)
        body = replaced(step.request.body, lambda atom: self._minted[atom][1] if isinstance(atom, Password) else atom)
        return replace(step.request, body=body)

    async def drop_superseded(self, user: Situation) -> None:
        """Once the new passwords are in use, the user's older ones are not."""
        await self._sweep(user, lambda key, new: key != new)

    async def drop_unused(self, user: Situation) -> None:
        """Azure refused every request that carried the new passwords."""
        await self._sweep(user, lambda key, new: key == new)

    async def _mint(self, password: Password, step: Step, user: Situation) -> tuple[str, Secret]:
        kind = kind_for(password.type)
        while True:
            try:
                key, secret = await kind.mint(self._reader, password.application, user)
            except CloudError as error:
                if (patience := kind.patience(error, user, step)) is None:
                    raise
                await self._retries.pause(patience, error)
            else:
                return key, Secret(secret)

    async def _sweep(self, user: Situation, is_unused: Callable[[str, str], bool]) -> None:
        for password, (new, _) in self._minted.items():
            try:
                await kind_for(password.type).sweep(
                    self._reader,
                    password.application,
                    user,
                    lambda key, new=new: is_unused(key, new),  # type: ignore[misc]
                )
            except CloudError as error:
                message = f"An unused password may remain on {password.application}: {error}"
                self._findings.append(user.finding("warning", "password", message, "Remove it in Entra."))
