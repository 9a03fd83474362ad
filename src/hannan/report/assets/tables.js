// Tables: sorting, and saying when columns lie out of sight.

function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells]
  const collator = new Intl.Collator(undefined, {numeric: true})
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const rows = [...table.tBodies[0].rows]
    const numeric = rows.some(row => "value" in row.cells[column].dataset)
    const before = heading.getAttribute("aria-sort")
    const sign = (before ? before == "ascending" : numeric && "descending" in table.dataset) ? -1 : 1
    headings.forEach(other => other.removeAttribute("aria-sort"))
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending")
    const key = row => numeric ? parseFloat(row.cells[column].dataset.value) : row.cells[column].textContent
    // Cells without a number go last, whichever the direction.
    const compare = (a, b) => numeric ? isNaN(a) - isNaN(b) || sign * (a - b) : sign * collator.compare(a, b)
    table.tBodies[0].append(...rows.sort((a, b) => compare(key(a), key(b))))
    table.parentElement.scrollTop = 0
  }))
}

function hintAtOverflow(scroller) {
  const hint = Object.assign(document.createElement("small"), {textContent: "Scroll sideways for more columns →"})
  scroller.before(hint)
  new ResizeObserver(() => hint.hidden = scroller.scrollWidth <= scroller.clientWidth + 1).observe(scroller)
}
