// The content arrives as JSON strings, which Typst sets as they are and never evaluates.
#let blocks = json(bytes(sys.inputs.blocks))
#let figures = json(bytes(sys.inputs.figures))
#let max-unbroken-rows = 25

#set document(title: "AIMarkerFinder report", date: none)
#set page(paper: "a4", margin: (x: 20mm, y: 19mm), numbering: "1", header: text(8pt, luma(100), sys.inputs.header))
#set text(9pt, font: "DejaVu Sans", ligatures: false)
#show heading: set text(fill: rgb("#0072B2"))
#show heading: set block(above: 1.5em, below: 0.9em)

// A long name without spaces must still break before the margin.
#show regex("[^\s]{30,}"): word => word.text.clusters().map(box).join()

#let set-caption(part) = block(
  above: 0.7em,
  below: 1.6em,
  breakable: false,
  text(7.5pt, luma(70), strong(part.label + ". ") + part.text),
)

#let set-table(part) = {
  let (header, ..rows) = part.rows
  block(sticky: true, breakable: rows.len() > max-unbroken-rows, above: 1.2em, text(7.5pt, table(
    columns: header.len(),
    inset: (left: 0pt, right: if header.len() > 5 { 7pt } else { 14pt }, y: 3.2pt),
    stroke: (_, row) => (bottom: if row == 0 { 0.7pt } else { 0.3pt + luma(200) }),
    table.header(..header.map(strong)),
    ..rows.flatten(),
  )))
  set-caption(part)
}

#for part in blocks {
  if part.kind == "title" {
    heading(level: 1, part.text)
  } else if part.kind == "heading" {
    heading(level: 2, part.text)
  } else if part.kind == "text" {
    par(part.text)
  } else if part.kind == "caution" {
    block(width: 100%, inset: 6pt, spacing: 0.7em, fill: rgb("#FDF3E0"), stroke: (left: 2pt + rgb("#E69F00")), part.text)
  } else if part.kind == "code" {
    block(width: 100%, inset: 6pt, fill: luma(245), {
      set text(7.5pt, font: "DejaVu Sans Mono")
      set par(hanging-indent: 2em, spacing: 0.65em)
      for line in part.text.split("\n") { par(line + " ") }
    })
  } else if part.kind == "table" {
    set-table(part)
  } else if part.kind == "figure" {
    block(breakable: false, {
      image(bytes(figures.at(part.name)), format: "svg", width: 100%, alt: part.text)
      set-caption(part)
    })
  }
}
