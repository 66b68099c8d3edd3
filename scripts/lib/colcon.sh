# shellcheck shell=bash disable=SC2154
# The colcon build of armgym_ros.

# Where there is no ROS, the rclpy wheels stand in for it, with their own colcon and CMake.
use_rclpy_wheels() {
    cached rclpy "$ARMGYM_ENV $build_python $(<"$root/scripts/lib/rclpy-wheels.txt")" make_ros_prefix
    ARMGYM_RCLPY_WHEELS=$(site_packages)
    export ARMGYM_RCLPY_WHEELS AMENT_PREFIX_PATH=$folder CMAKE_PREFIX_PATH=$folder
    export LD_LIBRARY_PATH=$folder/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    build_python=$folder/bin/python build_env=("PATH=$folder/bin:$PATH" CMAKE_GENERATOR=Ninja)
}

make_ros_prefix() {
    make_venv cat "$root/scripts/lib/rclpy-wheels.txt"
    # This hook re-executes every Python process to set LD_LIBRARY_PATH, which is set above.
    rm -f "$(site_packages)/ros_wheels_bootstrapper.pth"
    find "$(site_packages)"/ros_*.libs -type f -exec ln -sf {} "$folder/lib" \;
    touch "$folder/local_setup.sh" # colcon warns of a prefix that has none.
    # The CMake exports name include folders of the machine that built the wheels. The message
    # generator finds Python's and NumPy's headers by itself.
    sed -Ei "s|/opt/python/[^\";]+|\${_IMPORT_PREFIX}/include|g" "$folder"/share/*/cmake/*.cmake
}

# colcon_do VERB ARGS...: works on the build in `folder`.
colcon_do() {
    env "${build_env[@]}" colcon --log-base "$folder/log" "$1" --paths "$root" \
        --metas "$root/colcon.meta" --build-base "$folder/build" --install-base "$folder/install" \
        "${@:2}"
}

# Each version of these gets a new build, because rosidl's incremental one can leave a removed
# interface behind. Data files are installed as symlinks, so only their names matter.
build_inputs() (
    cd "$root" && shopt -s nullglob globstar && LC_ALL=C
    grep -H '' package.xml CMakeLists.txt colcon.meta action/*.action msg/*.msg srv/*.srv
    printf '%s\n' {launch,config,worlds}/** | sed /__pycache__/d
)

build_package() {
    say "building armgym_ros in $folder"
    mkdir "$folder"
    colcon_do build --symlink-install \
        --cmake-args "-DPython3_EXECUTABLE=$build_python" --no-warn-unused-cli -Wno-dev \
        &>"$folder/build.log" || { tail -n 40 "$folder/build.log" && die "colcon build failed"; }
}

needs_workspace() { [[ $ARMGYM_ENV == jazzy || $extras == *dds* ]]; }

# Builds armgym_ros if its inputs have changed, and sources it.
enter_workspace() {
    build_python=$(readlink -f "$ARMGYM_PYTHON") build_env=()
    if [[ $ARMGYM_ENV != jazzy ]]; then
        use_rclpy_wheels
    elif ! type -P colcon >/dev/null; then
        die "found no colcon; install it with: sudo apt install ros-dev-tools"
    fi
    cached colcon "$root $build_python $(build_inputs)" build_package
    load "$folder/install/local_setup.bash"
}
