import json
import string
import time

import pytest

from runs.manifests.credentials import credentials_in, find_credential, redacted
from runs.tests.credentials import GITHUB_TOKEN, random_text

VALUE, HEX = random_text(32), random_text(40, "0123456789abcdef")
SHAPES = [
    ("a KernelIndex token", "ki" + "_" + random_text(43)),
    ("a KernelIndex token", "ki" + "p_" + random_text(42) + "-"),
    ("a KernelIndex token", "ki" + "r__" + random_text(42)),
    ("a GitHub token", GITHUB_TOKEN),
    ("a GitHub access token", "github" + "_pat_" + random_text(82)),
    ("a GitLab token", "gl" + "pat-" + random_text(20)),
    ("a Hugging Face token", "hf" + "_" + random_text(34, string.ascii_letters)),
    ("an AWS access key", "AK" + "IA" + random_text(16, string.ascii_uppercase)),
    ("a Google API key", "AI" + "za" + random_text(35)),
    ("an API key", "sk" + "-" + random_text(48)),
    ("an API key", "sk" + "-proj-" + random_text(80)),
    ("an NVIDIA API key", "nv" + "api-" + random_text(64)),
    ("a Slack token", "xo" + "xb-1234567890-" + random_text(24)),
    ("a PyPI token", "py" + "pi-AgE" + random_text(80)),
    ("an npm token", "np" + "m_" + random_text(36)),
    ("a JSON web token", ".".join(["ey" + "J" + random_text(17)] * 2 + [random_text(43)])),
    ("a private key", "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n" + random_text(64)),
    ("a password in a URL", "postgres://ada:" + random_text(12) + "@db/bench"),
]


@pytest.mark.parametrize(("what", "secret"), SHAPES, ids=[what for what, _ in SHAPES])
@pytest.mark.parametrize("around", ["{}", "é using {}, then", r'"a\n{}\n"', "\x1b[1m{}\x1b[0m"])
def test_a_known_shape_is_found_and_can_be_left_out_of_a_message(what, secret, around):
    text = around.format(secret)
    assert find_credential(text).what == what
    assert secret[-20:-10] not in redacted(text)


@pytest.mark.parametrize(
    "line",
    [
        "HF_TOKEN={}",
        "İé export DB_PASSWORD='{}'",
        "aws_secret_access_key = {}",
        'os.environ["SECRET_KEY"] = "{}"',
        r"{{\"apiKey\": \"{}\"}}",
        "https://example.org/x?token={}&page=2",
        "Authorization: Bearer {}",
        "login --hf-token {}",
    ],
)
@pytest.mark.parametrize("value", [VALUE, HEX], ids=["letters", "hexadecimal"])
def test_a_random_value_is_found_after_a_telling_name(line, value):
    assert redacted(line.format(value)) == line.format("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        "num_tokens=8192 max_token=4096000000000000000",
        f"commit={HEX} token_hash={HEX} cache_key={VALUE} mask-{HEX}",
        f"token: sha256:{HEX}{HEX[:24]}",
        "tokenizer=meta-llama/Llama-3.1-8B-Instruct",
        "per_token: torch.float8_e4m3fn",
        "token = makeTile128x64x32B16(x)",
        "next_token = nextTokenIdsForEachRow",
        "TOKEN=${{ secrets.KERNELINDEX_TOKEN }} PASSWORD=********************",
        "https://ci:${CI_JOB_TOKEN}@example.org https://ci:***@example.org",
        f"docker://pytorch:25.01@sha256:{HEX} ssh://git@example.org:22/k",
        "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",
        "ki_" + "tile_index_" * 3 + "of_the_row",
        "-----BEGIN PUBLIC KEY-----",
    ],
)
def test_ordinary_text_is_no_credential(text):
    assert find_credential(text) is None
    assert redacted(text) == text


def test_a_document_says_which_of_its_fields_hold_one():
    document = {"env": {"API_KEY": VALUE, "seed": VALUE}, "args": [1, "-v", GITHUB_TOKEN]}
    found = dict(credentials_in(document))
    assert list(found) == [("env", "API_KEY"), ("args", 2)]
    assert VALUE not in json.dumps(list(found.values()))


@pytest.mark.parametrize(
    "piece", ["token=", "token:a", "token ", "://a:", ".eyJ", "-", "ki_", "hf_Abc", "sk-", "a1"]
)
def test_hostile_text_takes_linear_time(piece):
    started = time.process_time()
    find_credential(piece * (1_000_000 // len(piece)))
    # A search that went back over the text would take many minutes.
    assert time.process_time() - started < 5
