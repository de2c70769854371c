"""Tells from the libraries in this process whether it is too late to start recording."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Iterator
from pathlib import Path

# Drivers and clwitness's own library define it. So do loaders, which are told by their names.
_ENTRY_POINT = "clGetExtensionFunctionAddress"
_RTLD_FIRST = 0x100

if sys.platform == "win32":
    from ctypes import wintypes

    def _loaded() -> Iterator[tuple[str, bool]]:
        """Each library's path, and whether it defines the entry point."""
        kernel = ctypes.WinDLL("kernel32")
        modules, used = (wintypes.HMODULE * 4096)(), wintypes.DWORD()
        this_process = wintypes.HANDLE(-1)
        kernel.K32EnumProcessModules(
            this_process, modules, ctypes.sizeof(modules), ctypes.byref(used)
        )
        path = ctypes.create_unicode_buffer(32768)
        for module in modules[: used.value // ctypes.sizeof(wintypes.HMODULE)]:
            kernel.GetModuleFileNameW(wintypes.HMODULE(module), path, len(path))
            yield path.value, hasattr(ctypes.CDLL(path.value, handle=module), _ENTRY_POINT)

else:

    def _defines_entry_point(path: str, addresses: range, mode: int = 0) -> bool:
        try:
            symbol = getattr(ctypes.CDLL(path, mode=os.RTLD_NOLOAD | mode), _ENTRY_POINT)
        except (OSError, AttributeError):
            return False
        # A library that only links to one with the symbol finds it too.
        return (ctypes.cast(symbol, ctypes.c_void_p).value or 0) in addresses

    def _loaded_by_dyld(system: ctypes.CDLL) -> Iterator[tuple[str, bool]]:
        system._dyld_get_image_name.restype = ctypes.c_char_p
        for index in range(system._dyld_image_count()):
            path = os.fsdecode(system._dyld_get_image_name(index) or b"")
            # Apple's framework reads no settings. RTLD_FIRST searches the library alone.
            found = "/System/" not in path and _defines_entry_point(path, range(2**64), _RTLD_FIRST)
            yield path, found

    def _loaded() -> Iterator[tuple[str, bool]]:
        """Each library's path, and whether it defines the entry point."""
        if hasattr(system := ctypes.CDLL(None), "_dyld_image_count"):
            yield from _loaded_by_dyld(system)
            return
        for line in os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines():
            span, permissions, *_, path = line.split(maxsplit=5)
            if "x" in permissions and path.startswith("/"):
                start, end = (int(address, 16) for address in span.split("-"))
                yield path, _defines_entry_point(path, range(start, end))


def library_in_the_way(*, sycl: bool) -> str | None:
    """The name of a library which shows that the settings have been read already.

    A loader reads them at its first call, when it opens the drivers. A SYCL runtime may read them
    as soon as it is loaded.
    """
    for path, defines_entry_point in _loaded():
        name = os.path.basename(path)
        stem = name.lower().removeprefix("lib")
        if defines_entry_point and not stem.startswith("opencl"):
            return name
        if sycl and stem.startswith("sycl"):
            return name
    return None
