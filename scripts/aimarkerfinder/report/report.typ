// The content arrives as JSON strings, which Typst sets as they are and never evaluates.
#let (first-page, main, appendix) = json(bytes(sys.inputs.parts))
#let figures = json(bytes(sys.inputs.figures))
#let max-unbroken-rows = 25

#set document(title: "AIMarkerFinder report", date: none)
#set page(paper: "a4", margin: (x: 20mm, y: 18mm), numbering: "1", header: text(8pt, luma(100), sys.inputs.header))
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
    inset: (left: 0pt, right: if header.len() > 5 { 7pt } else { 14pt }, y: 2.8pt),
    stroke: (_, row) => (bottom: if row == 0 { 0.7pt } else { 0.3pt + luma(200) }),
    table.header(..header.map(strong)),
    ..rows.flatten(),
  )))
  set-caption(part)
}

#let set-blocks(blocks) = for part in blocks {
  if part.kind == "title" {
    heading(level: 1, part.text)
  } else if part.kind == "heading" {
    heading(level: 2, part.text)
  } else if part.kind == "text" {
    par(part.text)
  } else if part.kind == "note" {
    block(above: 0.8em, below: 1.4em, text(7.5pt, luma(50), part.text))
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

// The first page is set smaller until it fits.
#layout(page-size => {
  let create-page(factor) = block(width: page-size.width / factor, set-blocks(first-page))
  let factor = (1, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7).find(factor => (
    measure(create-page(factor)).height * factor <= page-size.height
  ))
  if factor in (1, none) { create-page(1) } else {
    scale(factor * 100%, origin: top + left, reflow: true, create-page(factor))
  }
})
#for part in (main, appendix).filter(part => part.len() > 0) {
  pagebreak()
  set-blocks(part)
}
