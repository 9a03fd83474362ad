"use strict"

function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells]
  const collator = new Intl.Collator(undefined, {numeric: true})
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") == "ascending" ? -1 : 1
    headings.forEach(other => other.removeAttribute("aria-sort"))
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending")
    const rows = [...table.tBodies[0].rows]
    const numeric = rows.some(row => "value" in row.cells[column].dataset)
    const key = row => numeric ? parseFloat(row.cells[column].dataset.value) : row.cells[column].textContent
    // Cells without a number go last, whichever the direction.
    const compare = (a, b) => numeric ? isNaN(a) - isNaN(b) || sign * (a - b) : sign * collator.compare(a, b)
    table.tBodies[0].append(...rows.sort((a, b) => compare(key(a), key(b))))
  }))
}

function unpack(text) {
  const {buffer} = Uint8Array.from(atob(text.slice(1)), character => character.charCodeAt(0))
  return Float64Array.from(text[0] == "4" ? new Float32Array(buffer) : new Float64Array(buffer))
}

async function showCharts(group) {
  const {figures, views} = JSON.parse(group.querySelector("script").textContent)
  const holders = group.querySelectorAll(".plot")
  const plots = await Promise.all(figures.map(async (figure, k) => {
    const embedded = await Bokeh.embed.embed_item(figure, holders[k])
    return holders[k].plot = embedded.roots[0].model
  }))
  const reset = () => plots.forEach(plot => plot.reset.emit())
  group.addEventListener("dblclick", reset)
  for (const {x_range: range} of plots) {
    range.change.connect(() => range.have_updated_interactively && plots.forEach(({x_range: other}) => {
      if (other != range) other.setv({start: range.start, end: range.end})
    }))
  }
  if (!views) return

  const menus = [...group.querySelectorAll("select")]
  function pick() {
    const view = views[menus.map(menu => menu.selectedIndex).join()]
    group.querySelector(".caption").textContent = view.caption
    plots.forEach((plot, k) => {
      const columns = Object.entries(view.data[k]).map(([name, text]) => [name, unpack(text)])
      plot.renderers[0].data_source.data = Object.fromEntries(columns)
    })
    reset()
  }
  group.addEventListener("change", pick)
  pick()
}

document.querySelectorAll(":not(.grid) > table").forEach(makeSortable)
Promise.all([...document.querySelectorAll(".charts")].map(showCharts)).then(() => document.body.classList.add("ready"))
