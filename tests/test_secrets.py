"""Credentials reach no file and no message, and still tell two agents apart."""

import json
import sys

import pytest

import hoarder
import screengauge as api
from harness import screengauge
from screengauge.redaction import without_secrets
from scripted import corpus_of

KEY = "Tr0ub4dor-3x"
RANDOM = "q8ZkR2mV7xLp0TnB4wYc9HdJ6sFa"


@pytest.mark.parametrize(
    "settings",
    [
        *(
            {name: KEY}
            for name in ("secretKey", "APIKey", "apikey", "X-Api-Key", "clientSecret", "passwd", "auth")
        ),
        *(
            {name: KEY}
            for name in ("AWS_SECRET_ACCESS_KEY", "credentials", "hfToken", "cookie", "api_key_2", "pass")
        ),
        {"api_keys": [KEY, "other"]},
        {"auth": {"user": "bob", "phrase": KEY}},
        {"tokens": [KEY]},
        {"headers": {"Authorization": f"Bearer {KEY}"}},
        {"headers": [f"X-Api-Key: {KEY}"]},
        {"headers": [["Authorization", f"Token {KEY}"]]},
        {"headers": [{"name": "api-key", "value": KEY}]},
        {"headers": json.dumps({"Authorization": f"Token {KEY}"})},
        {"header": f"Accept: */*\nCookie: a=b; session={KEY}"},
        {"url": f"https://bob:{KEY}@host.example/v1"},
        {"url": f"redis://:{KEY}@host.example"},
        {"url": f"https://{KEY}@host.example/repo.git"},
        {"url": f"https://host.example/v1?version=1&key={KEY}&x=1"},
        {"url": f"https://host.example/blob?sv=2024&sig={KEY}"},
        {"database": f"Server=db;User Id=bob;Password={KEY};"},
        {"command": ["agent", "--api-key", KEY]},
        {"command": ["agent", f"--accessToken={KEY}"]},
        {"command": ["curl", "-u", f"bob:{KEY}"]},
        {"command": ["curl", f"--header=Authorization: Basic {KEY}"]},
        {"command": ["env", f"HF_TOKEN={KEY}", "agent"]},
        {"command": ["sh", "-c", f"agent --password '{KEY}' --fast"]},
        {"command": ["sh", "-c", f'curl -H "X-Auth-Token: {KEY}" host.example']},
        {"client": f"Client(api_key='{KEY}', retries=2)"},
        {"anything": f"sk-proj-{KEY}"},
        {"anything": f"Bearer {KEY}"},
        {"anything": f"https://host.example/hooks/{RANDOM}/send"},
        {"anything": f"-----BEGIN PRIVATE KEY-----\n{RANDOM}\n-----END PRIVATE KEY-----"},
    ],
    ids=str,
)
def test_each_form_is_hidden_and_still_differs_from_another(settings):
    hidden = without_secrets(settings)
    assert (KEY[:8] in str(hidden), RANDOM[:8] in str(hidden)) == (False, False)
    assert without_secrets(hidden) == hidden
    other = json.loads(json.dumps(settings).replace("Tr0", "Tr1").replace("q8Z", "q9Z"))
    assert without_secrets(other) != hidden


def test_ordinary_settings_stay_as_they_are():
    settings = {
        "max_tokens": 1024,
        "maxNewTokens": "64",
        "eos_token": "</s>",
        "tokenizer": "Qwen/Qwen2.5-VL-7B-Instruct",
        "hotkey": "F1",
        "keyboard": "us",
        "use_token": True,
        "author": "Ann",
        "revision": "0123456789abcdef0123456789abcdef01234567",
        "factory": "agents:Qwen25VisionLanguageModelAgent",
        "url": "http://bob@127.0.0.1:8080/v1?api-version=2024-10-21",
        "command": ["python", "-u", "agent.py", "--max-tokens", "64", "--no-auth", "--fast"],
        "prompt": "Basic instructions: find the bearer of the key.\nhotkey(key='ctrl c')\nKey: Enter",
    }
    assert without_secrets(settings) == settings


CHATTY = """
import os
class Chatty:
    def __init__(self, url, fails=False, **more):
        self.url = url
        if fails:
            raise ValueError(f"cannot reach {url}")
    def direct(self, frame, description):
        if description == "fail":
            raise OSError(f"401 for {self.url.partition('bob:')[2]} and {os.environ['MY_SERVICE_TOKEN']}")
        return __import__("screengauge").Answer((20, 20), f"asked {self.url}")
"""


def leaks(folder, *done):
    texts = [each.stdout + each.stderr for each in done]
    texts += [file.read_text("utf-8", "replace") for file in folder.rglob("*.*") if file.is_file()]
    texts += [
        str(api.open_result(file.parent).rows["reply"].to_list()) for file in folder.rglob("rows.parquet")
    ]
    return [text for text in texts if "Tr0ub4dor" in text]


