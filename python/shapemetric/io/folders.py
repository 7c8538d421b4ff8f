"""Which files of the inputs are read, and in what order."""

import os
import warnings
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from shapemetric.io.columns import bare_name, natural_key
from shapemetric.io.dispatch import IMAGES, SUFFIXES, Form, Part, read_file
from shapemetric.io.options import Options
from shapemetric.io.problems import CHOOSE_FILES, NotShapesError, notice, refusal
from shapemetric.support.wording import counted, listing

_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx", "icon\r")
_TABLES = (Form.WIDE_TABLE, Form.LONG_TABLE)


class Walk:
    """Reads files and folders one file at a time, and keeps the list of bad files."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._faults: list[str] = []

    def parts(self, paths: Sequence[Path]) -> Iterator[tuple[Part, str]]:
        """Each file's shapes, with the label that its place gives."""
        several_folders = sum(path.is_dir() for path in paths) > 1
        for path in paths:
            if path.is_dir():
                own_name = Path(os.path.abspath(path)).name if several_folders else ""
                for part in self._folder(path):
                    yield part, "/".join(part.path.parent.relative_to(path).parts) or own_name
                continue
            try:
                yield read_file(path, self._options), ""
            except (ValueError, OSError) as error:
                self.fail(error)

    def fail(self, error: ValueError | OSError) -> None:
        """Raise a file's error, unless bad files are to be skipped."""
        if self._options.on_error != "skip":
            raise error
        self._faults.append(str(error))

    def report(self) -> None:
        if self._faults:
            files = counted(len(self._faults), "bad file")
            message = f"skipped {files}: {' | '.join(self._faults)}"
            warnings.warn(message, stacklevel=2)

    def _folder(self, folder: Path) -> Iterator[Part]:
        table = self._options.label_table
        table = None if table is None else Path(table).resolve()
        files = [
            file
            for file in _files(folder)
            if is_included(file, self._options.include)
            and (table is None or file.resolve() != table)
        ]
        reasons: dict[Path, NotShapesError | None] = {}

        # Whether the images are masks or the photographs that were digitised depends on the rest.
        ahead: dict[Path, Part | None] = {}
        digitised = False
        if any(map(_is_image, files)):
            for file in (file for file in files if not _is_image(file)):
                part = ahead[file] = self._attempt(file, reasons)
                if digitised := bool(part and part.form is Form.OTHER):
                    break
            tables = [part.path for part in ahead.values() if part and part.form in _TABLES]
            if tables and not digitised:
                message = f"holds both images and coordinates ({tables[0].name}); {CHOOSE_FILES}"
                raise refusal(folder, message)

        forms: dict[Form, list[Path]] = {form: [] for form in Form}
        for file in files:
            if digitised and _is_image(file):
                reasons[file] = None
            elif part := ahead.pop(file) if file in ahead else self._attempt(file, reasons):
                forms[part.form].append(file)
                yield part

        if len(reasons) == len(files):
            why = next((f" ({reason})" for reason in reasons.values() if reason), "")
            self.fail(refusal(folder, f"holds no file of shapes{why}"))
        elif skipped := [file.relative_to(folder) for file in files if file in reasons]:
            files_skipped = counted(len(skipped), "file")
            notice(folder, f"skipped {files_skipped} without shapes: {listing(skipped)}")
        if forms[Form.MASK] and forms[Form.PHOTOGRAPH]:
            photographs = [file.relative_to(folder) for file in forms[Form.PHOTOGRAPH]]
            notice(
                folder,
                f"{len(photographs)} images among the masks look like photographs, and were "
                f"thresholded: {listing(photographs)}; {CHOOSE_FILES}",
            )

    def _attempt(self, file: Path, reasons: dict[Path, NotShapesError | None]) -> Part | None:
        """A folder's file. One that holds something other than shapes is put in ``reasons``."""
        if not (self._options.include or file.suffix.lower() in SUFFIXES):
            reasons[file] = None
            return None
        try:
            part = read_file(file, self._options)
        except NotShapesError as reason:
            reasons[file] = reason
        except (ValueError, OSError) as error:
            self.fail(error)
        else:
            if part.form not in _TABLES or part.shapes.shape[:2] != (1, 1):
                return part
            reasons[file] = None  # a note that holds a date reads as a single point
        return None


def is_included(file: Path, pattern: str | None) -> bool:
    return pattern is None or fnmatch(file.name.casefold(), pattern.casefold())


def _is_image(file: Path) -> bool:
    return file.suffix.lower() in IMAGES


def _files(folder: Path, parents: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file below, in natural order, without hidden ones and Office's lock files."""
    if folder.resolve() in parents:  # a link back up
        return
    for path in sorted(folder.iterdir(), key=lambda p: (natural_key(bare_name(p.name)), p.name)):
        if path.name.startswith((".", "~$")) or path.name.casefold() in _SYSTEM_FILES:
            continue
        if path.is_dir():
            yield from _files(path, parents | {folder.resolve()})
        elif path.is_file() or not path.exists():  # a broken link is reported when it is read
            yield path
