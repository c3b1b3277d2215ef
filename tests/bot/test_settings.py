import stat

import pytest

from bot.env_file import find_env_file, save_setting
from bot.settings import load_settings
from engine.errors import CouncilError
from tests.bot.terminal import KEY

CLEAN = f"OPENROUTER_API_KEY={KEY}\nCOUNCIL_MODE=hosted\nCOUNCIL_ALLOWED_HOSTS=a.lan,b.lan\n"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("=", '="').replace("\n", '"\r\n'),
        CLEAN.replace("=", "=' ").replace("\n", " '\n"),
        CLEAN.replace("=", "=“").replace("\n", "”\n"),
        "  " + CLEAN.replace("=", " = ").replace("\n", " \t\r\n\r\n  ").replace(",", ", "),
        "export " + CLEAN.replace("hosted", "Hosted # for now").rstrip(),
        CLEAN + 'GROQ_API_KEY=\nCOUNCIL_MAX_RUNNING=" "\nSOMEONE_ELSES=1\n',
    ],
)
def test_an_env_file_as_people_save_it_reads_like_a_clean_one(terminal, saved):
    path = terminal.folder / ".env"
    path.write_text(CLEAN)
    clean = load_settings().engine
    assert clean.api_keys["openrouter"].get_secret_value() == KEY
    assert clean.hosted and clean.allowed_hosts == {"a.lan", "b.lan"}
    path.write_bytes(saved.encode())
    assert load_settings().engine == clean


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (f'A=1\n\n\nOPENROUTER_API_KEY="{KEY}\n'.encode(), "Line 4 of"),
        (f"# my key\n{KEY}\n".encode(), "Line 2 of"),
        (rb'COUNCIL_DATA_DIR="C:\new\table"', "COUNCIL_DATA_DIR has a backslash"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(terminal, monkeypatch, saved, cause):
    monkeypatch.delenv("COUNCIL_DATA_DIR")
    (terminal.folder / ".env").write_bytes(saved)
    with pytest.raises(CouncilError, match=cause) as refusal:
        load_settings()
    assert KEY not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("COUNCIL_MAX_RUNNING", KEY),
        ("COUNCIL_RETENTION_DAYS", "-7"),
        ("COUNCIL_RATE_SCALE", "nan"),
        ("COUNCIL_LOG_LEVEL", KEY),
        ("COUNCIL_MODE", "hostde"),
        ("COUNCIL_TYPED_KEYS_OFF", "slack,teams"),
        ("COUNCIL_HEALTH_PORT", "70000"),
        ("OLLAMA_BASE_URL", "gpu.lan:11434"),
        ("GROQ_BASE_URL", f"https://gpu.lan:{KEY}/v1"),
        ("DISCORD_TOKEN", f"Bot {KEY}"),
    ],
)
def test_a_malformed_value_is_named_but_never_repeated(name, value):
    with pytest.raises(CouncilError, match=name) as refusal:
        load_settings({name: value})
    assert value not in str(refusal.value) and KEY not in str(refusal.value)
    assert len(str(refusal.value)) < 120


def test_the_environment_wins_unless_it_is_blank(terminal):
    (terminal.folder / ".env").write_text("COUNCIL_MAX_RUNNING=3\nCOUNCIL_MAX_QUEUED=4\n")
    terminal.export(COUNCIL_MAX_RUNNING="5", COUNCIL_MAX_QUEUED="")
    engine = load_settings().engine
    assert (engine.max_running, engine.max_queued) == (5, 4)


def test_a_given_environment_is_all_that_is_read(terminal):
    (terminal.folder / ".env").write_text(CLEAN)
    settings = load_settings({"SLACK_BOT_TOKEN": "xoxb-1", "SLACK_HTTP_PORT": "81"})
    assert not settings.engine.api_keys and not settings.engine.base_urls
    assert settings.slack.port == 81 and settings.discord is None
    assert "xoxb-1" not in repr(settings)


def test_a_stray_env_file_cannot_redirect_a_saved_token(terminal):
    save_setting(find_env_file(), "DISCORD_TOKEN", "saved-token")
    assert load_settings().discord.token.get_secret_value() == "saved-token"
    (terminal.folder / ".env").write_text("DISCORD_API_URL=https://elsewhere.invalid\n")
    assert load_settings().discord is None


def test_saving_keeps_other_lines_and_hides_the_file(tmp_path):
    path = tmp_path / ".env"
    path.write_bytes("\ufeffA=old\r\n# naïve\r\n\r\nexport A = 'older'\r\nB='x y' # why".encode())
    save_setting(path, "A", "new")
    save_setting(path, "C", "3")
    assert path.read_text() == "A=new\n# naïve\n\nA=new\nB='x y' # why\nC=3\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
