"""A Word document, in Word's own styles."""

from datetime import UTC, datetime
from io import BytesIO

import docx
from docx.document import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph

from citewell.export.view import COLOURS, MUTED, Line, Paragraph, StyledText, View, ViewTable
from citewell.export.word_footnotes import WordFootnotes

_LONGEST_PROPERTY = 255
_FEW_COLUMNS = 4


def document(view: View) -> bytes:
    word = docx.Document()
    properties = word.core_properties
    properties.title, properties.author, properties.comments = view.title[:_LONGEST_PROPERTY], "Citewell", ""
    properties.created = properties.modified = datetime.now(UTC)
    notes = WordFootnotes(word) if view.for_client else None
    if view.for_client:
        _typeset(word)
    style_ids = {style.name: style.style_id for style in word.styles}
    for each in view.content:
        if isinstance(each, ViewTable):
            _table(word, each, notes)
        else:
            _paragraph(word.add_paragraph(), each, style_ids, notes)
    _footer(word, "" if view.for_client else f"Citewell report {view.report.id} · page ")
    content = BytesIO()
    word.save(content)
    return content.getvalue()


def _typeset(word: Document) -> None:
    """Black headings, and the margins of a printed note."""
    for name in ("Title", *(f"Heading {level}" for level in range(1, 6))):
        word.styles[name].font.color.rgb = RGBColor(0, 0, 0)
    for border in word.styles["Title"].element.xpath(".//w:pBdr"):
        border.getparent().remove(border)
    word.styles["Title"].font.size = Pt(20)
    word.sections[0].left_margin = word.sections[0].right_margin = Inches(1)


def _footer(word: Document, lead: str) -> None:
    line = word.sections[0].footer.paragraphs[0]
    _write(
        line,
        (
            StyledText(lead, ink=MUTED, small=True),
            StyledText("1", ink=MUTED, small=True),
        ),
    )
    page_number = OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"})
    page_number.append(line.runs[-1].element)
    line._p.append(page_number)


def _paragraph(
    written: WordParagraph, paragraph: Paragraph, style_ids: dict[str, str], notes: WordFootnotes | None
) -> None:
    bulleted = paragraph.kind == "item" and paragraph.bullet == "•"
    depth = "" if paragraph.level < 2 else f" {min(paragraph.level, 3)}"
    styles = {
        "title": "Title",
        "heading": f"Heading {paragraph.level - 1}",
        "quote": "Quote",
        "code": "macro",
        "item": f"List Bullet{depth}" if bulleted else f"List{depth}",
    }
    if name := styles.get(paragraph.kind):
        written._p.style = style_ids[name]  # by name, python-docx searches every style each time
    if paragraph.kind == "item" and not bulleted:
        # Write the report's own numbers, because Word would keep counting from one list into the next.
        written.paragraph_format.tab_stops.add_tab_stop(Inches(0.25 * min(paragraph.level, 3)))
        written.add_run(f"{paragraph.bullet}\t")
    _write(written, paragraph.pieces, notes)


def _table(word: Document, table: ViewTable, notes: WordFootnotes | None) -> None:
    written = word.add_table(0, len(table.rows[0]), "Table Grid")
    for place, row in enumerate(table.rows):
        for cell, line in zip(written.add_row().cells, row, strict=True):
            _write(cell.paragraphs[0], line, notes, bold=not place)
            for run in cell.paragraphs[0].runs if len(row) > _FEW_COLUMNS else ():
                run.font.size = Pt(9)  # or Word breaks a header inside a word
    word.add_paragraph()


def _write(
    paragraph: WordParagraph, pieces: Line, notes: WordFootnotes | None = None, bold: bool = False
) -> None:
    for piece in pieces:
        if notes and piece.footnote:
            notes.add(paragraph, piece.footnote)
            continue
        run = paragraph.add_run(piece.text)
        run.bold, run.italic = piece.bold or bold or None, piece.italic or None
        if piece.code:
            run.font.name = "Consolas"
        if piece.small:
            run.font.size = Pt(9)
        if piece.ink:
            run.font.color.rgb = RGBColor.from_string(COLOURS[piece.ink][0])
        if piece.wash:
            shade = {qn("w:val"): "clear", qn("w:color"): "auto", qn("w:fill"): COLOURS[piece.wash][1]}
            run.element.get_or_add_rPr().append(OxmlElement("w:shd", shade))
        if piece.link:
            run.underline = True
            target = paragraph.part.relate_to(piece.link, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
            link = OxmlElement("w:hyperlink", {qn("r:id"): target})
            run.element.addprevious(link)
            link.append(run.element)
