#!/bin/sh
# Installs Belay for one user, without root.
#   BELAY_PREFIX      where to (default: ~/.local)
#   BELAY_DOWNLOADS   where from: the address of a folder that holds the archives and SHA256SUMS
set -eu

version='@VERSION@'
downloads=${BELAY_DOWNLOADS:-'@DOWNLOADS@'}
prefix=${BELAY_PREFIX:-$HOME/.local}

fail() {
  printf 'Belay was not installed: %s\n' "$1" >&2
  exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

pick_target() {
  case $(uname -m) in
    x86_64 | amd64) processor=x64 ;;
    aarch64 | arm64) processor=arm64 ;;
    *) fail "there is no build for the processor $(uname -m)." ;;
  esac
  case $(uname -s) in
    Darwin)
      # Under Rosetta, uname reports x86_64.
      if [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then processor=arm64; fi
      target=darwin-$processor
      ;;
    Linux)
      target=linux-$processor
      if ldd --version 2>&1 | grep -q musl; then target=$target-musl; fi
      ;;
    *) fail "there is no build for $(uname -s). On Windows, run this inside WSL." ;;
  esac
}

download() {
  if has curl; then
    curl -fsSL -o "$work/$1" "${downloads%/}/$1"
  elif has wget; then
    wget -q -O "$work/$1" "${downloads%/}/$1"
  else
    fail "it needs curl or wget."
  fi || fail "${downloads%/}/$1 could not be downloaded."
}

verify() {
  expected=$(awk -v name="$1" '$2 == name { print $1 }' "$work/SHA256SUMS")
  [ -n "$expected" ] || fail "SHA256SUMS does not list $1."
  if has sha256sum; then
    actual=$(sha256sum <"$work/$1")
  elif has shasum; then
    actual=$(shasum -a 256 <"$work/$1")
  else
    fail "it needs sha256sum or shasum."
  fi
  [ "${actual%% *}" = "$expected" ] || fail "$1 is damaged: its checksum is not the one in SHA256SUMS. Try again."
}

# A rename, so that a running Belay keeps its old file.
place() {
  mkdir -p "$(dirname "$prefix/$2")"
  mv -f "$work/$stem/$1" "$prefix/$2"
}

main() {
  pick_target
  stem=belay-$version-$target
  # Not under /tmp, which may forbid running programs and may be another file system.
  { mkdir -p "$prefix/bin" && work=$(mktemp -d "$prefix/bin/.belay.XXXXXX"); } ||
    fail "$prefix/bin cannot be written. Set BELAY_PREFIX to a folder of yours."
  trap 'rm -rf "$work"' EXIT
  trap 'exit 1' HUP INT TERM

  download SHA256SUMS
  download "$stem.tar.gz"
  verify "$stem.tar.gz"
  (cd "$work" && tar -xzf "$stem.tar.gz") || fail "$stem.tar.gz could not be unpacked."
  "$work/$stem/belay" --version >/dev/null || case $target in
    *-musl) fail "it does not run here. On Alpine it needs: apk add bash libstdc++" ;;
    *) fail "it does not run here. It needs macOS 13, or Linux with glibc 2.17, and on x64 a processor with SSE4.2." ;;
  esac

  place belay.1 share/man/man1/belay.1
  place completions/belay.bash share/bash-completion/completions/belay
  place completions/_belay share/zsh/site-functions/_belay
  place completions/belay.fish share/fish/vendor_completions.d/belay.fish
  place LICENSE share/doc/belay/LICENSE
  place THIRD-PARTY-NOTICES share/doc/belay/THIRD-PARTY-NOTICES
  place belay bin/belay

  printf 'Installed Belay %s as %s\n' "$version" "$prefix/bin/belay"
  case :$PATH: in
    *:"$prefix/bin":*) belay=belay ;;
    *)
      belay=$prefix/bin/belay
      printf '%s is not on your PATH. Chat clients do not need it there; add it to type plain "belay".\n' "$prefix/bin"
      ;;
  esac
  printf 'Next, add it to a client: %s install claude-desktop (see install --help for the others)\n' "$belay"
}

# The last line, so that a download that was cut short does nothing.
main
