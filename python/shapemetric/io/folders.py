"""Which files of the inputs are read, and in what order."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

from shapemetric.io.dispatch import Form, Part, read_file
from shapemetric.io.index_tables import is_index_table, may_number_landmarks
from shapemetric.io.options import Options
from shapemetric.io.problems import CHOOSE_FILES, NotShapesError, notice, refusal
from shapemetric.io.suffixes import DRAWINGS, IMAGES, SUFFIXES
from shapemetric.support.arrays import FloatArray
from shapemetric.support.notices import notify
from shapemetric.support.wording import bare_name, counted, listing, natural_key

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
            notify(message)

    def _folder(self, folder: Path) -> Iterator[Part]:
        tables_given = {table.resolve() for table in self._options.label_tables}
        files = [
            file
            for file in _files(folder)
            if is_included(file, self._options.include)
            and not (tables_given and file.resolve() in tables_given)
        ]
        reasons: dict[Path, NotShapesError | None] = {}

        # Whether the images are masks or the photographs that were digitised depends on the rest.
        ahead: dict[Path, Part | None] = {}
        digitised = False
        if any(map(_is_picture, files)):
            for file in (file for file in files if not _is_picture(file)):
                part = ahead[file] = self._attempt(file, reasons)
                if digitised := bool(part and part.form is Form.OTHER):
                    break
            tables = [part.path for part in ahead.values() if part and part.form in _TABLES]
            if tables and not digitised and any(map(_is_image, files)):
                message = f"holds both images and coordinates ({tables[0].name}); {CHOOSE_FILES}"
                raise refusal(folder, message)

        has_coordinates = any(ahead.values())
        forms: dict[Form, list[Path]] = {form: [] for form in Form}
        whole: list[tuple[Path, float]] = []
        most_points, has_fractions = 0, False
        for file in files:
            # A drawing beside files of coordinates is a figure that was made from them.
            if (digitised and _is_image(file)) or (has_coordinates and _is_drawing(file)):
                reasons[file] = None
            elif part := ahead.pop(file) if file in ahead else self._attempt(file, reasons):
                forms[part.form].append(file)
                if len(part.shapes) == 1 and may_number_landmarks(table := self._as_written(part)):
                    whole.append((file, table.max()))
                elif len(part.shapes):
                    most_points = max(most_points, len(part.shapes[0]))
                    is_whole = (
                        part.form is Form.LONG_TABLE and not (self._as_written(part) % 1).any()
                    )
                    has_fractions = has_fractions or not is_whole
                yield part

        # Among specimens in whole pixels, several such files are rather specimens too.
        small = [file for file, highest in whole if highest <= most_points]
        if small and (len(whole) == 1 or (has_fractions and len(small) == len(whole))):
            message = "holds only numbers of the other files' landmarks, as sliders or links do"
            raise refusal(small[0], f"{message}; move it, or list the specimens' files")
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

    def _as_written(self, part: Part) -> FloatArray:
        """The numbers of a table of one specimen, before ``scale`` and ``flip_y``. Else none."""
        if part.form is not Form.LONG_TABLE:
            return np.empty(0)
        table = np.round(part.shapes[0] / (self._options.factor or 1), 9)
        table[:, 1] *= -1 if self._options.flip_y else 1
        return table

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
            if part.form not in _TABLES or len(part.shapes) != 1:
                return part
            # A note that holds a date reads as a single point.
            if len(part.shapes[0]) > 1 and not is_index_table(self._as_written(part), file.stem):
                return part
            reasons[file] = None
        return None


def is_included(file: Path, pattern: str | None) -> bool:
    return pattern is None or fnmatch(file.name.casefold(), pattern.casefold())


def _is_image(file: Path) -> bool:
    return file.suffix.lower() in IMAGES


def _is_drawing(file: Path) -> bool:
    return file.suffix.lower() in DRAWINGS


def _is_picture(file: Path) -> bool:
    return _is_image(file) or _is_drawing(file)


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