def test_nothing_that_a_run_stores_or_says_holds_one(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_SERVICE_TOKEN", "Tr0ub4dor-from-outside")
    (tmp_path / "chatty.py").write_text(CHATTY)
    (agent := tmp_path / "agent.toml").write_text(
        f'kind = "python"\nfactory = "chatty:Chatty"\n[declare]\n'
        f'models = [{{ role = "model", source = "https://host.example/m?token={KEY}" }}]\n'
        f'[options]\nurl = "http://bob:{KEY}@127.0.0.1:9"\n'
    )
    corpus, out = corpus_of(tmp_path / "corpus", "fail", *["it"] * 59), tmp_path / "out"
    done = [
        screengauge("run", "grounding", corpus, "--agent", agent, "--out", out / "run"),
        screengauge("baseline", out / "run", "--out", out / "baseline.json"),
        screengauge("gate", out / "run", "--baseline", out / "baseline.json"),
        screengauge("report", out / "run"),
    ]
    agent.write_text(agent.read_text() + "fails = true")
    done += [
        screengauge("check-agent", agent),
        screengauge("run", "perception", corpus, "--agent", agent, "--out", out / "no"),
    ]
    assert ([each.returncode for each in done], leaks(out, *done)) == ([0, 0, 3, 0, 1, 2], [])
    assert "401 for (hidden)@127.0.0.1:9 and (hidden)" in " ".join(done[0].stdout.split())


def test_nor_does_a_commands_log_or_last_words(tmp_path):
    program = "import sys; sys.exit('x' * 50 + sys.argv[2] + 'y' * 388)"
    (agent := tmp_path / "agent.toml").write_text(
        f'kind = "command"\ncommand = {json.dumps([sys.executable, "-c", program, "--token", KEY + "-tail"])}'
    )
    done = screengauge(
        "run", "grounding", corpus_of(tmp_path / "c", "it"), "--agent", agent, "--out", tmp_path / "run"
    )
    assert (leaks(tmp_path / "run", done), "-tail" in done.stderr) == ([], False)
    assert "x(hidden)y" in (tmp_path / "run" / "agent.log").read_text()


def test_one_that_an_earlier_release_stored_goes_no_further(tmp_path):
    corpus, agent = corpus_of(tmp_path / "corpus", "it"), {"kind": "python", "factory": Keyed}
    for name in ("old", "out/new"):
        api.run_grounding(corpus, agent, tmp_path / name)
    header = json.loads((tmp_path / "old" / "run.json").read_text())
    header["agent"]["options"] = {"url": f"http://bob:{KEY}@host.example"}
    (tmp_path / "old" / "run.json").write_text(json.dumps(header))
    done = [
        screengauge("baseline", tmp_path / "old", "--out", tmp_path / "out" / "baseline.json"),
        screengauge("gate", tmp_path / "out" / "new", "--baseline", tmp_path / "old"),
    ]
    assert ("options.url was http://bob:(hidden" in done[1].stdout, leaks(tmp_path / "out", *done)) == (
        True,
        [],
    )


def test_nor_does_a_recording_hold_one(tmp_path):
    folder = hoarder.record(tmp_path / "session", agent={"options": {"apiKey": KEY}})
    assert KEY not in (folder / "session.jsonl").read_text()


class Keyed:
    def __init__(self, model_key="big"):
        pass

    def direct(self, frame, description):
        return 20, 20


def test_agents_that_differ_only_in_a_hidden_option_neither_merge_nor_resume(tmp_path):
    corpus = corpus_of(tmp_path / "corpus", "it", "it")
    big, small = (
        {"kind": "python", "factory": Keyed, "options": {"model_key": key}} for key in ("big", "small")
    )
    for number, agent in enumerate((big, small), 1):
        api.run_grounding(corpus, agent, tmp_path / "shards" / str(number), shard=f"{number}/2")
    with pytest.raises(api.ScreengaugeError, match=r"agent\.options\.model_key is \(hidden:"):
        api.merge(tmp_path / "shards")
    with pytest.raises(api.ScreengaugeError, match="holds a different run"):
        api.run_grounding(corpus, small, tmp_path / "shards" / "1", shard="1/2", resume=True)


@pytest.mark.parametrize(
    "settings",
    [
        *(
            {name: secret}
            for name in (
                *("image_api_token", "imageToken", "new_api_token", "api_key_prod", "apiKeyBackup"),
                *("SECRET_KEY_BASE", "openaikey", "authkey", "appkey", "dbpass", "passwordProd"),
            )
            for secret in (KEY, "Troubadour")
        ),
        *({name: KEY} for name in ("token_for_judge", "key_prod", "db_pass_2nd", "max_retry_token")),
        {"authHeaders": {"Foo": KEY}},
        {"key_map": {"password": "Troubadour"}},
        {"login": ["bob", KEY]},
        {"mirrors": {f"https://bob:{KEY}@host": 1}},
        {"headers": ["Accept", "json", "X-Api-Key", KEY]},
        {"headers": ["X-Api-Key", "Troubadour", "Accept", "json"]},
        {"headers": [{"key": "Authorization", "value": KEY}]},
        {"headers": [{"header": "X-Api-Key", "value": KEY}]},
        {"command": ["agent", "--api-keys", "a1", KEY]},
        {"command": ["agent", "-k", KEY]},
        *(
            {"anything": form.replace("$", KEY)}
            for form in (
                *("https://bob:$/08@host", "https://bob:a/$@host", "https://bob@x.example:a@$@host/v1"),
                *("bob:$@proxy:8080", "--proxy bob:$@proxy", "https://host/f?a=1&code=$"),
                *("curl -H X-Api-Key:$ http://x", "curl -H Cookie:$ http://x", "curl -u bob:$ http://x"),
                *("Accept: json, X-Api-Key: $", "Accept: json; Authorization: Token $", "{token: $}"),
                *("api_key = $", "[db]\npassword   =   two $", "db:\n  password: $", "- token: $"),
                *('{"keys": ["$"]}', '{"keys": ["other", "$"]}', "api_keys: [a, $]", '{"auth": {"x": "$"}}'),
                *('[{"name": "X-Api-Key", "value": "$"}]', "[('Cookie', '$')]"),
                "https://api.telegram.org/bot123456:$/send",
            )
        ),
    ],
    ids=str,
)
def test_less_usual_forms_are_hidden_too(settings):
    hidden = without_secrets(settings)
    assert "ub" not in str(hidden)
    assert without_secrets(hidden) == hidden
    assert without_secrets(json.loads(json.dumps(settings).replace("Tr", "Dr"))) != hidden


@pytest.mark.parametrize(
    "settings",
    [
        {"panic_key": "Scroll_Lock", "api_key_env": "OPENAI_API_KEY", "monkey": "x-17b", "bypass": "cache-2"},
        {"max_completion_tokens": 4096, "token_budget": 8000, "image_token_id": 151655, "key_delay": 0.05},
        {"image_token": "<|image_pad|>", "stop_tokens": ["END", "\n\n"], "token_pooling": "mean"},
        {"api_key_file": "keys/prod.txt", "token_cache": "~/.cache/t0k", "auth_url": "https://host/login"},
        {"key_map": {"jump": "space"}, "first_pass_model": "Qwen/Qwen2.5-VL-7B", "keyframes": "every-10"},
        {"model": "qwen2.5vl:7b", "other": "org/name@main", "image": "python:3.11-slim@sha256:ab12"},
        {"base_url": "http://localhost:8000/v1/@cf/meta", "omit": ["max_tokens", "seed"], "top_k": 4000},
        {"templates": {"key": {"box": [0.0, 0.1, 0.2, 0.3], "image": "key.png"}}},
        {"bars": {"keys": {"colour": [255, 0, 0]}}, "tiktoken": "0.7.0", "google-auth": "2.35.0rc1"},
        {"command": ["python", "auth.py", "run-2", "--keyboard", "us-intl", "--tokens", "64"]},
        {"prompt": "Type the password: it is here. Find the secret: (a door).\n  key: press a key on it"},
        {"prompt": 'Reply {"action": "key", "keys": ["ctrl", "c"]} or key_press(key="Enter"), keys=[...].'},
    ],
    ids=str,
)
def test_settings_that_only_look_like_credentials_stay_readable(settings):
    assert without_secrets(settings) == settings


def test_nor_does_a_declaration_hold_one(tmp_path):
    address = f"https://bob:{KEY}@host.example"
    declared = {"provider": address, "precision": address}
    declared |= {"runtime": {"server": address}, "libraries": {"client": address, "tiktoken": "0.7.0"}}
    agent = {"kind": "python", "factory": Keyed, "declare": declared}
    api.run_grounding(corpus_of(tmp_path / "corpus", "it"), agent, run := tmp_path / "out" / "run")
    header = json.loads((run / "run.json").read_text())
    assert (leaks(run), header["libraries"]["tiktoken"]) == ([], "0.7.0")

    (run / "run.json").write_text(json.dumps(header | declared))  # As an earlier release stored it.
    assert screengauge("baseline", run, "--out", tmp_path / "baseline.json").returncode == 0
    assert KEY not in (tmp_path / "baseline.json").read_text()
