// The report arrives as JSON, and its strings are only ever shown, never evaluated.
#let facts = json(bytes(sys.inputs.facts))

#set document(title: facts.title, author: "Citewell")
#set page(paper: "a4", margin: 22mm, footer: context text(8pt, fill: luma(100))[
  #if not facts.for_client [Citewell report #facts.id] #h(1fr) #counter(page).display("1 of 1", both: true)
])
// The first and last of these come with Typst, and between them hold every status mark.
#set text(11pt, font: ("Libertinus Serif", "DejaVu Sans Mono"), fill: rgb("1d2330"), ligatures: false)
#set par(leading: 0.7em, spacing: 1.3em)
#show heading: set block(above: 1.4em, below: 0.8em)
#show link: underline
#show footnote.entry: set text(8pt)
#set footnote.entry(gap: 0.35em, indent: 0em)

#let piece(it) = {
  // A status mark stays on the line of its word.
  let plain = if it.ink == "" { it.text } else { it.text.replace(regex("([✓?✗≠∅–→]) "), m => m.captures.first() + "\u{a0}") }
  let words = if it.code { text(0.85em, font: "DejaVu Sans Mono", plain) } else { text(plain) }
  // The mark stays on the line of the claim that it follows.
  if it.text == " [not verified]" { words = text(it.text.replace(" ", "\u{a0}")) }
  if it.bold { words = strong(words) }
  if it.italic { words = emph(words) }
  if it.small { words = text(0.88em, words) }
  if it.ink != "" { words = text(fill: rgb(facts.colours.at(it.ink).first()), words) }
  if it.wash != "" { words = highlight(fill: rgb(facts.colours.at(it.wash).last()), words) }
  if it.link != "" and it.link.len() < 8000 { words = link(it.link, words) }
  if it.footnote != "" { footnote(it.footnote) } else { words }
}
#let line(pieces) = [#pieces.map(piece).join()]

#let paragraph(it) = {
  let words = line(it.pieces)
  if it.kind == "title" {
    block(below: 1.6em, text(19pt, weight: "bold", words))
  } else if it.kind == "heading" {
    heading(level: it.level - 1, words)
  } else if it.kind == "item" {
    block(inset: (left: calc.clamp(it.level - 1, 0, 8) * 1.4em), spacing: 0.8em, list(marker: it.bullet, words))
  } else if it.kind == "quote" {
    block(stroke: (left: 2pt + luma(200)), inset: (left: 1em, y: 0.3em), words)
  } else if it.kind == "code" {
    block(fill: luma(245), inset: 0.7em, width: 100%, text(0.8em, font: "DejaVu Sans Mono", words))
  } else {
    par(words)
  }
}

#let rows(it) = table(
  columns: it.rows.first().len(),
  stroke: 0.5pt + luma(190),
  table.header(..it.rows.first().map(cell => strong(line(cell)))),
  ..it.rows.slice(1).map(row => row.map(line)).flatten(),
)

#context {
  // A letter that no font has is drawn as the same box as a code point that is never assigned.
  let size(letter) = measure(text(top-edge: "bounds", bottom-edge: "bounds", letter))
  let no-glyph = size("\u{10FFFF}")
  let missing = facts.letters.filter(letter => size(letter) == no-glyph)
  let body = for each in json(bytes(sys.inputs.content)) {
    if "rows" in each { rows(each) } else { paragraph(each) }
  }
  if missing.len() == 0 { body } else {
    block(stroke: 0.7pt, inset: 0.7em, width: 100%)[
      The computer that made this PDF has no font for #missing.len() of its characters. Each is shown by its
      Unicode number, as [U+…]. The Word and HTML exports keep them.
    ]
    show regex("[" + missing.join() + "]"): it => text(
      0.8em, "[U+" + upper(str(it.text.to-unicode(), base: 16)) + "]" + sym.zws,
    )
    body
  }
}
