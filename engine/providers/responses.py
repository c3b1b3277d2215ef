"""OpenAI's Responses API, the only route that a ChatGPT plan pays for.

https://developers.openai.com/siwc/token-sharing-open-source/models-and-inference
"""

from typing import Any

from engine.providers.exchange import Message, Request
from engine.providers.requests import Body
from engine.providers.stream import ReplyParser

_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


def responses_body(request: Request) -> Body:
    """This route refuses an output cap, stored responses and the system role."""
    body: Body = {
        "model": request.model,
        "input": [_item(message) for message in request.messages],
        "store": False,
        "stream": True,
    }
    if request.effort:
        body["reasoning"] = {"effort": request.effort}
    return body


def _item(message: Message) -> Message:
    role, content = message["role"], message["content"]
    if not isinstance(content, str):
        content = [
            {"type": "input_text", "text": part["text"]}
            if part["type"] == "text"
            else {"type": "input_image", "image_url": part["image_url"]["url"]}
            for part in content
        ]
    return {"role": "developer" if role == "system" else role, "content": content}


class ResponsesParser(ReplyParser):
    def _read(self, event: dict[str, Any]) -> str | None:
        kind = event.get("type", "error")
        if kind == "response.output_text.delta":
            return str(event["delta"])
        if kind.startswith("response.reasoning"):
            self._reply.reasoned = True
            return ""
        if kind == "response.refusal.delta":
            self._refusal.append(str(event["delta"]))
        elif kind == "error":
            self._read_error(event)
        elif kind in _ENDINGS:
            self._read_ending(kind, event["response"])
        return None

    def _read_ending(self, kind: str, response: dict[str, Any]) -> None:
        if usage := response.get("usage"):
            self._usage = {
                "prompt_tokens": usage.get("input_tokens"),
                "completion_tokens": usage.get("output_tokens"),
                "completion_tokens_details": usage.get("output_tokens_details"),
            }
        if kind == "response.failed":
            self._read_error({"error": response.get("error") or "The response failed."})
        elif kind == "response.completed":
            self._reply.finish_reason = "stop"
        elif (response.get("incomplete_details") or {}).get("reason") == "content_filter":
            self._reply.finish_reason = "content_filter"
        else:
            self._reply.finish_reason = "length"
        self.is_done = True
