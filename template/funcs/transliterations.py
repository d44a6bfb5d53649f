"""Writes the table that spells Unicode in ASCII for branch slugs, as C.

The data is Text::Unidecode's, from the distribution's python3-text-unidecode. Argo CD has another
edition of it, and a slug is part of an Application's name, so the differences are undone here.
"""

import re
import sys
from pathlib import Path

from text_unidecode import unidecode  # type: ignore[import]

PAGE_SIZE = 256
UNKNOWN = "[?]"

ARGO_CD_SPELLINGS = {
    **dict(zip("ʰЄЪъ€™\u05c0", ["k", "ie", "'", "'", "eu", "", ""])),
    **dict(zip("\u212a\u212bℲⅎ⓪", "kaff0")),
    **dict(zip("ᵬᵭᵮᵯᵰᵱᵲᵳᵴᵵᵶᵷᵽᶀᶁᶂᶃᶄᶅᶆᶇᶈᶉᶊᶌᶍᶎ", "bdfmnprrstzgpbdfgklmnprsvxz")),
    **dict(zip("ⱠⱡⱢⱣⱤⱥⱦⱧⱨⱩⱪⱫⱬⱮⱯ", "lllprathhkkzzma")),
    **dict(zip("しちっつシチッツ", ["shi", "chi", "tsu", "tsu"] * 2)),
    **{chr(ord("ⓐ") + i): chr(ord("a") + i) for i in range(26)},
    **dict.fromkeys("ẜẝẟ℻ℼℽℾℿ一", UNKNOWN),
}
# Argo CD's edition drops the characters of a page that spells none, but for these pages.
PAGES_OF_DASHES = {0x22, 0x23, 0x2E, 0x2F, 0x4D}


def spell_page(page: int) -> list[str]:
    """An unknown character is a dash, but is dropped at the end of a page."""
    characters = [chr(page * PAGE_SIZE + i) for i in range(PAGE_SIZE)]
    spellings = [unidecode(c) for c in characters]
    if page not in PAGES_OF_DASHES and all(text.startswith(UNKNOWN) for text in spellings):
        spellings = [""] * PAGE_SIZE
    spellings = [ARGO_CD_SPELLINGS.get(c, text) for c, text in zip(characters, spellings)]
    if spellings[-1].startswith(UNKNOWN):
        spellings[-1] = ""
    return [re.sub("[^a-z0-9_]+", "-", spelling.lower()) for spelling in spellings]


def main() -> None:
    """Each line is one page: the spellings of its code points, each followed by a comma."""
    pages = (",".join(spell_page(page)) for page in range(0x10000 // PAGE_SIZE))
    Path(sys.argv[1]).write_text("".join(f'"{page},",\n' for page in pages), encoding="ascii")


if __name__ == "__main__":
    main()
