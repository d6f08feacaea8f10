"""An OpenAI-compatible endpoint, through real workers and a real local server."""

import base64
import html
import json
import re
import socket
import time
import tomllib
from email.utils import formatdate
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from drawn import squares_corpus
from harness import EXAMPLES, real_corpus, screengauge
from model_server import ModelServer, OneSlot, broken_off, completion, failure
from screengauge import ScreengaugeError, run_grounding, score
from screengauge.agents.agent_file import read_agent

KEY = "sk-never-to-be-seen"
COLOUR_PERCEPTION = {"kind": "python", "factory": "colour_agent:ColourAgent", "options": {"least_area": 60}}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "python")
    with ModelServer() as running:
        yield running


def agent(server, **settings):
    example = tomllib.loads((EXAMPLES / "openai" / "agent.toml").read_text())
    return example | {"base_url": server.url, "perception": COLOUR_PERCEPTION} | settings


def one_request(tmp_path, server, timeout=60, **settings):
    corpus = squares_corpus(tmp_path, 1, (320, 200), ["red"])
    return run_grounding(corpus, agent(server, **settings), paths="direct", timeout=timeout).rows.row(
        0, named=True
    )


@pytest.mark.parametrize("refine_by", ["point", "marks"])
def test_all_three_paths_with_the_users_perception(tmp_path, server, refine_by):
    server.pages["/props"] = [(200, {"build_info": "b42-abc", "model_path": "/home/me/tiny-Q4_K_M.gguf"})]
    settings = agent(server, refine_by=refine_by, seed=5, extra={"cache_prompt": False}, omit=["temperature"])
    result = run_grounding(squares_corpus(tmp_path, size=(1920, 1080)), settings)
    assert result.rows["outcome"].to_list() == ["hit"] * 18
    assert len(server.requests) == 18  # The coarse answer is asked once for direct and refine.
    assert {request["image"].size for request in server.requests} == {(1280, 720), (672, 378)}
    marked = [r for r in server.requests if "response_format" in r and r["image"].width == 1280]
    schema = marked[0]["response_format"]["json_schema"]["schema"]
    assert (len(marked), schema["properties"]["mark"]["enum"], schema["required"]) == (6, [1, 2, 3], ["mark"])
    assert (np.asarray(marked[0]["image"]) == (70, 240, 240)).all(axis=2).any()  # The first mark's outline.
    assert all(
        r["seed"] == 5 and r["cache_prompt"] is False and "temperature" not in r for r in server.requests
    )
    header, usage = result.header, result.summary.usage
    assert (header.runtime, header.precision, header.seed) == (
        {"llama.cpp": "b42-abc"},
        "q4_k_m (by file name)",
        5,
    )
    assert (header.models[0].source, header.findings.servers) == ("tiny-Q4_K_M.gguf", ("b42",))
    assert "point_2d" in header.agent["direct_prompt"]
    assert "opencv" in header.perception.runtime
    assert (usage["direct"].prompt_tokens, usage["refine"].completion_tokens) == (600, 84)
    assert (result.summary.paths["refine"].proposed is None) == (refine_by == "point")


def test_the_reference_perception_is_the_default_and_its_marks_are_sent_as_png(tmp_path, server, spec):
    server.always = completion('{"mark": 1}')
    settings = agent(server, perception={"text_weights": "rapidocr"})
    corpus = real_corpus(tmp_path, ["neverball-001"])
    run_grounding(corpus, {"text_weights": "rapidocr", "crop_share": 0.5}, paths="marks")
    rows = run_grounding(corpus, settings, paths="marks", say=(said := []).append).rows
    assert rows["x"].is_not_null().all()
    assert {request["image"].format for request in server.requests} == {"PNG"}
    assert said[0].startswith("Results reused from the cache: 1.")  # Another grounder, the same perception.
    assert read_agent({k: v for k, v in settings.items() if k != "perception"}).grounder.borrows_perception


