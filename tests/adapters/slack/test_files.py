import pytest
from yarl import URL

from adapters.slack.files import may_see_token
from engine.errors import CouncilError


@pytest.mark.parametrize(
    ("url", "is_trusted"),
    [
        ("https://files.slack.com/files-pri/T1-F1/a.txt", True),
        ("https://slack.example/files/F1", True),
        ("https://slack.example:8443/files/F1", False),
        ("http://files.slack.com/a", False),
        ("https://files.slack.com.example.com/a", False),
        ("https://files.slack.com@example.com/a", False),
        ("https://docs.example.com/a", False),
        ("", False),
    ],
)
def test_the_token_goes_only_to_slack(url, is_trusted):
    assert may_see_token(URL(url), URL("https://slack.example/api/")) is is_trusted


@pytest.mark.parametrize("name", ["photo.png", "page.html"])
async def test_a_sign_in_page_is_not_taken_for_the_file(rig, ada, name):
    [upload] = (await rig.turn(ada.dm("look", files={name: b"<html>mine</html>"}))).uploads
    assert (upload.name, upload.size, await upload.read()) == (name, 17, b"<html>mine</html>")
    rig.slack.scopes.remove("files:read")
    with pytest.raises(CouncilError, match="files:read"):
        await upload.read()


async def test_a_download_is_bounded_by_its_stated_size(rig, ada):
    [upload] = (await rig.turn(ada.dm("look", files={"a.txt": b"small"}))).uploads
    [file_id] = rig.slack.files
    rig.slack.files[file_id] = ("a.txt", b"x" * 200_000)
    with pytest.raises(CouncilError, match="larger"):
        await upload.read()


async def test_a_redirect_is_followed_only_within_slack(rig, slack, ada):
    files = {"a.txt": b"old", "b.txt": b"new"}
    upload, _ = (await rig.turn(ada.dm("look", files=files))).uploads
    moved, target = slack.files
    slack.files[moved] = ("a.txt", URL(f"/files/{target}"))
    assert await upload.read() == b"new"
    # The same server under another name stands for a foreign host.
    slack.files[moved] = ("a.txt", URL(f"{slack.url}/files/{target}").with_host("localhost"))
    with pytest.raises(CouncilError, match="could not be read"):
        await upload.read()
