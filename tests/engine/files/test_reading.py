import io
import sys
import zipfile
from random import Random

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from engine.errors import CouncilError
from engine.files import (
    LARGEST_FILE,
    check_files,
    child,
    images,
    read_files,
    reading,
    text_of,
    word,
)


def saved(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def dictionary(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})


def pdf(*pages, password=None):
    writer = PdfWriter()
    font = dictionary(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page = writer.add_blank_page(200, 200)
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F=font))
        stream = ContentStream(None, writer)
        stream.set_data(f"BT /F 12 Tf ({text}) Tj ET".encode())
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    return saved(writer.write)


def archive(name, size):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr(name, bytes(size))
    return file.getvalue()


def strict_document():
    file = io.BytesIO(archive("word/document.xml", 1))
    with zipfile.ZipFile(file, "a") as packed:
        packed.writestr("_rels/.rels", '<Relationship Type="http://purl.oclc.org/ooxml/"/>')
    return file.getvalue()


def picture(mode="RGB", size=(40, 20), colour=0, file_format="PNG", **options):
    return saved(Image.new(mode, size, colour).save, file_format, **options)


def opened(data):
    return Image.open(io.BytesIO(images.parse(data).image))


async def test_each_kind_is_read_in_order():
    document = docx.Document()
    document.add_paragraph("Grüße")
    (notes, report, letter, photo), said = await read_files(
        [
            ("Makefile", b"all:\n\ttrue\n"),
            ("report.PDF", pdf("First", "", "Third", password="")),
            ("letter.docx", saved(document.save)),
            ("photo.png", picture(file_format="JPEG")),
        ]
    )
    assert notes.text == "all:\n\ttrue\n"
    assert report.text == "[Page 1]\nFirst\n\n[Page 3]\nThird"
    assert letter.text == "Grüße"
    assert (photo.media_type, Image.open(io.BytesIO(photo.image)).size) == ("image/jpeg", (40, 20))
    assert said == ("report.PDF: no text was found on page 2 (scanned or blank).",)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_text_reads_the_same_however_it_was_saved(ending, encoding):
    assert text_of("a.csv", f"a;b{ending}é;1{ending}".encode(encoding)) == "a;b\né;1\n"


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv", "café".encode("cp1252"), "not UTF-8"),
        ("a.txt", "plain".encode("utf-16"), "not UTF-8"),
        ("a.txt", "plain".encode("utf-16-le"), "not UTF-8"),
        ("a.txt", b"\xef\xbb\xbf\r\n", "empty"),
        ("a.png", b"", "empty"),
        ("a.png", b"\n<!DOCTYPE html><title>Sign in</title>", "web page.*files:read"),
        ("a.pdf", b"just words", "named as a PDF"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1", "encrypted"),
        ("a.docm", b"PK\x03\x04", "Save it as DOCX"),
        ("a.xlsx", b"PK\x03\x04", "CSV UTF-8"),
        ("a.HEIC", b"\0\0\0\x18ftypheic", "JPEG or PNG"),
        ("a.png", b"\x89PNG\r\n\x1a\n broken", "damaged"),
    ],
)
async def test_a_refusal_names_the_file_and_the_cause(name, data, cause):
    with pytest.raises(CouncilError, match=f"^{name} .*{cause}"):
        await read_files([("good.txt", b"fine"), (name, data)])


@pytest.mark.parametrize(
    ("kind", "make", "cause"),
    [
        ("pdf", lambda: pdf("Secret", password="open"), "encrypted"),
        ("pdf", lambda: picture(file_format="PDF"), "scanned"),
        ("pdf", lambda: pdf(*["x"] * 301), "301 pages"),
        ("pdf", lambda: pdf("Cut short")[:200], "damaged"),
        ("docx", lambda: archive("word/document.xml", word.LARGEST_UNPACKED + 1), "unpacks to"),
        ("docx", lambda: archive("notes.txt", 1), "ZIP archive"),
        ("docx", strict_document, "Strict Open XML"),
        ("docx", lambda: saved(docx.Document().save), "no text"),
        ("image", lambda: picture("1", (10_000, 10_000)), "too many pixels"),
    ],
)
def test_parsers_name_the_cause(kind, make, cause):
    assert cause in child.parse(kind, make())["problem"]


