# shellcheck shell=bash disable=SC2062,SC2154
# The cache that all of a user's clones share.
#   builds/NAME-HASH         a conda environment, a venv or a colcon build
#   clones/HASH/root         a link to a clone
#   clones/HASH/MODE-NAME    a link to the build that the clone last used as NAME

digest() { sha256sum <<<"$1" | cut -c1-12; }
cache=${XDG_CACHE_HOME:-~/.cache}/armgym
clone=$cache/clones/$(digest "$root")

# once STAMP COMMAND...: runs COMMAND, one caller at a time, until it has succeeded once.
once() {
    [[ -f $1.done ]] && return
    start_writing
    (
        flock --nonblock 9 || { say "waiting for another set-up to finish" && flock 9; }
        [[ -f $1.done ]] || "${@:2}" </dev/null >&2
        touch "$1.done"
    ) 9>"$1.lock"
}

# cached NAME KEY COMMAND...: sets `folder` to the build for KEY, which COMMAND makes if need be.
cached() {
    local link=$clone/$ARMGYM_ENV-$1
    folder=$cache/builds/$1-$(digest "$2")
    export ARMGYM_BUILDS+=" ${folder##*/}" # This is how a running process keeps its builds.
    if [[ ! $link -ef $folder ]]; then
        start_writing
        flock "$cache/lock" ln -sfT "$folder" "$link"
        [[ -d $folder ]] || rm -f "$folder.done" # It was deleted by hand.
    fi
    once "$folder" from_scratch "${@:3}"
}

from_scratch() {
    rm -rf "$folder" "$folder".*.done
    "$@"
}

start_writing() {
    mkdir -p "$cache/builds" "$clone" 2>/dev/null && [[ -w $clone ]] ||
        die "cannot write to $cache; set XDG_CACHE_HOME to a folder that you can write to"
    ln -sfT "$root" "$clone/root"
    cache_changed=1
}

# Removes the builds that no clone links to and no running process names.
remove_unused_builds() {
    [[ -v cache_changed ]] || return 0
    local link folder
    {
        flock 9
        for link in "$cache"/clones/*/root; do [[ -d $link ]] || rm -rf "${link%/root}"; done
        for folder in "$cache"/builds/*/; do
            folder=${folder%/}
            [[ $(find "$cache/clones" -lname "*/${folder##*/}") ]] && continue
            grep -qsF --file=- /proc/[0-9]*/{environ,cmdline,maps} <<<"${folder##*/}" && continue
            say "removing $folder, which nothing uses any more"
            rm -rf "$folder".* "$folder"
        done
    } 9>"$cache/lock"
}
