#!/usr/bin/env bash
# Unpack Debian's Godot 4 into .tools/godot, with no root and no change to the system's packages.
# Debian 12 has only Godot 3, so it comes from a later suite together with the libraries that it needs.
set -euo pipefail
tools=$(cd "$(dirname "$0")/.." && pwd)/.tools/godot
[ -x "$tools/bin/godot" ] && exit 0
apt=$(mktemp -d)
trap 'rm -rf "$apt"' EXIT
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -v security | head -1)
mkdir -p "$apt"/{lists/partial,archives/partial,empty}
touch "$apt/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror ${GODOT_SUITE:-forky} main" >"$apt/sources.list"
{
    apt-config dump Acquire # The system's own proxy and checks.
    cat <<CONFIG
Dir::Etc::main "/dev/null"; Dir::Etc::parts "$apt/empty"; Dir::Etc::preferencesparts "$apt/empty";
Dir::Etc::sourcelist "$apt/sources.list"; Dir::Etc::sourceparts "$apt/empty";
Dir::State "$apt"; Dir::State::status "$apt/status"; Dir::Cache "$apt";
APT::Install-Recommends "false"; APT::Sandbox::User "$(id -un)"; Acquire::Languages "none";
CONFIG
} >"$apt/config"
export APT_CONFIG=$apt/config
apt-get update -qq
apt-get install -qq -y --download-only godot patchelf >/dev/null

root=$tools/root
rm -rf "$tools"
mkdir -p "$root" "$tools/bin"
for package in "$apt"/archives/*.deb; do dpkg-deb -x "$package" "$root"; done
libraries=$(echo "$root"/usr/lib/*-linux-gnu*)
loader=$(echo "$libraries"/ld-linux*)
patchelf() { "$loader" --library-path "$libraries" "$root/usr/bin/patchelf" "$@"; }
# Patched, and not wrapped: started through its loader, Godot cannot find its own executable.
cp -L "$root/usr/bin/godot" "$apt/godot"
patchelf --set-interpreter "$loader" --force-rpath --set-rpath "$libraries:$libraries/pulseaudio" "$apt/godot"
for library in "$libraries"/libpulse{,-simple}.so.0; do patchelf --remove-rpath "$(realpath "$library")"; done
"$apt/godot" --version
mv "$apt/godot" "$tools/bin/godot"
