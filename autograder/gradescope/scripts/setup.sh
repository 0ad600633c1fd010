#!/usr/bin/env bash
# Gradescope runs this once, as it builds the image. `autograder bundle` wrote it.
set -euo pipefail
root=${AUTOGRADER_ROOT:-/autograder}
cd "$root"
root=$PWD
wanted=@PYTHON@ # the instructor's Python, for which the versions in requirements.txt are known to exist
chmod 700 source

from_the_system() { # the package's name on Ubuntu, and its name on Fedora and Rocky
    if command -v apt-get >/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1"
    else
        dnf install -y -q "$2"
    fi
}

is_new_enough() { # and able to make a virtual environment, which Ubuntu's is not by itself
    "$1" -c "import ensurepip, sys; sys.exit(sys.version_info[:2] < (${wanted/./, }))" 2>/dev/null
}

python=
for candidate in "python$wanted" python3 python; do
    if [ -z "$python" ] && is_new_enough "$candidate"; then python=$candidate; fi
done
if [ -z "$python" ]; then
    echo "This image has no Python $wanted, so it is installed from conda-forge."
    python3 -m pip --version >/dev/null 2>&1 || from_the_system python3-pip python3-pip
    tools=$(mktemp -d)
    python3 -m pip install --quiet --no-cache-dir --only-binary :all: --target "$tools" "py-rattler>=0.20,<0.31"
    PYTHONPATH=$tools RATTLER_CACHE_DIR=$tools/cache python3 source/install_python.py "$wanted" "$root/python"
    rm -rf "$tools"
    python=$root/python/bin/python
fi

"$python" -m venv venv
python=$root/venv/bin/python
"$python" -m pip install --quiet --no-cache-dir --no-deps --ignore-installed source/*.whl
"$python" -m pip install --quiet --no-cache-dir --prefer-binary --requirement source/requirements.txt
"$python" -P -c "import pyseccomp" 2>/dev/null || from_the_system libseccomp2 libseccomp

# A package that is missing must fail the build, not a student.
"$python" -P -m autograder.gradescope.run try "$root"
# Where the kernel has no Landlock, the sandbox needs a copy of Python's files. Make that now, and not for each student.
AUTOGRADER_LANDLOCK_ABI=0 "$python" -P -m autograder doctor || true
