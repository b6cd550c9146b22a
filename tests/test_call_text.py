"""A story's rows show what tells calls apart."""

import pytest

from forensics.story.call_text import call_text


@pytest.mark.parametrize(
    ("target", "project", "shown"),
    [
        ("/srv/app/src/a.py", "/srv/app", "src/a.py"),
        ("/srv/app/a.py, /srv/app/b.py", "/srv/app/", "a.py, b.py"),
        ("/srv/apple/a.py", "/srv/app", "/srv/apple/a.py"),
        ("/mnt/srv/app/a.py", "/srv/app", "/mnt/srv/app/a.py"),
        ("c:/Work/app/src/a.py", "C:\\work\\app", "src/a.py"),
        ('cd "/srv/my app" && cd api; pytest /srv/app/tests', "/srv/app", "pytest tests"),
        ("ls /srv/app/ /srv/app", "/srv/app", "ls /srv/app/ /srv/app"),
        ("cd /srv/app", "/srv/app", "cd /srv/app"),
        ("cat /etc/hosts", "/", "cat /etc/hosts"),
        (None, None, ""),
    ],
)
def test_a_call_is_shown_from_the_projects_root(target, project, shown):
    assert call_text(target, project) == shown
