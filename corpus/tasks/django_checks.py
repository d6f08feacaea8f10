"""The checks of django-admin.toml, which read the site's own database."""

import sqlite3
from contextlib import closing


def column(app, query):
    with closing(sqlite3.connect(app.scratch / "site.db")) as database:
        return [value for (value,) in database.execute(query)]


def has_cafe_group(app):
    return "Caf\xe9 staff" in column(app, "select name from auth_group")


def lacks_only_legal(app):
    groups = column(app, "select name from auth_group")
    return "Legal" not in groups and len(groups) == 9


def blog_is_journal(app):
    return column(app, "select name from django_site where domain = 'blog.example.org'") == ["Journal"]
