"""`agent:FILE.toml`: an agent behind HTTP, stateless or with a session for each conversation."""

import json
import os
from pathlib import Path
from typing import Any

from unlost.chat import Reply, Request
from unlost.errors import Fault, InputError, ModelError
from unlost.models.agents.base import Agent, Session
from unlost.models.agents.replies import as_reply
from unlost.models.agents.service_file import ENV, Step, read_service
from unlost.models.agents.template import fill_json, fill_text, find, for_url, names_in
from unlost.models.http import Client
from unlost.models.provider import ModelOptions
from unlost.models.spec import Spec
from unlost.text import digest, one_line

_GONE = (404, 410)


class ServiceAgent(Agent):
    client: Client | None = None

    def __init__(self, spec: Spec, options: ModelOptions) -> None:
        super().__init__(spec, options)
        self.service = read_service(Path(spec.name))
        self.version = self.service.version or f"file-{digest(self.service)}"
        self.holds_history = self.service.holds_history
        self.gets_tools = "tools" in self.service.uses()
        self.gets_temperature = "temperature" in self.service.uses()
        self.secrets: dict[str, str] = {}
        self.has_replied = False

    @property
    def endpoint(self) -> str:
        return self.service.url

    async def open(self) -> None:
        names = sorted(name for name in self.service.uses() if name.startswith(ENV))
        self.secrets = {name: self._secret(name) for name in names}
        # As they are, and as a service might quote them back.
        forms = [form for raw in self.secrets.values() for form in (raw, for_url(raw), json.dumps(raw)[1:-1])]
        # Sessions keep the time themselves, since whose fault a timeout is depends on the step.
        self.client = Client(self.spec.text, self.service.url, {}, forms, 2 * self.options.timeout + 1)
        await self.client.open()

    async def close(self) -> None:
        if self.client:
            await self.client.close()

    def new_session(self, name: str) -> Session:
        return _Session(name, self)

    def _secret(self, name: str) -> str:
        variable = name.removeprefix(ENV)
        value = os.environ.get(variable)
        if not value:
            raise InputError(f"{self.spec.name} needs the environment variable {variable}; set it")
        if name in names_in(self.service.headers) and not _fits_a_header(value):
            raise InputError(f"{variable} holds a line break or an odd character; set it again")
        return value


class _Session(Session):
    def __init__(self, name: str, agent: ServiceAgent) -> None:
        super().__init__(name)
        self._agent = agent
        self._spec = agent.spec.text
        self._service = agent.service
        self._values: dict[str, Any] = dict(agent.secrets)
        if not (agent.service.setup and agent.service.setup.session):
            self._values["session"] = name

    async def set_up(self, request: Request) -> None:
        step = self._service.setup
        if step is None:
            return
        self._take(request)
        if step.session is None:
            await self._tell(step, "set-up")
            return
        session = _optional(await self._ask(step, "set-up"), step.session)
        # No escaping keeps `..` from being a step up in a URL.
        if type(session) not in (str, int) or not _fits_a_header(str(session)) or session in ("", ".", ".."):
            raise ModelError(
                f"{self._spec} gave no usable session id at {step.session!r}; check `session` in [setup]",
                "rejected",
            )
        self._values["session"] = session

    async def reply(self, request: Request) -> Reply:
        self._take(request)
        try:
            response = await self._ask(self._service.turn)
        except ModelError as error:
            error.fault = self._fault_in_a_turn(error)
            raise
        reply = self._read(response)
        self._agent.has_replied = True
        return reply

    async def tear_down(self) -> None:
        if self._service.teardown and "session" in self._values:
            try:
                await self._tell(self._service.teardown, "tear-down")
            except ModelError as error:
                if error.status not in _GONE or not self._agent.has_replied:
                    raise

    def _take(self, request: Request) -> None:
        """Give the placeholders their values."""
        messages = request.messages
        start = max((at + 1 for at, message in enumerate(messages) if message.role == "assistant"), default=0)
        system = "\n\n".join(message.text for message in messages if message.role == "system")
        roles = ("system", "user") if self._service.turn.prepend_system else ("user",)
        history = [message.to_dict() for message in messages]
        self._values |= {
            "system": system,
            "message": "\n\n".join(message.text for message in messages[start:] if message.role in roles),
            "messages": history,
            "new_messages": history[start:],
            "tools": request.tools,
            "temperature": request.temperature,
            "max_tokens": request.max_tokens,
            "seed": request.seed,
        }

    async def _ask(self, step: Step, name: str = "") -> Any:
        assert self._agent.client, "open() comes first"
        values = self._values
        headers = {
            header: fill_text(template, values)
            for header, template in self._service.headers.items()
            if values.keys() >= set(names_in(template))  # the set-up may come before there is a session
        }
        path, body = fill_text(step.path, values, for_url), fill_json(step.body, values)
        try:
            return await self._agent.client.post(path, body, _whole, method=step.method, headers=headers)
        except ModelError as error:
            said = str(error).replace(
                "the model's name and the URL", f"`url` and `path` in {self._agent.spec.name}"
            )
            error.args = (f"in a {name}, {said}" if name else said,)
            raise

    async def _tell(self, step: Step, name: str) -> None:
        """Make a request whose response is not read, and so need not be JSON."""
        try:
            await self._ask(step, name)
        except ModelError as error:
            if not (error.status and 200 <= error.status < 300):
                raise

    def _fault_in_a_turn(self, error: ModelError) -> Fault:
        # A body that names an overflow, a wrong key or a spent quota says more than the status.
        if error.status in self._service.turn.crash_statuses and error.fault in ("transient", "rejected"):
            return "crash"
        if error.status in _GONE and self._agent.has_replied and "session" in self._service.uses():
            return "transient"  # the URL is known to be right, so the service has lost the session
        return error.fault

    def _read(self, response: Any) -> Reply:
        turn = self._service.turn
        if failure := _optional(response, turn.error):
            raise ModelError(f"{self._spec} reported an error: {one_line(str(failure), 300)}", "crash")
        # What does not fit the file is not scored: a mistyped path would give every conversation a 0.
        try:
            said = find(response, turn.reply)
            said = str(said) if type(said) in (int, float) else said
            message = said if isinstance(said, dict) else {"content": said}
            reported = {
                "actions": _optional(response, turn.actions),
                "usage": _optional(response, turn.usage),
            }
            return as_reply(message | {key: value for key, value in reported.items() if value is not None})
        except LookupError:
            problem = f"nothing at {turn.reply!r} in {one_line(json.dumps(response), 200)}"
        except ValueError as error:
            problem = one_line(str(error), 300)
        raise ModelError(f"{self._spec} answered with {problem}; check the paths in [turn]", "rejected")


def _whole(response: Any) -> Any:
    return response


def _optional(response: Any, path: str | None) -> Any:
    try:
        return None if path is None else find(response, path)
    except LookupError:
        return None


def _fits_a_header(text: str) -> bool:
    return text.isascii() and text.isprintable()
