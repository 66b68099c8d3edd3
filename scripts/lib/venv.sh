# shellcheck shell=bash disable=SC2154
# The pip packages: one venv for each mode and each version of the dependency lists.

# Sets `extras` to those in ARMGYM_EXTRAS, and those that the given command evidently needs.
choose_extras() {
    local word text=$*
    extras=${ARMGYM_EXTRAS:-}
    for word in ${extras//,/ }; do
        [[ $word =~ ^(train|rllib|dds)$ ]] ||
            die "ARMGYM_EXTRAS has '$word'; the choices are train, rllib, dds"
    done
    # Read the scripts that it runs. A linter or an editor is given scripts too, but runs none.
    [[ " $* " =~ [\ /](python[0-9.]*|pytest)\  ]] || set -- "$1"
    for word; do [[ $word == *.py && -f $word ]] && text+=$'\n'$(<"$word"); done
    grep -qE -e '(^|[ /])armgym +(train|eval)\b' -e '\bfrom +armgym +import\b.*\btraining\b' \
        -e '\b(import|from) +(stable_baselines3|armgym\.training)\b' <<<"$text" && extras+=,train
    grep -qE '\b(import|from) +ray\b' <<<"$text" && extras+=,rllib
    return 0
}

# Sets VIRTUAL_ENV. RLlib pins gymnasium, so it has a venv of its own.
choose_venv() {
    local name=venv groups=(dev) key
    if [[ $extras == *rllib* ]]; then name=rllib groups=(dev rllib); fi
    key=$(requirements "${groups[@]}" train)
    cached "$name" "$ARMGYM_ENV $key" make_venv requirements "${groups[@]}"
    export VIRTUAL_ENV=$folder
    if [[ $extras =~ train|rllib ]]; then once "$folder.train" add_training "${groups[@]}"; fi
}

requirements() { "${base_python[@]}" -IS "$root/scripts/lib/requirements.py" "$@"; }

# make_venv COMMAND...: makes `folder` a venv with the requirements that COMMAND prints.
make_venv() {
    say "installing packages in $folder"
    local options=(--system-site-packages)
    [[ $ARMGYM_ENV != venv ]] || options=()
    "${base_python[@]}" -m venv "${options[@]}" "$folder"
    # Where use_rclpy_wheels asks for them, those come after the venv's own packages.
    echo 'import os, sys; sys.path += filter(None, [os.getenv("ARMGYM_RCLPY_WHEELS")])' \
        >"$(site_packages)/rclpy-wheels.pth"
    pip_install -qq --requirement <("$@")
}

add_training() {
    say "adding the train packages to $folder"
    # An interrupted pip can leave a package half written, which it then takes for installed.
    # Only a whole one has an INSTALLER file.
    local info
    for info in "$(site_packages)"/*.dist-info; do [[ -f $info/INSTALLER ]] || rm -r "$info"; done
    pip_install -qq --constraint <(cpu_torch) --requirement <(requirements "$@" train)
}

# The rest works on the venv in `folder`.

site_packages() { echo "$folder"/lib/python3.*/site-packages; }

# Of the caller's PYTHONPATH, only Jazzy's own part counts as installed.
run_pip() { PYTHONPATH=${jazzy_packages:-} ARMGYM_RCLPY_WHEELS='' "$folder/bin/python" -sP -m pip "$@"; }

installed() { run_pip list --format=freeze | grep -E "^($1)=="; }

# Jazzy's binaries are built against its NumPy, and its pytest plugins need its pytest.
pip_install() {
    local kept=
    [[ $ARMGYM_ENV != jazzy ]] || kept=$(installed 'numpy|pytest|xacro' || true)
    run_pip install --no-warn-conflicts --constraint <(echo "$kept") "$@" ||
        die "could not install the packages in $folder; see pip's error above"
}

# Prints a constraint for the PyTorch that is installed, or else the newest CPU build that pip is
# configured to see. The default build brings several GB of CUDA.
cpu_torch() {
    installed torch ||
        run_pip index versions torch 2>/dev/null | grep -oE '[0-9.]+\+cpu' | sed -n '1s/^/torch==/p' ||
        say "pip offers no CPU build of PyTorch; taking its default one"
}
