"""Makes small documents for tests."""

import zipfile
import zlib
from io import BytesIO


def pdf(*pages, title="", heading="", created="", packed=None):
    """One line of text a page; `heading` is set larger, on the first. `packed` replaces each page's stream."""
    streams = [f"BT /F 10 Tf 50 700 Td ({text}) Tj ET" if text else "0 0 9 9 re f" for text in pages]
    if heading:
        streams[0] = (
            f"BT /F 24 Tf 50 760 Td ({heading}) Tj /F 10 Tf 0 -30 Td (A first line) Tj ET {streams[0]}"
        )
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        f"<</Title({title})/CreationDate({created})>>",
    ]
    for stream in streams:
        resources = "/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{resources}/Contents {len(objects) + 2} 0 R>>")
        stream, kind = (packed.decode("latin-1"), "/Filter/FlateDecode") if packed else (stream, "")
        objects.append(f"<</Length {len(stream)}{kind}>>stream\n{stream}\nendstream")
    return pdf_of(objects)


def pdf_of(objects):
    """The first object is the catalogue, and the fourth has the file's properties."""
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, text in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{text}\nendobj\n"
    trailer = f"trailer<</Size {len(objects) + 1}/Root 1 0 R/Info 4 0 R>>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + trailer).encode("latin-1")


def archive(members):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as package:
        for name, text in members.items():
            package.writestr(name, text)
    return buffer.getvalue()


def odt(body, **members):
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "text", "table")
    )
    content = f"<office:document-content {names}><office:text>{body}</office:text></office:document-content>"
    return archive({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content, **members})


def docx(body, doctype=""):
    schemas = "http://schemas.openxmlformats.org"
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    return archive(
        {
            "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types">'
            f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
            "_rels/.rels": f'<Relationships xmlns="{schemas}/package/2006/relationships"><Relationship Id="r" '
            f'Type="{schemas}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
            "</Relationships>",
            "word/document.xml": f'{doctype}<w:document xmlns:w="{schemas}/wordprocessingml/2006/main">'
            f"<w:body>{body}</w:body></w:document>",
        }
    )


def bomb(megabytes, gzip=False):
    """A zlib or gzip stream of so many spaces, made from one block. It lacks its end, which nobody should reach."""
    packer = zlib.compressobj(wbits=31 if gzip else 15)
    first, block = (packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + block * (megabytes - 1)


LAUGHS = "<!DOCTYPE a [<!ENTITY e0 'ha'>{}]>".format(
    "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(10))
)
"""`&e10;` is then 20 GB."""


def with_parts(package, owner, parts):
    """An Office package whose part `owner` has more parts: by name, each one's relationship and XML."""
    with zipfile.ZipFile(BytesIO(package)) as opened:
        members = {name: opened.read(name) for name in opened.namelist()}
    folder, _, file = owner.rpartition("/")
    table, end = f"{folder}/_rels/{file}.rels", b"</Relationships>"
    empty = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">' + end
    for number, (name, (kind, xml)) in enumerate(parts.items()):
        row = f'<Relationship Id="more{number}" Type="{kind}" Target="/{name}"/>'
        members |= {table: members.get(table, empty).replace(end, row.encode() + end), name: xml}
    return archive(members)
