#!/usr/bin/env bash
# Builds the environment for ./run, from the project's root: setup.sh VENV ROS_DISTRO PYTHON (the last two may be empty)
set -euo pipefail
venv=$1 distro=$2 requested_python=$3
python=$venv/bin/python
uv=$PWD/.venv-uv/bin/uv
uv_version=0.14.1
log_file=$(mktemp)
trap 'rm -f "$log_file"' EXIT

# Prints the description of a step, and its output only if it fails.
run_step() {
  echo "[setup] $1"
  (set -e; "$2") >"$log_file" 2>&1 &
  wait $! || { cat "$log_file"; exit 1; }
}

install_uv() {
  python3 -m venv --clear .venv-uv
  .venv-uv/bin/pip install "uv==$uv_version"
}

# Prints the interpreter that the sourced ROS was built for, from the path of its rclpy.
find_ros_python() {
  local prefix package
  for prefix in ${AMENT_PREFIX_PATH//:/ }; do
    for package in "$prefix"/{,local/}lib/python3.*/*-packages/rclpy; do
      if [[ -d $package && $package =~ /(python3\.[0-9]+)/[a-z]+-packages/rclpy$ ]]; then
        # The system's interpreter comes before PATH's, because only it sees the distribution's apt packages.
        PATH=$prefix/bin:/usr/bin:$PATH command -v "${BASH_REMATCH[1]}" && return
      fi
    done
  done
  echo "ROS_DISTRO is $distro, but no rclpy with an installed Python is in AMENT_PREFIX_PATH; set VG3D_PYTHON" >&2
  return 1
}

select_python() {
  if [ -n "$requested_python" ]; then echo "$requested_python"
  elif [ -n "$distro" ]; then find_ros_python
  else cat .python-version
  fi
}

create_environment() {
  "$uv" venv --clear --force --no-project --python "$selected_python" ${distro:+--system-site-packages} "$venv"
  # An installed CUDA build of torch may be the only one that works, as on a Jetson, so the environment reuses it.
  local base_python torch_directory
  base_python=$("$uv" python find --no-project --system "$selected_python")
  if torch_directory=$("$base_python" -c 'import torch; assert torch.version.cuda; print(torch.__path__[0])'); then
    dirname "$torch_directory" >"$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/cuda_torch.pth"
    echo torch >"$venv/excluded.txt"
  fi
  touch "$venv/excluded.txt"
  echo "$selected_python" >"$venv/interpreter"
}

install_packages() {
  "$uv" pip install --python "$python" --constraints requirements/pinned.txt --excludes "$venv/excluded.txt" "$@"
}

install_project() {
  local requirements=(--editable ".[train]" --group dev --config-settings-package vg3d_ros:editable_mode=compat)
  if $uses_ros_wheels; then requirements+=(--requirements requirements/ros-wheels.txt); fi
  # The tests and benchmarks compare against spconv: its CUDA build where there is a GPU, and otherwise its CPU build.
  if command -v nvidia-smi; then requirements[1]=".[train,cu126]"; else requirements+=(--group spconv-cpu); fi
  install_packages "${requirements[@]}"
}

build_messages() {
  local sources=(.) include_directories
  if $uses_ros_wheels; then
    sources+=(tools/tf2_msgs tools/nav2_msgs)
    # The wheels' CMake files name include directories of the machine that built them.
    include_directories=$("$python" -c 'import numpy, sysconfig; print(sysconfig.get_path("include") + ";" + numpy.get_include())')
    sed -i -E "s|\"/opt/python/[^\"]*\"|\"$include_directories\"|" "$venv"/share/*/cmake/*_generator_pyExport.cmake
  fi
  PATH=$venv/bin:$PATH CMAKE_PREFIX_PATH=$venv${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH} \
    colcon --log-base "$venv/log" build --paths "${sources[@]}" --build-base "$venv/build" --merge-install --install-base "$venv" \
    --cmake-args -DBUILD_TESTING=OFF -DVG3D_INSTALL_PYTHON=OFF "-DPython3_EXECUTABLE=$python"
}

[[ $("$uv" --version 2>/dev/null) == "uv $uv_version"* ]] || run_step "installing uv" install_uv
selected_python=$(select_python)
if [ ! -x "$python" ] || [ "$(cat "$venv/interpreter" 2>/dev/null)" != "$selected_python" ]; then
  run_step "creating $venv with Python $selected_python" create_environment
fi

uses_ros_wheels=false
if [ -z "$distro" ] && [ "$(uname -m)" = x86_64 ] && "$python" -c 'import sys; sys.exit(sys.version_info >= (3, 15))'; then
  uses_ros_wheels=true
fi
run_step "installing Python packages (about 3 GB, the first time)" install_project
if [ -n "$distro" ] || $uses_ros_wheels; then
  run_step "building the ROS messages" build_messages
else
  echo "[setup] the ROS wheels need x86-64 and Python 3.14 or earlier, so this environment has no node and no demo"
fi
