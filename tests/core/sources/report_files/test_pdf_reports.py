import io

import pypdf
import pytest
import typst

from citewell.errors import CitewellError

PROSE = "The firm sold more pumps in the northern region than in any earlier year of its short history"
PICTURE = "#for i in range(400) { place(dx: i * 0.3pt, circle(radius: 9pt)) }"


def pdf(source):
    setup = '#set page(width: 11cm, height: 12cm, margin: 2cm, header: [Pump review], numbering: "1")\n'
    return typst.compile((setup + source).encode(), ignore_system_fonts=True)


def test_a_pdf_gives_back_its_paragraphs_links_and_notes(read):
    address = "https://b.example/reports/2025/northern-region/pumps-and-valves/summary.html"
    source = f"""= Pumps
{PROSE}.#super(typographic: false)[2] It #link("https://a.example/r")[grew fast] too.

{PROSE}.#footnote[Survey, #link("https://c.example/")[online]]
#pagebreak()
#table(columns: 2, inset: 9pt, [Firm], [Share], [Alder], [4%])
= Sources
+ A book
+ Summary, #"{address}"
"""
    assert read(pdf(source)).split("\n\n") == [
        "# Pumps",
        f"{PROSE}.<sup>2</sup> It [grew fast](https://a.example/r) too.",
        f"{PROSE}.[^1]",
        "| Firm | Share |\n| --- | --- |\n| Alder | 4% |",
        "# Sources",
        "1. A book",
        f"2. Summary, {address}",
        "[^1]: Survey, [online](https://c.example/)",
    ]


def test_a_sentence_crosses_pages_without_their_headers(read):
    sentence = ", and ".join([PROSE.lower()] * 16) + "."
    assert read(pdf(sentence)) == sentence


def test_a_partly_scanned_pdf_says_which_pages_were_not_read(read):
    text = read(pdf(f"{PROSE}.\n#pagebreak()\n{PICTURE}"))
    assert PROSE in text
    assert "No text could be read on 1 of 2 pages, scanned or damaged: page 2." in text


def test_a_scan_is_refused(read):
    with pytest.raises(CitewellError, match="OCR"):
        read(pdf(PICTURE))


def test_a_locked_pdf_is_refused(read):
    writer, locked = pypdf.PdfWriter(io.BytesIO(pdf(PROSE))), io.BytesIO()
    writer.encrypt("secret")
    writer.write(locked)
    with pytest.raises(CitewellError, match="password"):
        read(locked.getvalue())
