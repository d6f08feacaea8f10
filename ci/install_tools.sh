# Sourced from the repository's root: provides the programs that the tests and checks run, on Debian.
packages=()
command -v chromium >/dev/null || packages+=(chromium fonts-dejavu-core)
command -v firefox-esr >/dev/null || command -v firefox >/dev/null || packages+=(firefox-esr)
for package in xvfb iproute2 x11-xserver-utils libegl1 libgl1 libxkbcommon-x11-0 libfontconfig1 libdbus-1-3 libglib2.0-0 \
    libxcb-{cursor0,icccm4,image0,keysyms1,render-util0,shape0,xkb1} \
    dbus at-spi2-core fontconfig fonts-dejavu-core python3-gi gir1.2-gtk-{3,4}.0 libgl1-mesa-dri libglx-mesa0; do
    dpkg -s "$package" >/dev/null 2>&1 || packages+=("$package")
done
command -v gh >/dev/null || packages+=(gh)
rustc --version >/dev/null 2>&1 || packages+=(rustc)
if [ ${#packages[@]} -gt 0 ]; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "${packages[@]}" >/dev/null
fi

for program in actionlint geckodriver; do
    export PATH="$PATH:$PWD/.tools/$program/bin"
    if ! command -v "$program" >/dev/null; then
        command -v micromamba >/dev/null || { echo "Install $program, or micromamba to fetch it." >&2; exit 1; }
        micromamba create -qy -p "$PWD/.tools/$program" -c conda-forge "$program"
    fi
done

ci/get_godot.sh
export GODOT=$PWD/.tools/godot/bin/godot