async def test_more_text_than_any_model_reads_is_cut_and_said():
    huge = b"2026-01-01,12.50\n" * 600_000
    files, notes = await read_files([("a.csv", huge), ("b.txt", b"short"), ("c.csv", huge)])
    assert 5_900_000 < sum(len(file.text) for file in files) <= 6_000_000
    assert files[1].text == "short" and [note[:5] for note in notes] == ["a.csv", "c.csv"]


def test_limits_are_checked_from_sizes_alone():
    check_files([("a.txt", LARGEST_FILE)] * 10)
    with pytest.raises(CouncilError, match="11 files"):
        check_files([("a.txt", 1)] * 11)
    with pytest.raises(CouncilError, match=r"^b\.txt is too large.*10 MB"):
        check_files([("a.txt", 1), ("b.txt", LARGEST_FILE + 1)])


async def test_a_slow_parser_is_ended(monkeypatch):
    monkeypatch.setattr(reading, "MOST_SECONDS", 0.001)
    with pytest.raises(CouncilError, match="took more than"):
        await read_files([("a.pdf", pdf("Slow"))])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory limit")
async def test_a_greedy_parser_is_ended(monkeypatch):
    monkeypatch.setattr(reading, "MOST_MEMORY", 150 << 20)
    with pytest.raises(CouncilError, match="too much memory"):
        await read_files([("a.png", picture("1", (8000, 8000)))])


def test_word_text_keeps_its_order_tables_and_tracked_changes():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Confidential"
    document.add_heading("Prices", 2)
    table = document.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Item"
    table.cell(0, 2).text = "Cost"
    for cell, text in zip(table.rows[1].cells, ("Tea", "a|b", "3"), strict=True):
        cell.text = text
    paragraph = document.add_paragraph("Pay in ", "List Bullet")._p
    paragraph.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:t>30</w:t></w:r></w:del>"))
    paragraph.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>60</w:t></w:r></w:ins>"))
    document.add_picture(io.BytesIO(picture()))
    parsed = word.parse(saved(document.save))
    assert parsed.text.split("\n\n") == [
        "## Prices",
        "| Item |  | Cost |\n| Tea | a\\|b | 3 |",
        "- Pay in 60",
        "[Header]\nConfidential",
    ]
    assert "pictures were left out" in parsed.note


def test_raised_figures_and_equations_do_not_run_together():
    document = docx.Document()
    paragraph = document.add_paragraph("10")
    paragraph.add_run("3").font.superscript = True
    paragraph.add_run(" times ")
    half = "<m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den>"
    paragraph._p.append(parse_xml(f"<m:oMath {nsdecls('m')}><m:f>{half}</m:f></m:oMath>"))
    parsed = word.parse(saved(document.save))
    assert parsed.text == "10^(3) times (1)/(2)" and "equations" in parsed.note


def test_a_photo_is_turned_upright_and_loses_its_metadata():
    exif = Image.Exif()
    exif[0x0112] = 6
    image = opened(picture(size=(3000, 300), file_format="JPEG", exif=exif))
    assert image.size == (200, 2000)
    assert not image.getexif()


def test_a_heavy_image_is_shrunk():
    noise = Image.frombytes("RGB", (900, 900), Random(1).randbytes(900 * 900 * 3))
    assert len(images.parse(saved(noise.save, "BMP")).image) <= images.LARGEST_IMAGE


@pytest.mark.parametrize(
    ("mode", "colour", "file_format", "grey"),
    [("RGBA", 0, "WEBP", 255), ("I;16", 257 * 128, "PNG", 128), ("CMYK", 0, "TIFF", 255)],
)
def test_unusual_colours_look_the_same(mode, colour, file_format, grey):
    image = opened(picture(mode, colour=colour, file_format=file_format))
    assert image.getpixel((0, 0)) == (grey, grey, grey)


def test_an_animation_says_that_one_frame_was_read():
    later = [Image.new("RGB", (40, 20), "red")]
    animation = picture(file_format="GIF", save_all=True, append_images=later)
    assert "first frame" in images.parse(animation).note
