# shellcheck shell=bash disable=SC1090
# The project's environment, for scripts/run and scripts/test: an interpreter from Jazzy, conda or
# the system, with the pip packages of venv.sh on top.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
jazzy=/opt/ros/jazzy
source "$root/scripts/lib/cache.sh"
source "$root/scripts/lib/venv.sh"
source "$root/scripts/lib/colcon.sh"

say() { echo "armgym: $*" >&2; }
die() { say "$@" && exit 1; }
conda_tool() { type -P micromamba || type -P mamba || type -P conda; }
jazzy_is_sourced() { [[ ${ROS_DISTRO:-} == jazzy ]] && type -P ros2 >/dev/null; }
has_jazzy() { jazzy_is_sourced || [[ -f $jazzy/setup.bash ]]; }

# Sources a script that was not written for `set -eu`.
load() { set +eu && source "$1"; set -eu; }

choose_mode() {
    if [[ -n ${ARMGYM_ENV:-} ]]; then
        return
    elif has_jazzy; then
        ARMGYM_ENV=jazzy
    elif conda_tool >/dev/null; then
        ARMGYM_ENV=conda
    else
        ARMGYM_ENV=venv
        say "found no ROS 2 Jazzy, micromamba, mamba or conda: using a venv, with MuJoCo but no Gazebo"
    fi
}

# Takes a sourced ROS out of this shell: its libraries do not mix with conda's or PyPI's.
forget_ros() {
    [[ -n ${AMENT_PREFIX_PATH:-} ]] || return 0
    local name
    for name in PATH PYTHONPATH LD_LIBRARY_PATH CMAKE_PREFIX_PATH GZ_SIM_SYSTEM_PLUGIN_PATH; do
        [[ -v $name ]] || continue
        export "$name=$(tr : '\n' <<<"${!name}" |
            grep -vFf <(tr : '\n' <<<"$AMENT_PREFIX_PATH" | grep .) | paste -sd:)"
    done
    unset AMENT_PREFIX_PATH COLCON_PREFIX_PATH GZ_CONFIG_PATH RMW_IMPLEMENTATION ROS_DISTRO
    unset ARMGYM_RCLPY_WHEELS
}

# Each use_MODE sets `base_python`, the command that starts the interpreter under the venv.

use_jazzy() {
    has_jazzy || die "ROS 2 Jazzy is neither sourced nor at $jazzy"
    jazzy_is_sourced || load "$jazzy/setup.bash"
    local ros2
    ros2=$(type -P ros2)
    # rclpy loads only in the Python that `ros2` uses, which need not be the first on PATH.
    read -ra base_python < <(sed -n '1s/^#!//p' "$ros2")
    jazzy_packages=$(tr : '\n' <<<"${PYTHONPATH:-}" | grep -F "${ros2%/bin/*}/" | paste -sd: || :)
}

use_conda() {
    forget_ros
    local hook packages
    mapfile -t packages < <(sed -n 's/ *#.*//; /^dependencies:/,$s/^ *- *//p' "$root/environment.yml")
    cached conda "${packages[*]}" create_conda "${packages[@]}"
    export CONDA_PREFIX=$folder
    PATH=$CONDA_PREFIX/bin:$PATH
    for hook in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do load "$hook"; done
    base_python=("$CONDA_PREFIX/bin/python")
}

create_conda() {
    local tool
    tool=$(conda_tool) || die "ARMGYM_ENV=conda needs micromamba, mamba or conda on PATH"
    say "installing Gazebo Harmonic from conda-forge in $folder"
    "$tool" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@"
}

use_venv() {
    forget_ros
    base_python=("$(type -P python3)") || die "found no python3 on PATH; armgym needs 3.11 or 3.12"
}

# Gazebo from conda needs conda's C++ runtime, but a wheel that is imported first, such as PyTorch
# or rclpy, would load the system's, which can be older.
prefer_conda_runtime() {
    local prefix=${base_python[0]%/bin/*}
    [[ -d $prefix/conda-meta && -e $prefix/lib/libstdc++.so.6 ]] || return 0
    cached runtime "$prefix" link_into_folder "$prefix"/lib/{libstdc++.so.6,libgcc_s.so.1}
    export LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

link_into_folder() { mkdir "$folder" && ln -s "$@" "$folder"; }

warm_numba() {
    say "compiling the kinematics"
    python -P -m armgym.model.warm || say "that failed; they will be compiled on first use"
}

# enter_environment COMMAND...: sets up what COMMAND needs, and activates it in this shell.
enter_environment() {
    choose_extras "$@"
    choose_mode
    case $ARMGYM_ENV in
        jazzy | conda | venv) "use_$ARMGYM_ENV" ;;
        *) die "ARMGYM_ENV is '$ARMGYM_ENV'; the choices are jazzy, conda and venv" ;;
    esac
    prefer_conda_runtime
    choose_venv
    export ARMGYM_ENV ARMGYM_PYTHON=$VIRTUAL_ENV/bin/python PYTHONNOUSERSITE=1
    export PATH=$root/scripts/bin:$VIRTUAL_ENV/bin:$PATH
    export PYTHONPATH=$root/src${PYTHONPATH:+:$PYTHONPATH}

    once "$VIRTUAL_ENV.numba-${clone##*/}" warm_numba
    if needs_workspace; then enter_workspace; fi
    remove_unused_builds
}
