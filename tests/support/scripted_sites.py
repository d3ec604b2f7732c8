"""The outside sites that need JavaScript, as pages for a loopback `Site`."""

import mimetypes

from tests.support.loopback import Reply


def pages_of(folder):
    pages = {
        f"/{path.relative_to(folder)}": Reply(
            path.read_bytes(), headers={"Content-Type": mimetypes.guess_type(path)[0] or "text/plain"}
        )
        for path in folder.rglob("*")
        if path.is_file()
    }
    return pages | {"/": pages["/index.html"]}
