# Sourced from the repository's root: provides uv, and the locked environment.
if ! uv --version >/dev/null 2>&1; then
    python3 -m pip install --quiet --upgrade --target .tools uv
    export PATH="$PWD/.tools/bin:$PATH"
fi
if [ "${CI:-}" = true ] && ! rustc --version >/dev/null 2>&1; then # For the example agent in Rust.
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq && $as_root apt-get install -qq -y rustc
fi
uv sync --locked --compile-bytecode
