import pytest

from engine.masking import MASK, mask

RUN = "a1B2c3D4e5" * 4
PREFIXES = "sk-or-v1- sk-ant-api03- sk-ant-usr- sk-proj- sk- csk- xai- gsk_ fish_ AIza AQ. ghp_"
SECRETS = [prefix + RUN for prefix in PREFIXES.split()] + [
    f"xoxb-1234-5678-{RUN}",
    f"xapp-1-A123-456-{RUN}",
    f"sk-proj-ab_{'cd-Ef1_' * 12}",
    f"MTIz{RUN[:22]}.Gabc-d.{RUN}",
    f"glpat-{RUN}",
    f"sk_live_{RUN}",
    "AKIA" + "B2C3" * 4,
]


@pytest.mark.parametrize("secret", SECRETS)
@pytest.mark.parametrize(
    "around", ["{}", "Is {} valid?", 'KEY="{}"', "?key={}&a", "密钥{}。", "_{}"]
)
def test_a_key_is_hidden_whole(secret, around):
    masked = mask(around.format(secret))
    assert masked == around.format(MASK)
    assert mask(masked) == masked


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("GET /me 401 {}", f"eyJ{RUN}.eyJ{RUN}.{RUN}"),
        ("Authorization: Bearer {}\n", RUN),
        ("Authorization: Basic {}", f"{RUN}=="),
        ('"access_token": "{}",', RUN),
        ("AWS_SECRET_ACCESS_KEY={}", f"ab/{RUN}+x"),
        ("/hook?api_key={}&page=2", RUN),
        ("postgres://app:{}@db:5432/main", "hunter2!x"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END", f"{RUN}\n{RUN}"),
    ],
)
def test_a_secret_in_a_pasted_trace_is_hidden(around, secret):
    masked = mask(around.format(secret))
    assert masked == around.format(MASK) == mask(masked)


@pytest.mark.parametrize(
    "text",
    [
        "3f786850e387550fdab836ed7e6dc881de23001b 123e4567-e89b-12d3-a456-426614174000",
        "fish_user_key_bindings xai-grok-4-1-fast-non-reasoning sk-learn-pipeline-for-beginners",
        f"task-{RUN} risk-proj-quarterly-planning-review task-ant-colony-optimisation",
        "Keys start with sk-or-v1- or xoxb-your-token-here, as in sk-or…abcd.",
        "MyRatherLongServiceFactory.create.with_a_very_long_attribute_name_here",
        "postgres://user:password@localhost:5432/db redis://:${PASS_1}@cache http://a.b:8080/@me",
        "token = createOAuth256AccessToken(user); secret: my-app-tls-2024-cert; Bearer YOUR_TOKEN",
        "AKIAIOSFODNN7EXAMPLE max_token=4096 password = oauth2ClientPasswordField",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


def test_known_secrets_are_hidden_whatever_their_shape():
    assert mask(f"a {RUN} b {RUN[:20]}", [RUN[:20], RUN]) == f"a {MASK} b {MASK}"
    assert mask("Does lm-studio work?", ["", "lm-studio"]) == "Does lm-studio work?"


@pytest.mark.parametrize("unit", ["sk-", "MT-", "fish_", "xoxb-", "AQ.", "eyJ-", "token=", "://a:"])
def test_a_megabyte_of_near_misses_does_not_hang(unit):
    text = unit * (1_000_000 // len(unit))
    assert mask(text) == text
