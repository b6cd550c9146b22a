"""A bundle is a folder, or a zip of that folder's files. It is always built and checked as a folder."""

import io
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath

from forensics.bundle.manifest import MANIFEST
from forensics.errors import ForensicsError
from forensics.sources import limits
from forensics.sources.archives import Allowance, unpack
from forensics.support.files import require_empty, write_files

ISSUE = "issue.md"


def is_zip(out: Path) -> bool:
    return out.suffix.lower() == ".zip" and not out.is_dir()


def issue_to_paste(out: Path) -> Path:
    return out.with_suffix(".md") if is_zip(out) else out / ISSUE


def require_unused(out: Path) -> None:
    if not is_zip(out):
        require_empty(out)
    elif taken := [path for path in (out, issue_to_paste(out)) if path.exists() or path.is_symlink()]:
        raise ForensicsError(f"{taken[0]} already exists. Choose another name for the bundle, or remove it.")


@contextmanager
def staged_bundle(out: Path) -> Iterator[Path]:
    """A private draft, which becomes `out` only if the block succeeds."""
    require_unused(out)
    if not is_zip(out):
        with write_files(out) as draft:
            yield draft
        return
    with tempfile.TemporaryDirectory(prefix="forensics-") as folder:
        yield (draft := Path(folder).resolve())
        with write_files(out.parent) as both:
            (both / out.name).write_bytes(_zipped(draft))
            (both / issue_to_paste(out).name).write_bytes((draft / ISSUE).read_bytes())


def _zipped(folder: Path) -> bytes:
    """Its entries carry no date or owner, and unpack for their owner alone."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as zipped:
        for file in sorted(path for path in folder.rglob("*") if path.is_file()):
            entry = zipfile.ZipInfo(file.relative_to(folder).as_posix())
            entry.external_attr = 0o100600 << 16
            zipped.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
    return content.getvalue()


class DamagedBundle(Exception):
    """A zip that cannot be expanded into the files that it claims to hold."""


@contextmanager
def opened_bundle(path: Path) -> Iterator[Path]:
    """The folder of a bundle's files. A zip may hold them at its top, or in one folder, as when made by hand."""
    if not path.exists():
        raise ForensicsError(f"No such file or folder: {path}")
    if path.is_dir():
        yield path.resolve()
        return
    if not path.is_file() or not _opens_as_a_zip(path):
        raise ForensicsError(f"{path} is not an evidence bundle: it is neither a zip nor a folder.")
    with tempfile.TemporaryDirectory(prefix="forensics-") as spool:
        top = Path(spool).resolve() / "bundle"
        _expand(path, top)
        inner = [entry for entry in top.glob("[!.]*") if entry.name != "__MACOSX"]
        yield inner[0] if len(inner) == 1 and (inner[0] / MANIFEST).is_file() else top


def _opens_as_a_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _expand(archive: Path, folder: Path) -> None:
    allowance = Allowance(limits.most_expanded_bytes(archive.stat().st_size))
    try:
        for name, copy in unpack(str(archive), str(folder.parent), allowance):
            if ".." in PurePosixPath(name).parts or PureWindowsPath(name).anchor:
                raise DamagedBundle(f"{name} in the zip points outside the bundle.")
            if (place := folder / name).exists():
                raise DamagedBundle(f"{name} is in the zip twice.")
            place.parent.mkdir(parents=True, exist_ok=True)
            Path(copy).rename(place)
    except limits.Refused as refusal:
        raise DamagedBundle(str(refusal)) from None
    except OSError as error:
        raise DamagedBundle(f"The zip cannot be expanded: {error.strerror}.") from None