@pytest.mark.parametrize(
    "faults",
    [
        [failure(503, "Loading model"), failure(500, "oops")],
        [failure(503, "server busy, maximum pending requests exceeded"), "drop"],
        ["hang", "trickle"],
        [(200, {"error": {"code": 429, "message": "busy"}}), broken_off("(1, 1)", 502, "provider down")],
        [completion("(1, 1)", "insufficient_system_resource"), completion("", None)],
    ],
)
def test_a_passing_fault_is_tried_again(tmp_path, server, faults):
    server.faults = list(faults)
    assert one_request(tmp_path, server, timeout=1)["outcome"] == "hit"
    assert len(server.requests) == 3


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(tmp_path, server, as_date):
    class Later(dict):
        def items(self):
            return [("Retry-After", formatdate(time.time() + 3, usegmt=True) if as_date else "2")]

    server.faults = [(429, {}, Later(set=True))]
    assert one_request(tmp_path, server)["outcome"] == "hit"
    assert server.requests[1]["at"] - server.requests[0]["at"] >= 2


@pytest.mark.parametrize(
    ("response", "requests", "outcome", "said"),
    [
        (failure(400, "the request exceeds the available context size"), 1, "error", "HTTP 400"),
        (failure(500, "always"), 2, "error", "HTTP 500"),
        ("hang", 2, "error", "no answer in 1 s"),
        ((200, b"<html>"), 2, "error", "not a chat completion"),
        ((200, {"choices": []}), 2, "error", "not a chat completion"),
        ((200, {"error": "model crashed"}), 2, "error", "model crashed"),
        ((200, [{"error": {"code": 503, "message": "overloaded"}}]), 2, "error", "overloaded"),
        ((200, completion("(250, 900)")[1] | {"error": {"message": "lost"}}), 2, "error", "lost"),
        ((200, completion("(250, 900)")[1] | {"error": None}), 1, "hit", "250"),
        (broken_off("(250, 900)", 502, "provider down"), 2, "error", "provider down"),
        (broken_off(None, 403, "flagged"), 1, "error", "flagged"),
        ((200, {"error": {"code": "context_length_exceeded"}}), 1, "error", "context_length"),
        (completion("(250, 900)", "error"), 2, "error", "broke off"),
        ((400, {"error": {"code": "content_filter"}}), 1, "error", "content filter"),
        (
            completion(None, function_call={"name": "click", "arguments": '{"x": 250, "y": 900}'}),
            1,
            "hit",
            "click",
        ),
        (completion(None, "content_filter"), 1, "error", "content filter"),
        (completion(None, reasoning_content="(250, 900)"), 1, "hit", "in its reasoning field"),
        (completion("(100,200),(3", "length"), 1, "error", "It ends: (100,200),(3"),
        (completion("(250, 900)", "length"), 1, "error", "raise the agent file's max_tokens"),
        ((200, {"choices": [{"finish_reason": "length"}]}), 2, "error", "our limit of 32768 tokens"),
        (completion(""), 1, "bad_reply", ""),
        (completion([{"type": "reasoning", "text": "(250, 900)"}]), 1, "bad_reply", "250"),
        (completion(None, refusal="I cannot"), 1, "bad_reply", "I cannot"),
        (completion('{"point_2d": [99999, 5]}'), 1, "miss", "99999"),
        (
            completion('{"x": 1, "y": 1}', tool_calls=[{"function": {"arguments": '{"x": 250, "y": 900}'}}]),
            1,
            "hit",
            "250",
        ),
    ],
)
def test_a_lasting_fault_costs_its_row(tmp_path, server, response, requests, outcome, said):
    server.always = response
    row = one_request(tmp_path, server, timeout=1, retries=1)
    assert (len(server.requests), row["outcome"]) == (requests, outcome)
    assert said in row["reply"]


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (failure(401, "bad key"), "refused access.*set OPENAI_API_KEY"),
        (failure(404, "no such model"), "check base_url and model"),
        (failure(307, "", Location="/elsewhere"), "check base_url and model"),
        (failure(429, "insufficient_quota", Retry_After="1"), "quota is spent"),
        (broken_off(None, 402, "no credits"), "quota is spent"),
        (failure(400, "API key not valid. Please pass a valid API key."), "refused access"),
        (failure(429, "tomorrow", Retry_After="86400"), "asks to wait 86400 s"),
        (failure(500, "image input is not supported - hint: you may need the mmproj"), "takes no images"),
    ],
)
def test_a_hopeless_fault_stops_the_run_at_once(tmp_path, server, response, cause):
    server.always = response
    with pytest.raises(ScreengaugeError, match=cause):
        run_grounding(
            squares_corpus(tmp_path / "c", 9), agent(server, concurrency=1), tmp_path / "run", paths="direct"
        )
    assert len(server.requests) == 1
    assert not (tmp_path / "run" / "run.json").exists()


