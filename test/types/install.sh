#!/usr/bin/env bash
# Installs the language servers that the tests use, on Debian, into one folder. What is there already is kept.
set -euo pipefail
folder=${BELAY_TEST_SERVERS:-$HOME/.cache/belay-test-servers}
mkdir -p "$folder"
cd "$folder"

if [ ! -e npm/done ]; then
  npm install --silent --no-bin-links --prefix npm pyright@1.1.414 basedpyright@1.40.1 \
    typescript50@npm:typescript@5.0.4 typescript5@npm:typescript@5.9.3 typescript6@npm:typescript@6.0.3
  chmod +x npm/node_modules/*pyright/*index.js
  touch npm/done
fi

if [ ! -e conda/done ]; then
  rm -rf conda
  micromamba create --yes --quiet --prefix "$PWD/conda" --channel conda-forge ty gopls go-nocgo >/dev/null
  touch conda/done
fi

# Debian's rust-analyzer cannot be installed beside rustup, so it is unpacked here.
if [ ! -e rust/done ]; then
  rm -rf rust
  mkdir rust
  cd rust
  apt-cache show rust-web-analyzer >/dev/null 2>&1 || apt-get update -qq
  runtime=$(apt-cache depends rust-web-analyzer | grep -o 'libstd-rust-web-[0-9.]*')
  llvm=$(apt-cache depends "$runtime" | grep -o 'libllvm[0-9]*' || true)
  apt-get download -qq rust-web-analyzer rust-web-src "$runtime" ${llvm:+"$llvm"}
  for package in *.deb; do dpkg-deb --extract "$package" . && rm "$package"; done
  cat >rust-analyzer <<SCRIPT
#!/bin/sh
export LD_LIBRARY_PATH='$(echo "$PWD"/usr/lib/*-linux-gnu)'
exec '$PWD/usr/bin/rust-analyzer' "\$@"
SCRIPT
  chmod +x rust-analyzer
  ln -s usr/src/rustc-*/library library
  touch done
  cd ..
fi

# The machine's own cargo may be missing, or too old for that rust-analyzer.
if [ ! -e rust/bin/done ]; then
  cd rust
  apt-cache show cargo-web >/dev/null 2>&1 || apt-get update -qq
  git=$(apt-cache depends cargo-web | grep -o 'libgit2-[0-9.]*')
  libraries=$(apt-cache depends "$git" | grep -oE 'lib(http-parser|mbed|ssh2)[a-z0-9.-]*' || true)
  # shellcheck disable=SC2086
  apt-get download -qq cargo-web rustc-web libstd-rust-web-dev "$git" $libraries
  for package in *.deb; do dpkg-deb --extract "$package" . && rm "$package"; done
  mkdir -p bin
  for program in cargo rustc; do
    sed "s#usr/bin/rust-analyzer#usr/bin/$program#" rust-analyzer >"bin/$program"
    chmod +x "bin/$program"
  done
  touch bin/done
fi
