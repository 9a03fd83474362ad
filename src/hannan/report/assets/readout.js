// The values at one point, and the mouse, finger and keys that choose it or zoom.

const LEAST_DRAG = 8 // pixels; less is a tap

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), {textContent: text}, properties)
}

function momentText(milliseconds) {
  return new Date(milliseconds).toISOString().replace(/(T00:00)?(:00)?(\.000)?Z/, "").replace("T", " ")
}

function valueText(value, {percent, model: {y_range: {start, end}}}) {
  if (percent) return value.toLocaleString("en-US", {style: "percent", maximumFractionDigits: 1})
  const more = Math.floor(Math.log10(Math.abs(value) / (end - start))) // where values differ only in late digits
  return value.toLocaleString("en-US", {maximumSignificantDigits: 6 + Math.min(Math.max(more, 0), 9)})
}

function fillReadout(plot, {data, axis}, i) {
  const x = data.x[i], rows = []
  for (const mark of plot.marks.filter(mark => mark.shown && mark.label)) {
    const values = (mark.kind == "Band" ? [mark.low, mark.high] : [mark.column]).map(name => data[name][i])
    if (values.some(isNaN)) continue
    const row = element("div", ""), swatch = element("i", "", {className: mark.kind.toLowerCase()})
    swatch.style.color = mark.colour
    row.append(swatch, element("span", `${mark.label} `), element("b", values.map(v => valueText(v, plot)).join(" to ")))
    rows.push(row)
  }
  const heading = element("strong", axis.dated ? momentText(x) : `${axis.name} ${+x.toPrecision(12)}`)
  const readout = plot.holder.querySelector(".readout"), pixel = plot.pixelOf(x)
  readout.replaceChildren(heading, ...(rows.length ? rows : [element("div", "No forecast")]))
  const room = plot.holder.clientWidth - readout.offsetWidth
  readout.style.left = `${Math.max(0, pixel + 12 <= room ? pixel + 12 : pixel - 12 - readout.offsetWidth)}px`
}

function showCursor(plot, left, width = 1) {
  const cursor = plot.holder.querySelector(".cursor"), {top, height} = plot.view.frame.bbox
  cursor.hidden = false
  cursor.style.cssText = `left:${left}px;width:${width}px;top:${top}px;height:${height}px`
}

function hideReadout({holder}) {
  holder.querySelector(".cursor").hidden = true
  holder.querySelector(".readout").replaceChildren()
}

function listen(group, plot) {
  const on = plot.holder.addEventListener.bind(plot.holder)
  const pixel = event => event.clientX - plot.holder.getBoundingClientRect().left
  const point = event => group.read(plot, group.nearest(plot.xAt(pixel(event))))
  let anchor = null
  const isDrag = event => anchor != null && Math.abs(pixel(event) - anchor) >= LEAST_DRAG

  on("pointerdown", event => {
    if (event.button || !event.isPrimary) return
    anchor = pixel(event)
    plot.holder.setPointerCapture(event.pointerId)
  })
  on("pointermove", event => {
    if (isDrag(event)) {
      group.hideReadouts()
      showCursor(plot, Math.min(anchor, pixel(event)), Math.abs(pixel(event) - anchor))
    } else if (event.pointerType != "touch") point(event)
  })
  on("pointerup", event => {
    if (isDrag(event)) group.zoom(...[anchor, pixel(event)].sort((a, b) => a - b).map(at => plot.xAt(at)))
    else point(event)
    anchor = null
  })
  on("pointercancel", () => { // the browser took the finger, to scroll
    anchor = null
    group.hideReadouts()
  })
  on("pointerleave", event => event.pointerType == "touch" || group.hideReadouts())
  on("blur", () => hideReadout(plot))
  on("dblclick", () => group.reset())
  on("keydown", event => {
    const moves = {ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity}
    const zooms = {"+": 0.5, "=": 0.5, "-": 2}
    if (event.ctrlKey || event.metaKey || event.altKey) return
    if (event.key in moves) group.step(plot, moves[event.key] * (event.shiftKey ? 10 : 1))
    else if (event.key in zooms) group.scale(zooms[event.key])
    else if (event.key == "Escape") group.reset()
    else return
    event.preventDefault()
  })
}
