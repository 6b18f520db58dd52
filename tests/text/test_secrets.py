import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doxa.text.secrets import mask, mask_value

# Whatever looks like a real token is put together here, so that scanners leave this file alone.
NOISE = "Zq7" + "fAkE9x" * 6
JWT = ".".join(["ey" + "JhbGciOiJub25lIn0", "ey" + "JzdWIiOiJmYWtlIn0", NOISE])
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
VISA = "4111" + " 1111" * 3

SECRETS = [
    ("DB_PASSWORD={}", "fake-otter-42", "password"),
    ("export PGPASSWORD={} && psql", "otter", "password"),
    ("DB_PASSWORD={}", "correct.horse.battery", "password"),
    ("DB_PASSWORD={}", "Xk9(a;b&c'd!", "password"),
    ("DB_PASS={}\nDB_PORT=5432", "otter", "password"),
    ("api_key: {}", "zz11fake22.yy33fake44", "API key"),
    ("Use api_key: {}.", "zz11fake22.yy33fake44", "API key"),
    ("X-Api-Key: {}", "fake123", "API key"),
    ("STRIPE_KEY={}", "fake1234fake", "API key"),
    ("GITHUB_TOKEN={}", "fakeotter", "token"),
    ("token: {}", "fake1234fake", "token"),
    ("aws_secret_access_key = {}", NOISE + "/a+b", "API key"),
    ('{{"password": "{}", "user": "ana"}}', 'two \\"fake\\" words', "password"),
    ('{{\\"clientSecret\\": \\"{}\\"}}', "fake otter", "secret"),
    ("config['SECRET_KEY'] = '{}'", "fake otter", "secret"),
    ('password: str = "{}"', "otter", "password"),
    ("db:\n  password: {}\n  port: 1", "swordfish", "password"),
    ("passphrase: {}\n", "purple otter eats clams", "password"),
    ("db:\n  password: {}\n", "purple otter eats clams", "password"),
    ("password: {}", "my_otter_pass", "password"),
    ("DB_PASSWORD={}", "my_secret_pass", "password"),
    ("DB_PASSWORD={}", "secret", "password"),
    ("**Password:** {}", "hunter2", "password"),
    ("<password>{}</password>", "otter", "password"),
    ("Server=db;Pwd={};Port=1", "otter42", "password"),
    ("https://example.com/?access_token={}&page=2", "fake123", "token"),
    ("Authorization: Bearer {}", "fake.otter-42", "token"),
    ('-H "Authorization: Basic {}"', "ZmFrZTpmYWtl==", "token"),
    ("login --password {} --verbose", "otter", "password"),
    ("login --password {}", "x", "password"),
    ("login --token={}", "fake1234fake", "token"),
    ("curl -u ana:{} example.com", "otter", "password"),
    ("mysql -u root -p{} shop", "otter", "password"),
    ("the password is {}", "hunter2", "password"),
    ("The password is {}.", "swordfish", "password"),
    ("The password for the staging database is {}, I think", "hunter2!", "password"),
    ("I changed my password to {} today", "hunter2", "password"),
    ('My wifi password is "{}"', "purple otter", "password"),
    ("Log in with password {} please", "hunter2", "password"),
    ("My API key is {}", "zz11fake22", "API key"),
    ("postgres://ana:{}@db:5432/shop", "p@ss:w0rd", "password"),
    ("postgres://ana:{}@db/shop", "fake/otter", "password"),
    ("redis://:{}@localhost", "otter", "password"),
    ("https://{}@example.com/a.git", NOISE, "token"),
    ("Use {}.", "sk-" + "ant-" + NOISE, "API key"),
    ("({})", "AK" + "IA" + "FAKE" * 4, "API key"),
    ("请用{}登录", "gh" + "p_" + NOISE, "token"),
    ("{}", "xo" + "xb-1234-" + NOISE, "token"),
    ("It sent {}.", JWT, "token"),
    ("Here:\n{}\nThanks", f"{BEGIN}\n{NOISE}\nab==\n{END}", "private key"),
    ('"{}\\n"', f"{BEGIN}\\n{NOISE}\\n{END}", "private key"),
    ("{}\n\nIt was cut off", f"{BEGIN}\n{NOISE}\n{NOISE}\nZq7", "private key"),
    ("Pay with {} 12/29", VISA, "card number"),
    ("In 2024 {}.", VISA, "card number"),
    ("{}", VISA.replace(" ", ""), "card number"),
    ("{}", "3782-" + "822463-10005", "card number"),
]
ORDINARY = [
    "The password policy is strict",
    "The password is wrong. The password is stored in the vault, and the password is hashed.",
    "The password is 12 characters long",
    "Send the password to Maria.",
    "Password: must have eight characters",
    "token limit: 4096",
    "max_tokens=100",
    "MAX_TOKEN=4096",
    "password = os.environ['PW']",
    "password = request.form.get('pw')",
    "connect(password=password, token=access_token)",
    "const apiKey = process.env.API_KEY;",
    "def login(password: str, api_key: Optional[str] = None):",
    "if password == other:",
    'input("Password: ") + "x"',
    "$API_KEY",
    "API_KEY=${API_KEY} TOKEN=$(cat f) DB_PASSWORD=<password> SECRET={{ secret }}",
    "API_KEY=your_api_key_here",
    "DB_PASSWORD=\nDB_PORT=5432",
    "DOXA_KEY_FILE=/home/ana/keyring",
    "PWD=/home/ana/shop2",
    "Authorization: Bearer $TOKEN",
    "Use Bearer authentication",
    "login --password-stdin, or the --password flag",
    "key: api.port",
    "The key is patience, and the secret is butter.",
    "Codeword is plumtrellis",
    "bypass=route66x, monkey: 1a2b3c4d5e6f",
    "next_page_token=abc123def456",
    "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    "key: 123e4567-e89b-12d3-a456-426614174000",
    "At 1735134384000, or 20241225144624, or 2024-12-25T14:46:24Z",
    "order id " + VISA.replace(" ", ""),
    "4111 1111 1111 1112",
    "http://localhost:3000/@vite/client and ssh://git@example.com:22/a",
    "postgres://ana:${PW}@db/shop",
    f"A key begins with {BEGIN} and ends with {END}.",
    "task-list-for-the-next-sprint-and-after, sk-learn",
]