@pytest.mark.parametrize("fault", [completion("(2", "length"), broken_off('{"mark": 1}', 502, "down")])
def test_a_fault_under_http_200_is_an_error_on_every_path_and_is_not_cached(tmp_path, server, fault):
    corpus, settings = squares_corpus(tmp_path, 2, colours=["red"]), agent(server, cache=True, retries=0)
    # One frame fails from the start, and the other at refine's second request.
    answer, server.faults = server.answer, [fault]

    def only_coarse_points(request):
        return fault if "response_format" in request or request["image"].width < 1280 else answer(request)

    server.answer = only_coarse_points
    rows = run_grounding(corpus, settings | {"concurrency": 1}, workers=1).rows
    assert sorted(rows.select("path", "outcome").rows()) == [
        ("direct", "error"),
        ("direct", "hit"),
        *[("marks", "error")] * 2,
        *[("refine", "error")] * 2,
    ]
    assert len(server.requests) == 5  # Refine does not repeat the request that failed for direct.
    server.answer = answer
    assert run_grounding(corpus, settings).rows["outcome"].to_list() == ["hit"] * 6


@pytest.mark.parametrize(
    ("settings", "finish_reason", "said"),
    [
        ({"max_tokens": 7}, "stop", "at our limit of 7 tokens"),
        ({}, "length", "after 7 of 32768 tokens.*context size"),
        ({"omit": ["max_tokens"]}, "length", "the server's own token limit"),
        ({"extra": {"max_completion_tokens": 7}}, "length", r"max_completion_tokens in \[extra\]"),
    ],
)
def test_a_cut_off_reply_names_the_limit_to_raise(tmp_path, server, settings, finish_reason, said):
    server.always = completion(None, finish_reason)
    assert re.search(said, one_request(tmp_path, server, **settings)["reply"])


@pytest.mark.parametrize(
    ("content", "finish_reason", "outcome"),
    [
        ("It is near (250, 900), or rather", "stop", "error"),
        ("(250, 900)", None, "error"),
        ("(250, 900)", "stop", "hit"),
    ],
)
def test_a_reply_at_the_limit_counts_only_if_it_is_whole(tmp_path, server, content, finish_reason, outcome):
    server.always = completion(content, finish_reason)
    assert one_request(tmp_path, server, max_tokens=7)["outcome"] == outcome


@pytest.mark.parametrize("fault", [failure(500, "broken"), failure(200, "broken")])
def test_a_server_that_fails_everything_stops_the_run(tmp_path, server, fault):
    server.always = fault
    with pytest.raises(ScreengaugeError, match="failed 20 requests in a row"):
        run_grounding(squares_corpus(tmp_path, 20), agent(server, retries=0), paths="direct")


