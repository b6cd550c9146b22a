"""Finds an engine by its path, or fetches a release. It knows which releases there are, and how each is packaged."""

import os
import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from forensics.errors import ForensicsError
from forensics.model.values import release
from forensics.reproduce import npm
from forensics.store.index import cache_folder

VERSION = re.compile(r"\d+\.\d+\.\d+")
RELEASES_KEPT = 3
MAIN_PACKAGE = "@anthropic-ai/claude-code"
ENGINE = "claude-code"
FIRST_RUNNABLE, FIRST_NATIVE = "1.0.126", "2.1.110"
NOT_RELEASED, NOT_FOR_THIS_PLATFORM = "not released to users", "not built for this platform"

Say = Callable[[str], None]


def platform_package() -> str:
    machine = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    is_musl = sys.platform == "linux" and platform.libc_ver()[0] != "glibc"
    return f"{MAIN_PACKAGE}-{sys.platform}-{machine}{'-musl' * is_musl}"


def locate(engine: str, say: Say) -> Path:
    if VERSION.fullmatch(engine):
        return _fetch(engine, say)
    if found := shutil.which(os.path.expanduser(engine)) or shutil.which(os.path.abspath(engine)):
        return Path(found).absolute()
    raise ForensicsError(f"{engine} is neither a version such as 2.1.358 nor a program that can be run.")


def releases_between(good: str, bad: str) -> tuple[list[str], dict[str, str]]:
    """Those that a user of this platform can install, oldest first; and each other version, with the reason."""
    released = set(npm.versions(MAIN_PACKAGE))
    built = set() if _is_script(bad) else set(npm.versions(platform_package()))
    usable, skipped = [], {}
    for version in sorted(filter(VERSION.fullmatch, released | built), key=release):
        if not release(good) <= release(version) <= release(bad):
            continue
        if version not in released:
            skipped[version] = NOT_RELEASED
        elif version in built or _is_script(version):
            usable.append(version)
        else:
            skipped[version] = NOT_FOR_THIS_PLATFORM
    for end in (good, bad):
        if end not in usable:
            raise ForensicsError(f"A bisection cannot use {end}: it is {skipped.get(end, 'not a release on npm')}.")
    return usable, skipped


def _is_script(version: str) -> bool:
    """An early release is one script for Node.js, in the main package. A later one is a program for each platform."""
    return release(version) < release(FIRST_NATIVE)


def _fetch(version: str, say: Say) -> Path:
    if release(version) < release(FIRST_RUNNABLE):
        raise ForensicsError(
            f"{version} cannot be run: releases before {FIRST_RUNNABLE} lack the flag that keeps settings files out."
        )
    package, name = (MAIN_PACKAGE, "cli.js") if _is_script(version) else (platform_package(), "claude")
    if _is_script(version) and not shutil.which("node"):
        raise ForensicsError(f"Releases before {FIRST_NATIVE} run on Node.js, and `node` is not on the PATH.")
    home = cache_folder() / "engines"
    program = home / version / name
    if not program.is_file():
        say(f"Fetching Claude Code {version} with npm (about {50 if _is_script(version) else 250} MB)")
        cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        home.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home, prefix=".fetch-") as scratch:
            _install(npm.download(package, version, Path(scratch)), program)
    os.utime(program.parent)
    # The cache folder may be shared with other programs, so a release is known by its name and its program.
    programs = (file for name in ("claude", "cli.js") for file in home.glob(f"*/{name}"))
    releases = {file.parent for file in programs if VERSION.fullmatch(file.parent.name)}
    kept = sorted(releases, key=lambda folder: folder.stat().st_mtime, reverse=True)
    for old in kept[RELEASES_KEPT:]:
        shutil.rmtree(old, ignore_errors=True)
    return program


def _install(unpacked: Path, program: Path) -> None:
    if not (unpacked / program.name).is_file():
        raise ForensicsError(f"The package for {program.parent.name} does not hold the program. {npm.USE_A_PATH}")
    (unpacked / program.name).chmod(0o700)
    if not program.is_file():
        shutil.rmtree(program.parent, ignore_errors=True)
    try:
        unpacked.rename(program.parent)
    except OSError:
        if not program.is_file():  # otherwise another command has just fetched it too
            raise
