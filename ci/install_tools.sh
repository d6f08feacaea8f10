# Sourced from the repository's root: provides the programs that the tests and checks run, on Debian.
packages=()
command -v chromium >/dev/null || packages+=(chromium fonts-dejavu-core)
rustc --version >/dev/null 2>&1 || packages+=(rustc)
if [ ${#packages[@]} -gt 0 ]; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "${packages[@]}" >/dev/null
fi

export PATH="$PATH:$PWD/.tools/actionlint/bin"
if ! command -v actionlint >/dev/null; then
    command -v micromamba >/dev/null || { echo "Install actionlint, or micromamba to fetch it." >&2; exit 1; }
    micromamba create -qy -p "$PWD/.tools/actionlint" -c conda-forge actionlint
fi