def test_an_unreachable_server_stops_the_run(tmp_path, server):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(ScreengaugeError, match=r"cannot reach .*ConnectionRefused"):
            one_request(tmp_path, server, base_url=f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")


def test_a_loading_server_is_waited_for_and_its_version_recorded(tmp_path, server):
    server.pages["/v1/models"] = [failure(503, "Loading model")] * 2 + [(200, {})]
    server.pages["/api/version"] = [(200, {"version": "0.9"})]
    tag = {"name": "qwen3-vl:latest", "digest": "abc", "details": {"quantization_level": "Q4_0"}}
    server.pages["/api/tags"] = [(200, {"models": [tag]})]
    header = run_grounding(squares_corpus(tmp_path, 1), agent(server), paths="direct").header
    assert server.pages["/v1/models"] == [(200, {})]
    assert (header.runtime, header.precision, header.models[0].sha256) == ({"ollama": "0.9"}, "q4_0", "abc")


def test_reasoning_is_not_the_answer_on_any_path_or_when_rescored(tmp_path, server):
    answer = server.answer

    def after_reasoning(request):
        final = answer(request)[1]["choices"][0]["message"]["content"]
        guess = '{"mark": 99, "point_2d": [1, 1]}'
        return completion(f"[THINK]{guess}[/THINK]The row starts at x=1, y=1, by mark 98. {final}")

    server.answer, corpus = after_reasoning, squares_corpus(tmp_path / "corpus", 1)
    assert run_grounding(corpus, agent(server), tmp_path / "run").rows["outcome"].to_list() == ["hit"] * 9
    assert score(corpus, tmp_path / "run").rows["outcome"].to_list() == ["hit"] * 3


def test_a_constraint_that_the_server_ignores_is_checked_here(tmp_path, server):
    server.faults = [completion('{"mark": 77}'), completion("the red one"), completion('{"mark": -1}')]
    rows = run_grounding(squares_corpus(tmp_path, 1), agent(server), paths="marks").rows
    assert rows["outcome"].to_list() == ["bad_reply"] * 3


def test_no_marks_means_no_request_and_abstaining_can_be_allowed(tmp_path, server):
    corpus = squares_corpus(tmp_path, 2, colours=["red"])
    Image.new("RGB", (1280, 720)).save(corpus / "0.png")
    labels = (corpus / "frames.jsonl").read_text().splitlines()
    absent = [{"id": "a", "description": "the blue square", "absent": True}]
    (corpus / "frames.jsonl").write_text(
        labels[0] + "\n" + json.dumps(json.loads(labels[1]) | {"targets": absent})
    )
    rows = run_grounding(corpus, agent(server, abstain=True), paths="marks").rows
    assert (rows["outcome"].to_list(), len(server.requests)) == (["not_proposed", "hit"], 1)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_one_slot_queue_causes_no_timeout(tmp_path, server, workers):
    server.slot, server.delay_s = OneSlot(), 0.4
    corpus = squares_corpus(tmp_path, 4, (320, 400))
    rows = run_grounding(
        corpus, agent(server, concurrency=8, retries=0), paths="direct", timeout=1.2, workers=workers
    ).rows
    assert rows["outcome"].to_list() == ["hit"] * 12
    assert 4 <= server.most_under_way <= 8
    assert rows["latency_ms"].max() > 1200


def test_the_key_is_sent_and_never_stored_or_printed(tmp_path, server, cache):
    server.faults = [failure(400, f"bad request from {KEY}"), completion(f"{KEY} (1, 1)")]
    corpus, file = squares_corpus(tmp_path / "corpus", 1), tmp_path / "agent.toml"
    file.write_text(f'kind="openai"\nbase_url="{server.url}"\nmodel="m"\nconvention="thousand"\ncache=true')
    command = "run", "grounding", corpus, "--agent", file, "--paths", "direct", "--out"
    done = screengauge(*command, tmp_path / "run", OPENAI_API_KEY=KEY)
    server.always = failure(401, f"Incorrect API key provided: {KEY}")
    refused = screengauge(*command, tmp_path / "other", "--no-cache", OPENAI_API_KEY=KEY)
    assert (done.returncode, refused.returncode, server.requests[0]["key"]) == (0, 2, f"Bearer {KEY}")
    assert "undeclared: runtime, provider, precision, weights" in done.stdout
    stored = [
        file.read_bytes() for folder in (tmp_path, cache) for file in folder.rglob("*") if file.is_file()
    ]
    replies = score(corpus, tmp_path / "run").rows["reply"]
    assert KEY not in done.stdout + done.stderr + refused.stderr + str(stored) + "".join(replies)


@pytest.mark.parametrize("key", ["sk-Zq81/Wv+Jk<42&Hx=Ty77Mn0", "Zq81Wv"])
def test_a_key_is_hidden_however_the_server_spells_it(tmp_path, server, monkeypatch, key):
    monkeypatch.setenv("MODEL_KEY", key)
    echoes = [key, quote(key, safe=""), html.escape(key), json.dumps(key).replace("/", "\\/")]
    if len(key) > 20:
        echoes += [key[:20], f"{key[:7]}****{key[-4:]}", base64.b64encode(key.encode()).decode()]
    said = " ".join(echoes)
    escaped = "".join(f"\\u{ord(character):04X}" for character in key)
    server.faults = [
        broken_off(None, 400, said),
        completion(said, "length"),
        (200, json.dumps(completion(f"{said} @")[1]).replace("@", escaped).encode()),
    ]
    rows = run_grounding(
        squares_corpus(tmp_path, 1), agent(server, api_key_env="MODEL_KEY"), paths="direct"
    ).rows
    assert sorted(reply.count("(key)") - len(echoes) for reply in rows["reply"]) == [0, 0, 1]
    assert not rows["reply"].str.contains("Zq81|7Mn0").any()


def test_a_placeholder_key_garbles_no_reply_and_a_real_one_may_not_be_in_the_url(
    tmp_path, server, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "x")
    server.always = completion('{"x": 250, "y": 900}')
    assert one_request(tmp_path / "a", server)["outcome"] == "hit"
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(ScreengaugeError, match="may not hold the key") as caught:
        one_request(tmp_path / "b", server, base_url=f"{server.url}/{KEY}")
    assert KEY not in str(caught.value)


def test_openais_key_goes_to_no_other_host_unasked(server):
    def variable(url, **settings):
        return read_agent(agent(server, base_url=url, **settings)).grounder.key_variable

    assert [variable(url) for url in ("https://api.openai.com/v1", "http://localhost/v1")] == [
        "OPENAI_API_KEY"
    ] * 2
    assert variable("https://models.example/v1") == ""
    assert variable("https://models.example/v1", api_key_env="MY_KEY") == "MY_KEY"


def test_an_images_own_metadata_is_not_uploaded(tmp_path, server):
    corpus, note = squares_corpus(tmp_path, 1), PngImagePlugin.PngInfo()
    note.add_text("Author", "private")
    with Image.open(corpus / "0.png") as image:
        image.copy().save(corpus / "0.png", pnginfo=note)
    run_grounding(corpus, agent(server), paths="direct")
    assert server.requests[0]["image"].info == {}


def as_webp(corpus):
    for file in corpus.glob("*.png"):
        with Image.open(file) as image:
            image.save(file.with_suffix(".webp"), lossless=True)
    (labels := corpus / "frames.jsonl").write_text(labels.read_text().replace(".png", ".webp"))
    return corpus


def test_a_plain_webp_file_goes_as_it_is_to_a_server_that_reads_it(tmp_path, server):
    server.always, corpus = completion("(1, 1)"), as_webp(squares_corpus(tmp_path, 3, (320, 200), ["red"]))
    with Image.open(corpus / "1.png") as image:
        image.save(corpus / "1.webp", lossless=True, xmp=b"private")
        image.save(corpus / "2.webp", quality=90)
    header = run_grounding(corpus, agent(server), paths="direct").header
    [sent] = [request["image"] for request in server.requests if request["image"].format == "WEBP"]
    with Image.open(corpus / "0.png") as image:
        assert (len(server.requests), np.array_equal(sent, image)) == (3, True)
    server.requests.clear()
    stated = run_grounding(corpus, agent(server, image_format="png"), paths="direct").header
    assert ({request["image"].format for request in server.requests}, stated.agent) == ({"PNG"}, header.agent)


@pytest.mark.parametrize(
    ("about_webp", "formats"),
    [
        (failure(400, "Failed to load image"), ["PNG"]),
        (failure(500, "unknown format; you may need the mmproj"), ["PNG"]),
        (completion("I see no image"), ["PNG"]),
        ((200, completion("(500, 500)")[1] | {"usage": {"prompt_tokens": 20}}), ["PNG"]),
        (completion("(500, 500)"), ["WEBP", "PNG"]),  # It takes the probe's, and then refuses a frame's.
    ],
)
def test_a_server_that_cannot_read_webp_is_sent_png(tmp_path, server, about_webp, formats):
    usual = server.answer_probe
    server.answer_probe = lambda request: about_webp if request["image"].format == "WEBP" else usual(request)
    corpus = as_webp(squares_corpus(tmp_path, 2, (320, 200), ["red"]))
    rows = run_grounding(corpus, agent(server, concurrency=1), paths="direct").rows
    assert rows["outcome"].to_list() == ["hit"] * 2
    assert [request["image"].format for request in server.requests] == [*formats, "PNG"]


def test_frames_for_this_machine_go_to_no_proxy(tmp_path, server, monkeypatch):
    with ModelServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert (one_request(tmp_path, server)["outcome"], proxy.probes, proxy.requests) == ("hit", [], [])


def test_a_wrong_convention_is_named_and_the_run_rescored_with_no_server(tmp_path, server):
    corpus = squares_corpus(tmp_path / "corpus", size=(1920, 1080))
    server.span = (1288, 728)  # As Qwen2.5-VL sees the 720p image that it is sent.
    wrong = run_grounding(corpus, agent(server), tmp_path / "run", paths="direct")
    better = wrong.header.findings.better_convention
    assert (better.rate_as_read, better.rate) == (0, 1)
    server.always = failure(500, "")
    assert score(corpus, tmp_path / "run").rows.sort("target")["x"].equals(wrong.rows["x"])
    right = score(corpus, tmp_path / "run", convention=better.convention)
    assert (right.summary.paths["direct"].rate, right.header.findings.better_convention) == (1, None)


def test_each_trial_has_its_own_seed_and_its_own_cache_entry(tmp_path, server):
    corpus = squares_corpus(tmp_path / "c", 2, colours=["red"])
    result = run_grounding(corpus, agent(server, seed=10, cache=True), tmp_path / "run", trials=3)
    assert sorted(request["seed"] for request in server.requests) == [10] * 6 + [11] * 6 + [12] * 6
    once = run_grounding(corpus, agent(server)).summary
    assert (result.summary.targets, result.summary.paths["direct"].n) == (2, 6)
    assert result.summary.paths["direct"].low == once.paths["direct"].low
    assert score(corpus, tmp_path / "run").rows["trial"].to_list() == [0, 0, 1, 1, 2, 2]


def test_replies_are_cached_only_when_asked_and_timings_never(tmp_path, server):
    corpus = squares_corpus(tmp_path, 1, colours=["red"])

    def asked(**settings):
        server.requests.clear()
        row = run_grounding(corpus, agent(server, **settings), paths="direct").rows.row(0, named=True)
        assert (row["outcome"], row["prompt_tokens"], row["latency_ms"] is None) == (
            "hit",
            100,
            not server.requests,
        )
        return len(server.requests)

    assert [asked(), asked(), asked(cache=True), asked(cache=True, concurrency=2)] == [1, 1, 1, 0]
    assert [asked(), asked(cache=True, seed=1), asked(cache=True, system_prompt="Be brief.")] == [1, 1, 1]
    server.pages["/version"] = [(200, {"version": "2"})]
    assert asked(cache=True) == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"convention": None}, "needs a convention"),
        ({"api_key": KEY}, "never goes in a file"),
        ({"api_key_env": KEY}, "api_key_env"),
        ({"base_url": f"https://me:{KEY}@models.example/v1"}, "no password or query"),
        ({"base_url": f"https://me:{KEY}/x@models.example/v1"}, "no password or query"),
        ({"base_url": f"https://models.example/v1#{KEY}"}, "no password or query"),
        ({"base_url": f"https://models.example:{KEY}/v1"}, "must look like"),
        ({"base_url": "localhost:8080"}, "must look like"),
        ({"direct_prompt": "Point."}, "must hold {description}"),
        ({"temprature": 1}, "unknown field `temprature`"),
    ],
)
def test_bad_settings_are_named(server, settings, cause):
    with pytest.raises(ScreengaugeError, match=cause) as caught:
        read_agent(agent(server, **settings))
    assert KEY not in str(caught.value)
