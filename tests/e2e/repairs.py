"""What the tests of --serialize and --repair share."""

import shutil

from harness import LAYER, ROOT, clwitness, run

SERIALIZE = {"CLWITNESS_SERIALIZE": 1}
# The scenes of `standoffs` that every driver can play.
SCENES = ["gate", "two-gates", "barrier", "other-thread", "locked-callbacks", "callback-chain"]


def any_driver_profile(tmp_path, device, text):
    """The environment for a profile written by hand; `device` is from the JSON of `check`."""
    source = tmp_path / "profile.txt"
    source.write_text(
        f'magic: "clwitness repair profile" devices {{ name: "{device["name"]}" '
        f'driver_version: "{device["driver"]}" platform_name: "{device["platform"]}" {text} }}'
    )
    encode = (
        'protoc -I "$1" --encode clwitness.v1.RepairProfile clwitness/v1/repair.proto <"$2" >"$3"'
    )
    run("sh", "-c", encode, "sh", ROOT / "proto", source, tmp_path / "profile")
    return {"CLWITNESS_REPAIR": tmp_path / "profile"}


def run_repaired(tmp_path, env, *command, options=(), **keywords):
    """`clwitness run --repair`, with a cache of its own."""
    env = env | {"XDG_CACHE_HOME": tmp_path / "cache"}
    arguments = ("run", "--repair", *options, "-o", tmp_path / "traces", "--", *command)
    return clwitness(*arguments, env=env, **keywords)


def under_second_recorder(tmp_path, *command):
    """A command that runs `command` with a copy of the library above the one that `run` attaches.
    The copy's trace is named after `second`, and holds what the program was given."""
    copy = shutil.copy(LAYER, tmp_path / "second.so")
    return ("sh", "-c", 'OPENCL_LAYERS="$OPENCL_LAYERS:$0" exec "$@"', copy, *command)
