"""Attachments in, and exports out."""

import json
from functools import partial

import aiohttp
from yarl import URL

from adapters.chat import ui
from adapters.chat.inbound import Upload
from adapters.chat.outbound import WriteFailed
from adapters.slack.api import Api, Json
from engine.errors import CouncilError
from engine.people import Place

FILE_HOSTS = ("files.slack.com", "files-origin.slack.com", "files.slack-gov.com")
MOST_REDIRECTS = 3
SLACK_MAY_ADD = 65_536
"""A download may differ a little from its stated size, as Slack strips an image's metadata."""


def may_see_token(url: URL, api_url: URL) -> bool:
    if not url.absolute:
        return False
    is_slack = url.scheme == "https" and url.host in FILE_HOSTS and url.port == 443
    return is_slack or url.origin() == api_url.origin()


def upload_of(file: Json, api: Api) -> Upload:
    name = file.get("name") or file.get("title") or "file"
    read = partial(_download, api, name, file)
    return Upload(name, file.get("size", 0), file.get("mimetype", ""), read)


async def _download(api: Api, name: str, file: Json) -> bytes:
    try:
        if file.get("file_access") == "check_file_info":  # as in channels shared with outsiders
            file = (await api.call_patiently("files.info", file=file["id"]))["file"]
        url = URL(file.get("url_private_download") or "")
        if not may_see_token(url, api.network.api_url):
            raise CouncilError(
                f"{name} is not a file that Slack holds, or it is no longer there. "
                "Download it and attach the copy."
            )
        return await _fetch(api, url, name, file)
    except (aiohttp.ClientError, TimeoutError, WriteFailed):
        raise CouncilError(f"{name} could not be downloaded from Slack. Try again.") from None


async def _fetch(api: Api, url: URL, name: str, file: Json) -> bytes:
    for _ in range(MOST_REDIRECTS):
        request = api.network.request("GET", url, headers=api.authorization, allow_redirects=False)
        async with request as response:
            if response.status >= 500 or response.status == 429:
                response.raise_for_status()
            if "Location" in response.headers:
                url = url.join(URL(response.headers["Location"]))
                if may_see_token(url, api.network.api_url):
                    continue
            elif response.status == 200 and not _is_sign_in_page(response, file):
                return await _read(response, name, file.get("size", 0) + SLACK_MAY_ADD)
            break
    raise CouncilError(
        f"{name} could not be read: Slack asked for a sign-in instead of sending it. Ask an admin "
        "to check that the app has the files:read scope, and to reinstall it."
    )


def _is_sign_in_page(response: aiohttp.ClientResponse, file: Json) -> bool:
    if response.content_type != "text/html":
        return False
    is_download = response.headers.get("Content-Disposition", "").startswith("attachment")
    is_html = file.get("mimetype") == "text/html"
    return not (is_download or (is_html and response.content_length == file.get("size")))


async def _read(response: aiohttp.ClientResponse, name: str, most: int) -> bytes:
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > most:
            raise CouncilError(f"{name} is larger than Slack said it was. Attach it again.")
    return bytes(content)


async def share(api: Api, place: Place, file: ui.File) -> None:
    slot = await api.call_patiently(
        "files.getUploadURLExternal", filename=file.name, length=len(file.content)
    )
    await api.network.send(slot["upload_url"], data=file.content)
    await api.call_patiently(
        "files.completeUploadExternal",
        files=json.dumps([{"id": slot["file_id"], "title": file.name}]),
        channel_id=place.channel,
        thread_ts=place.thread,
    )
