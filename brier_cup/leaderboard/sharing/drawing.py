"""A preview as the picture that a shared link shows."""

import unicodedata
from collections.abc import Sequence
from io import BytesIO

from font_source_sans_pro import font_files_ttf
from PIL import Image, ImageDraw, ImageFont

from brier_cup.leaderboard.sharing.previews import Figure, Preview

WIDTH, HEIGHT = 1200, 630
MARGIN, GUTTER = 60, 28
ROOM = WIDTH - 2 * MARGIN
PAGE, INK, QUIET, RULE = "#fbfaf7", "#1b1f23", "#59616a", "#dedbd3"
ACCENT, WARNING = "#14615a", "#fbe6a8"
REGULAR, BOLD = font_files_ttf["SourceSansPro"], font_files_ttf["SourceSansProBold"]
MOST_LETTERS = 600
"""More than any box holds. Measuring a text takes time in proportion to its length."""


def wrapped(text: str, font: ImageFont.FreeTypeFont, width: int) -> list[str]:
    """Breaks between words, and inside one only if it is wider than a line."""
    lines: list[str] = []
    for word in unicodedata.normalize("NFC", text[:MOST_LETTERS]).split():
        if lines and font.getlength(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
            continue
        lines.append(word)
        if font.getlength(word) > width:
            lines[-1] = ""
            for letter in word:
                if font.getlength(lines[-1] + letter) > width:
                    lines.append("")
                lines[-1] += letter
    return lines


def _write(
    pen: ImageDraw.ImageDraw,
    text: str,
    box: tuple[int, int, int, int],
    sizes: Sequence[int],
    face: str = REGULAR,
    colour: str = INK,
) -> int:
    """In the first size that fits the box (x, y, width, height), or cut short. Gives its foot."""
    x, y, width, height = box
    for size in sizes:
        # The basic engine draws alike on every machine, and needs no system library.
        font = ImageFont.truetype(face, size, layout_engine=ImageFont.Layout.BASIC)
        step = round(size * 1.2)
        lines, most = wrapped(text, font, width), max(height // step, 1)
        if len(lines) <= most:
            break
    else:
        lines[most - 1 :] = [wrapped(" ".join(lines[most - 1 :]), font, width - size)[0] + "…"]
    for line in lines:
        pen.text((x, y), line, colour, font)
        y += step
    return y


def _figures(pen: ImageDraw.ImageDraw, figures: Sequence[Figure], top: int) -> None:
    pen.line((MARGIN, top, WIDTH - MARGIN, top), RULE, 2)
    across = (ROOM + GUTTER) // len(figures)
    for place, each in enumerate(figures):
        x, width = MARGIN + place * across, across - GUTTER
        _write(pen, each.label, (x, top + 12, width, 34), (28, 24), BOLD)
        _write(pen, each.value, (x, top + 42, width, 62), (52, 40), BOLD, ACCENT)
        _write(pen, each.note, (x, top + 104, width, 44), (24, 18), colour=QUIET)


def png(preview: Preview) -> bytes:
    picture = Image.new("RGB", (WIDTH, HEIGHT), PAGE)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, WIDTH, 76), ACCENT)
    _write(pen, "Brier Cup", (MARGIN, 14, 200, 44), (36,), BOLD, PAGE)
    _write(pen, preview.place, (MARGIN + 190, 22, ROOM - 190, 34), (28, 24), colour=PAGE)

    foot = HEIGHT - 20
    if preview.cautions:
        foot = HEIGHT - 72
        pen.rectangle((0, foot, WIDTH, HEIGHT), WARNING)
        _write(pen, " ".join(preview.cautions), (MARGIN, foot + 14, ROOM, 54), (30, 26, 21), BOLD)
    if preview.credit:
        foot -= 50
        _write(pen, preview.credit, (MARGIN, foot + 4, ROOM, 44), (18, 15), colour=QUIET)
    if preview.figures:
        foot -= 156
        _figures(pen, preview.figures, foot)
    y = _write(pen, preview.title, (MARGIN, 96, ROOM, 106), (64, 54, 44), BOLD) + 14
    _write(pen, preview.text, (MARGIN, y, ROOM, foot - y - 14), (40, 36, 32, 28, 24))

    packed = BytesIO()
    picture.save(packed, "PNG", compress_level=3)
    return packed.getvalue()
