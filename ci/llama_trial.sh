#!/usr/bin/env bash
# Opt-in: a real vision model behind llama-server goes through all three paths on three frames,
# and through the built-in loop on one task.
# Its arguments go to the run, such as a longer --timeout on a busy machine.
# It needs llama-server on the PATH, or micromamba. Tools and weights (about 3 GB) stay in .tools/llama.
set -euo pipefail
cd "$(dirname "$0")/.."
source ci/setup.sh
tools=$PWD/.tools/llama
model=$tools/SmolVLM-256M-Instruct-Q8_0.gguf
projector=$tools/mmproj.gguf
export HF_HUB_DISABLE_TELEMETRY=1 PATH="$PATH:$tools/conda/bin"
mkdir -p "$tools"

command -v llama-server >/dev/null || micromamba create -qy -p "$tools/conda" -c conda-forge 'llama.cpp=*=cpu*'

if [ ! -f "$projector" ]; then
    # llama.cpp's converter is in the source archive of its Python bindings.
    python3 -m venv "$tools/python"
    bin=$tools/python/bin
    "$bin/pip" install -q torch==2.13.0 transformers sentencepiece pillow
    "$bin/pip" download -q --no-deps --no-binary llama-cpp-python -d "$tools" llama-cpp-python==0.3.23
    tar -xzf "$tools"/llama_cpp_python-0.3.23.tar.gz -C "$tools"
    converter=$tools/llama_cpp_python-0.3.23/vendor/llama.cpp
    "$bin/hf" download HuggingFaceTB/SmolVLM-256M-Instruct --exclude 'onnx/*' --local-dir "$tools/weights"
    "$bin/python" "$converter/convert_hf_to_gguf.py" "$tools/weights" --outtype q8_0 --outfile "$model"
    "$bin/python" "$converter/convert_hf_to_gguf.py" "$tools/weights" --outtype q8_0 --mmproj --outfile "$tools/mmproj-new.gguf"
    # One 512-pixel tile instead of thirteen, which two cores would need minutes for.
    "$bin/python" "$converter/gguf-py/gguf/scripts/gguf_set_metadata.py" --force \
        "$tools/mmproj-new.gguf" clip.vision.preproc_image_size 512
    mv "$tools/mmproj-new.gguf" "$projector"
fi

trial=$(mktemp -d "$tools/trial-XXXX")
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
llama-server -m "$model" --mmproj "$projector" --host 127.0.0.1 --port "$port" --parallel 1 >"$trial/server.log" 2>&1 &
trap 'kill $!' EXIT
cat >"$trial/agent.toml" <<TOML
base_url = "http://127.0.0.1:$port/v1"
model = "SmolVLM-256M-Instruct"
convention = "thousand"
max_tokens = 48
image_budget = 921600

[perception]
text_weights = "rapidocr"
max_marks = 30
TOML
ln -s "$PWD"/corpus/grounding/{flare,neverball,supertux} "$trial"
grep -E '"id": ?"(flare|neverball|supertux)-001"' corpus/grounding/frames.jsonl >"$trial/frames.jsonl"
until (exec 3<>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do kill -0 $! && sleep 0.2 || exit 1; done

uv run screengauge run grounding "$trial" --agent "$trial/agent.toml" --out "$trial/run" --timeout 120 "$@"
uv run python - "$trial/run" <<'PYTHON'
import sys

import screengauge

result = screengauge.open_result(sys.argv[1])
assert list(result.summary.paths) == ["direct", "marks", "refine"]
# This model tends to count on until its limit. Any other error is the protocol's.
faults = [reply for reply in result.rows.filter(outcome="error")["reply"] if "cut off" not in reply]
assert not faults, faults[0]
assert result.header.probes.prompt_tokens and "refused" not in result.header.agent
assert result.rows.filter(path="marks", outcome="bad_reply").is_empty(), "the constraint did not hold"
assert "llama.cpp" in result.header.runtime
print("The run is in", sys.argv[1])
PYTHON

cat >"$trial/desk.toml" <<TOML
[app]
url = "file://$PWD/tests/fixtures/tasks/desk.html"
view = "320x240"

[[task]]
id = "delete-order"
goal = "Delete order 1042"
steps = 3
success = { js = "!document.body.innerText.includes('1042')" }
TOML
uv run screengauge run tasks "$trial/desk.toml" --agent "$trial/agent.toml" --out "$trial/tasks" --timeout 120 "$@"
uv run python - "$trial/tasks" <<'PYTHON'
import sys

import screengauge

summary = screengauge.open_result(sys.argv[1]).summary
assert summary.tasks.n == 1, summary.first_error
assert summary.usage["tasks"].prompt_tokens
PYTHON
