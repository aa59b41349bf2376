"""A client for any OpenAI-compatible chat endpoint."""

import os
import random
import re
import time
from typing import Any

import httpx2
from pydantic import BaseModel, Field, ValidationError

from apirec.errors import ApirecError, InvalidReplyError, LanguageModelError, describe_invalid
from apirec.progress import log

KEY_VARIABLE = "APIREC_LLM_KEY"
MAX_REPLY_BYTES = 2**20

_ATTEMPTS = 7
_RETRIED = {408, 429, 500, 502, 503, 504, 529}
_LONGEST_WAIT_SECONDS = 120
_MAX_TOKENS = 4096  # leaves a reasoning model room to think, and stops one that rambles
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_EXAMPLE_URL = "http://localhost:11434/v1"


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class LanguageModel:
    """A chat model behind an OpenAI-compatible endpoint. Threads may share it.

    Args:
        name: The model's name at that endpoint.
        url: The endpoint's base address, such as http://localhost:11434/v1.
        key: The endpoint's key. The default is the variable APIREC_LLM_KEY, if it is set.
        timeout: How many seconds to wait for one reply.
    """

    def __init__(self, name: str, url: str, key: str | None = None, timeout: float = 300) -> None:
        self.name = name
        self._url = _chat_url(url)
        self._key = (os.environ.get(KEY_VARIABLE, "") if key is None else key).strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise ApirecError(f"{KEY_VARIABLE} must hold one key, in ASCII and without spaces.")
        self._refused: set[str] = set()
        self._timeout = timeout
        self._http = httpx2.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)),
            trust_env=self._url.host not in _LOOPBACK,  # a proxy must not see what is meant to stay
        )

    def __repr__(self) -> str:
        return f"<LanguageModel {self.name!r} at {self._url.copy_with(query=None)}>"

    def ask[R: BaseModel](
        self, instructions: str, text: str, reply_type: type[R], temperature: float = 0
    ) -> R:
        """The model's reply, validated. After an invalid one it is told the fault, once.

        Args:
            instructions: What to do, and the JSON to reply with.
            text: What to do it to.
            reply_type: The form of a valid reply.
            temperature: How much replies may vary.
        """
        schema = {"name": "reply", "strict": True, "schema": reply_type.model_json_schema()}
        options = {
            "response_format": {"type": "json_schema", "json_schema": schema},
            "temperature": temperature,
            "max_tokens": _MAX_TOKENS,
        }
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
        for _ in range(2):
            reply = self._complete(messages, options)
            try:
                return reply_type.model_validate_json(_json_in(reply))
            except ValidationError as error:
                fault = describe_invalid(error).removesuffix(".")
            messages += [
                {"role": "assistant", "content": reply or "(nothing)"},
                {"role": "user", "content": f"That is not valid: {fault}. Reply with JSON alone."},
            ]
        raise InvalidReplyError(
            self._says(f"twice gave a reply that is not valid: {fault}. Try a larger model.")
        )

    def _complete(self, messages: list[dict[str, str]], options: dict[str, Any]) -> str:
        sent = {name: value for name, value in options.items() if name not in self._refused}
        status, body = self._post({"model": self.name, "messages": messages, **sent})
        # Endpoints differ in the options that they take, and name the one that they refuse.
        if status in (400, 422) and (named := {name for name in sent if name.encode() in body}):
            self._refused |= named
            return self._complete(messages, options)
        if status != 200:
            hint = {
                401: f" Set its key in {KEY_VARIABLE}.",
                404: " Check the model's name, and the address.",
            }.get(status, "")
            said = " ".join(self._without_key(body.decode(errors="replace")).split())[:300]
            raise LanguageModelError(self._says(f"answered with status {status}: {said!r}.{hint}"))
        try:
            return _Completion.model_validate_json(body).choices[0].message.content or ""
        except ValidationError as error:
            raise LanguageModelError(
                self._says("did not answer as an OpenAI-compatible endpoint. Check the address.")
            ) from error

    def _post(self, payload: dict[str, Any]) -> tuple[int, bytes]:
        """The status and body of the answer, after waiting out rate limits and passing faults."""
        for attempt in range(_ATTEMPTS):
            response, body = self._post_once(payload)
            asked = response.headers.get("retry-after", "")
            wait = float(asked) if asked.isdecimal() else 2**attempt * random.uniform(1, 1.25)
            last = attempt == _ATTEMPTS - 1 or wait > _LONGEST_WAIT_SECONDS
            if last or response.status_code not in _RETRIED:
                break
            log.info("The language model is busy (%s). Waiting %.0f s.", response.status_code, wait)
            time.sleep(wait)
        return response.status_code, body

    def _post_once(self, payload: dict[str, Any]) -> tuple[httpx2.Response, bytes]:
        body, deadline = bytearray(), time.monotonic() + self._timeout
        try:
            with self._http.stream("POST", self._url, json=payload) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise LanguageModelError(self._says("sent more than 1 MiB."))
                    if time.monotonic() > deadline:  # some endpoints send blanks while they work
                        raise httpx2.ReadTimeout("")
        except httpx2.ReadTimeout as error:
            message = self._says(f"did not answer in {self._timeout:g} seconds.")
            raise LanguageModelError(message) from error
        except httpx2.RequestError as error:
            message = self._says(f"cannot be reached: {error}. Is its server running?")
            raise LanguageModelError(message) from error
        return response, bytes(body)

    def _says(self, what: str) -> str:
        url = self._url.copy_with(query=None)  # a query may hold a key
        return self._without_key(f"The language model {self.name!r} at {url} {what}")

    def _without_key(self, text: str) -> str:
        # A short key is a placeholder, such as "ollama", and may be a word of the message.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _chat_url(base: str) -> httpx2.URL:
    """The chat endpoint, from a server's address, its base address or the endpoint's own."""
    try:
        url = httpx2.URL(base.strip())
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise ApirecError(f"The language model's address must look like {_EXAMPLE_URL}.")
    if url.userinfo:
        raise ApirecError(f"Put the language model's key in {KEY_VARIABLE}, not in its address.")
    path = url.path.rstrip("/").removesuffix("/chat/completions") if url.path != "/" else "/v1"
    return url.copy_with(path=f"{path}/chat/completions", fragment=None)


def _json_in(reply: str) -> str:
    """The object in a reply, without the reasoning, code fence or remarks around it."""
    reply = reply.rpartition("</think>")[2]
    return reply[reply.index("{") : reply.rfind("}") + 1] if "{" in reply else reply
