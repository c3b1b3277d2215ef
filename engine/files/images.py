"""An image as every provider takes it: PNG or JPEG, upright, small, and without its metadata."""

import io
import warnings

from PIL import Image, ImageOps

from engine.files.limits import MEGABYTE
from engine.files.parsed import Parsed, Unreadable

FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
LONGEST_SIDE = 2_000  # providers scale anything larger down, or refuse it
LARGEST_IMAGE = 2 * MEGABYTE
JPEG_QUALITIES = (88, 70, 40)


def parse(data: bytes) -> Parsed:
    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            original = Image.open(io.BytesIO(data), formats=FORMATS)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise Unreadable(
            "has too many pixels. Scale it down or crop it, and attach that."
        ) from None
    # A phone's photo may hold a second frame, such as a depth map, that nobody misses.
    is_photo = original.format in ("JPEG", "MPO")
    has_frames = not is_photo and getattr(original, "is_animated", False)
    note = "only its first frame was read." if has_frames else ""
    original.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
    ImageOps.exif_transpose(original, in_place=True)
    image = _on_white(original)
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    image.info.clear()
    if not is_photo and len(png := _saved(image, "PNG")) <= LARGEST_IMAGE:
        return Parsed(image=png, media_type="image/png", note=note)
    for quality in JPEG_QUALITIES:
        if len(jpeg := _saved(image, "JPEG", quality=quality)) <= LARGEST_IMAGE:
            break
    return Parsed(image=jpeg, media_type="image/jpeg", note=note)


def _on_white(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # a plain conversion would clip it to white
        image = image.convert("I").point(lambda value: value / 257)
    if not image.has_transparency_data:
        return image.convert("RGB")
    layer = image.convert("RGBA")
    paper = Image.new("RGB", image.size, "white")
    paper.paste(layer, mask=layer)
    return paper


def _saved(image: Image.Image, file_format: str, **options: int) -> bytes:
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()
