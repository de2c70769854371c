"""What the tests of --serialize and --repair share."""

import shutil

from harness import BUILD, LAYER, clwitness

SERIALIZE = {"CLWITNESS_SERIALIZE": 1}
# The scenes of `standoffs` that every driver can play.
SCENES = ["gate", "two-gates", "barrier", "other-thread", "locked-callbacks", "callback-chain"]
LYING_LAYER = {"OPENCL_LAYERS": BUILD / "tests/lib/libscaled_durations.so"}


def run_repaired(tmp_path, env, *command, options=(), **keywords):
    arguments = ("run", "--repair", *options, "-o", tmp_path / "traces", "--", *command)
    return clwitness(*arguments, env=env, **keywords)


def under_second_recorder(tmp_path, *command):
    """A command that runs `command` with a copy of the library above the one that `run` attaches.
    The copy's trace holds what the program was given."""
    copy = shutil.copy(LAYER, tmp_path / "second.so")
    return ("sh", "-c", 'OPENCL_LAYERS="$OPENCL_LAYERS:$0" exec "$@"', copy, *command)
