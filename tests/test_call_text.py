"""A story's rows show what tells calls apart."""

import pytest

from forensics.story.call_text import call_text


@pytest.mark.parametrize(
    ("target", "project", "shown"),
    [
        ("/work/app/src/a.py", "/work/app", "src/a.py"),
        ("/work/app/a.py, /work/app/b.py", "/work/app/", "a.py, b.py"),
        ("/work/apple/a.py", "/work/app", "/work/apple/a.py"),
        ("/mnt/work/app/a.py", "/work/app", "/mnt/work/app/a.py"),
        ("c:/Work/app/src/a.py", "C:\\work\\app", "src/a.py"),
        ('cd "/work/my app" && cd api; pytest /work/app/tests', "/work/app", "pytest tests"),
        ("ls /work/app/ /work/app", "/work/app", "ls /work/app/ /work/app"),
        ("cd /work/app", "/work/app", "cd /work/app"),
        ("cat /etc/hosts", "/", "cat /etc/hosts"),
        (None, None, ""),
    ],
)
def test_a_call_is_shown_from_the_projects_root(target, project, shown):
    assert call_text(target, project) == shown
