#!/usr/bin/env bash
# Installs this folder for the present user, or with --remove takes it away. The library is never touched.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
target=$HOME/.local/lib/citewell
bin=$HOME/.local/bin
entry=$data/applications/citewell.desktop
icon=$data/icons/hicolor/scalable/apps/citewell.svg
programs=(citewell citewell-desktop)

fail() { echo "$*" >&2 && exit 1; }
is_ours() { [[ $(readlink "$bin/$1") == "$target/$1" ]]; }

remove() {
    for name in "${programs[@]}"; do
        if is_ours "$name"; then rm "$bin/$name"; fi
    done
    rm -rf "$target" "$entry" "$icon"
    echo "Citewell is removed. Your library and settings are kept."
}

# The old copy stays until the new one is whole.
copy() {
    rm -rf "$target.new"
    cp -RP "$here" "$target.new" || { rm -rf "$target.new" && fail "Citewell could not be copied. Free some disk space."; }
    rm -rf "$target"
    mv "$target.new" "$target"
}

install() {
    [[ -x $here/citewell-desktop ]] || fail "Run the install.sh that is in the unpacked bundle."
    for name in "${programs[@]}"; do
        [[ ! -e $bin/$name ]] || is_ours "$name" || fail "$bin/$name is another installation. Remove it first."
    done
    mkdir -p "$bin" "${target%/*}" "${entry%/*}" "${icon%/*}"
    [[ $here -ef $target ]] || copy
    for name in "${programs[@]}"; do ln -sf "$target/$name" "$bin/$name"; done
    cp "$target/citewell.svg" "$icon"
    # A menu's PATH may lack ~/.local/bin. The escapes are those of the desktop entry format.
    quoted=$(sed -e 's/\\/\\\\\\\\/g' -e 's/["`$]/\\\\&/g' -e 's/%/%%/g' <<<"$target/citewell-desktop")
    { grep -v '^Exec=' "$target/citewell.desktop" && printf 'Exec="%s"\n' "$quoted"; } >"$entry"
    echo "Citewell is in your applications menu. To remove it: $target/install.sh --remove"
    [[ :$PATH: == *":$bin:"* ]] || echo "For the citewell command, add $bin to your PATH."
}

case $* in
"") install ;;
--remove) remove ;;
*) echo "Usage: install.sh [--remove]" >&2 && exit 2 ;;
esac
