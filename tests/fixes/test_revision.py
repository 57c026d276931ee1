import pytest

from dagcheck import UsageError
from dagcheck.fixes.document import Document
from dagcheck.fixes.revision import Revision
from dagcheck.fixes.saving import save
from dagcheck.model.fix import Edit, Fix, Position


def replacing(path, start, end, text):
    return Fix("Replace", (Edit(str(path), Position(1, start), Position(1, end), text),))


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "project" / "a b.py"
    path.parent.mkdir()
    path.write_bytes(b"f(a=1, b=2)\r\ng()")
    return path


def test_of_two_fixes_that_touch_only_the_first_is_applied(file):
    revision, first = Revision(file.parent), replacing(file, 3, 6, "x=1")
    assert revision.apply([first, replacing(file, 5, 6, "7"), first]) == [first]
    assert revision.changed == {file: b"f(x=1, b=2)\r\ng()"}


def test_a_fix_that_would_break_the_file_is_left_out(file):
    revision, good = Revision(file.parent), replacing(file, 3, 4, "c")
    assert revision.apply([replacing(file, 1, 2, "("), good, replacing(file, 8, 9, "c")]) == [good]


def test_no_link_is_followed_out_of_the_project(file, tmp_path):
    (tmp_path / "outside.py").write_text("a = 1\n")
    (file.parent / "link.py").symlink_to(tmp_path / "outside.py")
    (file.parent / "folder").symlink_to(tmp_path)
    paths = (file.parent / "link.py", file.parent / "folder/outside.py", tmp_path / "outside.py")
    assert Revision(file.parent).apply(replacing(path, 1, 2, "b") for path in paths) == []


def test_saving_keeps_the_mode_and_loses_no_edit_made_meanwhile(file):
    file.chmod(0o750)
    first, second = Revision(file.parent), Revision(file.parent)
    first.apply([replacing(file, 1, 2, "h")])
    second.apply([replacing(file, 1, 2, "k")])
    save(first)
    with pytest.raises(UsageError, match="edited while"):
        save(second)
    assert (file.read_bytes()[:1], file.stat().st_mode & 0o777) == (b"h", 0o750)


@pytest.mark.parametrize("encoding", ["rot13", "utf-32"])
def test_a_file_that_its_declared_encoding_cannot_read_is_read_as_utf_8(encoding):
    text = f"# coding: {encoding}\nname = 'é'\n"
    assert Document("a.py", text.encode()).text == text
