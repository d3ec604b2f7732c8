"""Makes saved messages: `.eml`, and Outlook's `.msg`."""

import struct
from email.message import EmailMessage

_END, _FREE, _TABLE = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD


def message(subject, text, html=None, attachments=None, **headers):
    """An attachment is bytes, or another message. `bytes` of the result is an `.eml` file."""
    made = EmailMessage()
    for name, value in ({"Subject": subject, "From": "Ann Quill <ann@example.org>"} | headers).items():
        made[name] = value
    made.set_content(text)
    if html:
        made.add_alternative(html, subtype="html")
    for name, body in (attachments or {}).items():
        kind = {"maintype": "application", "subtype": "octet-stream"} if isinstance(body, bytes) else {}
        made.add_attachment(body, filename=name, **kind)
    return made


def outlook_storage(properties, *attachments, fixed=b"", is_inner=False):
    """`properties` are by number and type, such as `0037001F`. A dict among them is an attached message."""
    streams = {
        f"__substg1.0_{tag}": value.encode("utf-16-le") if isinstance(value, str) else value
        for tag, value in properties.items()
    }
    inner = {f"__attach_version1.0_#{n:08}": outlook_storage(each) for n, each in enumerate(attachments)}
    return {"__properties_version1.0": bytes(24 if is_inner else 32) + fixed, **streams, **inner}


def compound_file(root):
    """Takes nested dicts of streams of under 4,096 bytes, which all lie in the mini stream."""
    entries, mini, mini_table = [["Root Entry", 5, _FREE, _FREE, 0, 0]], b"", []

    def add(parent, children):
        nonlocal mini
        for name, child in children.items():
            entries.append(entry := [name, 1, parent[3], _FREE, _END, 0])
            parent[3] = len(entries) - 1
            if isinstance(child, dict):
                add(entry, child)
            else:
                entry[1], entry[4:] = 2, (len(mini_table), len(child))
                mini += _padded(child, 64)
                _chain(mini_table, len(mini) // 64 - len(mini_table))

    add(entries[0], root)
    table = [_TABLE]
    entries[0][4:] = _chain(table, -(-len(mini) // 512)), len(mini)
    mini_words = _padded(struct.pack(f"<{len(mini_table)}I", *mini_table), 512)
    directory = b"".join(
        struct.pack("<64sHBBIII36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, _FREE, *rest)
        for name, kind, *rest in entries
    )
    starts = [_chain(table, -(-len(part) // 512)) for part in (mini_words, directory)]
    header = struct.pack(
        "<8s16x5H10x9I",
        *(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 0x3E, 3, 0xFFFE, 9, 6),
        *(1, starts[1], 0, 4096, starts[0], len(mini_words) // 512, _END, 0, 0),
    )
    front = header.ljust(512, b"\xff") + struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff")
    return front + _padded(mini, 512) + mini_words + _padded(directory, 512)


def _chain(table, length):
    start = len(table)
    table += [*range(start + 1, start + length), _END]
    return start


def _padded(data, size):
    return data + bytes(-len(data) % size)
