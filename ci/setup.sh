# Sourced from the repository's root: provides uv, and the locked environment.
export PATH="$PWD/.tools/bin:$PATH"
if ! uv --version >/dev/null 2>&1; then
    python3 -m pip install --quiet --upgrade --target .tools uv
fi
uv sync --locked --compile-bytecode