@pytest.mark.parametrize(("form", "secret", "kind"), SECRETS, ids=range(len(SECRETS)))
def test_a_secret_is_masked_whole_and_only_once(form, secret, kind):
    masked = form.format("[secret]")
    assert mask(form.format(secret)) == (masked, [kind])
    assert mask(masked) == (masked, [])


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == (text, [])


def test_each_kind_is_named_once_in_order():
    text = f"{JWT} password=a1 password=b2"
    assert mask(text) == ("[secret] password=[secret] password=[secret]", ["token", "password"])


@pytest.mark.parametrize(
    ("name", "value", "masked", "kinds"),
    [
        ("dbPassword", "two words", "[secret]", ["password"]),
        ("api-key", "abc", "[secret]", ["API key"]),
        ("token", "abc", "[secret]", ["token"]),
        ("Authorization", "Bearer abc", "[secret]", ["token"]),
        ("url", "ftp://ana:otter@host", "ftp://ana:[secret]@host", ["password"]),
        ("password", "[secret]", "[secret]", []),
        ("password", "", "", []),
        ("password_policy", "strict", "strict", []),
        ("max_tokens", "100", "100", []),
        ("key", "api.port", "api.port", []),
    ],
)
def test_an_attribute_is_masked_by_its_name(name, value, masked, kinds):
    assert mask_value(name, value) == (masked, kinds)


PIECES = [*"=:\"' \n@-.\\[]", "password", "token", " is ", "a1b2c3d4", "://", "Bearer ", "[secret]"]


@settings(deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([*PIECES, JWT, BEGIN, END, VISA]), max_size=20).map("".join))
def test_masking_twice_changes_nothing_more(text):
    masked, _ = mask(text)
    assert mask(masked) == (masked, [])
