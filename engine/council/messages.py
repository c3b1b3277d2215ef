"""Lays a prompt out as chat messages."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

from engine.council.prompts import NO_ANSWER, UNSEEN_IMAGE, Exhibit, Prompt
from engine.plan import Attachment, ThreadPost
from engine.providers.exchange import Message


def messages_of(prompt: Prompt, sees_images: bool) -> list[Message]:
    messages: list[Message] = [{"role": "system", "content": prompt.system}]
    for turn in prompt.history:
        messages.append(_from_user(turn.files, [turn.question], sees_images))
        messages.append({"role": "assistant", "content": turn.answer or NO_ANSWER})
    context = list(prompt.background)
    if prompt.thread:
        context.append(Exhibit("thread", "\n\n".join(map(_post, prompt.thread))))
    parts = [
        *(exhibit.quoted() for exhibit in context),
        prompt.question,
        *(draft.quoted() for draft in prompt.drafts),
        prompt.task,
    ]
    return [*messages, _from_user(prompt.files, parts, sees_images)]


def _post(post: ThreadPost) -> str:
    return " ".join((f"{post.author}:", post.text, *(f"[file: {name}]" for name in post.files)))


def _from_user(files: Sequence[Attachment], parts: list[str], sees_images: bool) -> Message:
    quoted = [
        Exhibit("file", UNSEEN_IMAGE if file.image else file.text, file.name).quoted()
        for file in files
        if not (file.image and sees_images)
    ]
    text = "\n\n".join(part for part in (*quoted, *parts) if part)
    images = [_image(file.image, file.media_type) for file in files if file.image and sees_images]
    content = [{"type": "text", "text": text}, *images] if images else text
    return {"role": "user", "content": content}


def _image(image: bytes, media_type: str) -> dict[str, Any]:
    url = f"data:{media_type};base64,{b64encode(image).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
