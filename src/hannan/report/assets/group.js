// Charts that share their data, their window on the x axis and their controls.

const DAY = 864e5
const FEWEST_JOINED = 100 // of thinned points: with fewer in view, a line through them would pass for the data

// The reverse of packing.py.
async function unpack(text, names) {
  const deflated = new Blob([Uint8Array.from(atob(text), character => character.charCodeAt(0))])
  const inflated = new Response(deflated.stream().pipeThrough(new DecompressionStream("deflate")))
  const planes = new Uint8Array(await inflated.arrayBuffer()), count = planes.length / 8, rows = count / names.length
  const numbers = new Float64Array(planes.map((_, i) => planes[(i % 8) * count + (i >> 3)]).buffer)
  return Object.fromEntries(names.map((name, k) => [name, numbers.subarray(k * rows, (k + 1) * rows)]))
}

function rowsOf(columns, start, stop) {
  return Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values.subarray(start, stop)]))
}

// How many of the sorted values are below `x`.
function countBelow(values, x) {
  let low = 0, high = values.length
  while (low < high) {
    const middle = (low + high) >> 1
    if (values[middle] < x) low = middle + 1
    else high = middle
  }
  return low
}

class Group {
  static async embed(root) {
    const {charts, axis, views, names, numbers} = JSON.parse(root.querySelector("script").textContent)
    const figures = root.querySelectorAll("figure")
    const plots = await Promise.all(charts.map((chart, k) => Plot.embed(figures[k], chart)))
    return new Group(root, plots, axis, views, await unpack(numbers, names))
  }

  constructor(root, plots, axis, views, columns) {
    Object.assign(this, {root, plots, axis, views, columns})
    this.menus = [...root.querySelectorAll("select")]
    this.ends = [...root.querySelectorAll("input")]
    this.menus.forEach(menu => menu.addEventListener("change", () => this.pick()))
    this.ends.forEach(input => input.addEventListener("change", () => this.zoomToTyped()))
    root.querySelector(".whole")?.addEventListener("click", () => this.show(...this.whole))
    for (const plot of plots) {
      listen(this, plot)
      plot.legend.forEach(button => button.addEventListener("click", () => {
        const mark = plot.marks[button.dataset.mark]
        mark.shown = !mark.shown
        this.show(this.start, this.end)
      }))
    }
    this.pick()
  }

  pick() {
    this.view = this.views[this.menus.map(menu => menu.selectedIndex).join()]
    this.data = rowsOf(this.columns, ...this.view.data)
    this.whole = this.padded(this.data.x[0] ?? 0)
    this.open()
  }

  // From `first` to the last point, with room for the dots at both ends and for the name of the future.
  padded(first) {
    const last = this.data.x.at(-1) ?? 0, span = last - first || (this.axis.dated ? 20 * DAY : 20)
    return [first - 0.015 * span, Math.max(last + 0.015 * span, (this.view.future ?? -Infinity) + 0.07 * span)]
  }

  open() {
    this.show(...(this.view.opens_at == null ? this.whole : this.padded(this.view.opens_at)))
  }

  reset() {
    this.plots.forEach(plot => plot.resetLegend())
    this.open()
  }

  show(start, end, isTyped = false) {
    const {x} = this.data, {future, caption} = this.view, thinnedUntil = this.view.thinned_until ?? -Infinity
    const first = countBelow(x, start), stop = countBelow(x, end)
    Object.assign(this, {start, end, first, stop})
    const data = rowsOf(this.data, Math.max(first - 1, 0), stop + 1)
    const isZoomed = start > this.whole[0] || end < this.whole[1]
    const isSparse = isZoomed && start < thinnedUntil && countBelow(data.x, thinnedUntil) < FEWEST_JOINED
    const isSample = at => isSparse && at < thinnedUntil
    const scene = {data, start, end, future, isZoomed, isSample, isTimeline: this.axis.is_timeline}
    this.plots.forEach(plot => plot.draw(scene))
    this.hideReadouts()
    if (!this.axis.is_timeline) return
    this.root.querySelector(".caption").textContent = caption + (isSparse ? " Those are the dots here." : "")
    this.root.querySelector(".whole").disabled = !isZoomed
    if (!isTyped) [x[first], x[stop - 1]].forEach((at, k) => this.ends[k].value = this.endText(at))
  }

  endText(x) {
    return x == null ? "" : this.axis.dated ? momentText(x).slice(0, 10) : x
  }

  zoom(start, end, isTyped = false) {
    [start, end] = [Math.max(start, this.whole[0]), Math.min(end, this.whole[1])]
    if (end - start > 1e-9 * (this.whole[1] - this.whole[0])) this.show(start, end, isTyped)
    else this.hideReadouts()
  }

  // Both ends are included. A date that is half typed may lie anywhere, so the boxes are left as they are.
  zoomToTyped() {
    const [from, to] = this.ends.map((input, k) => input.value ? input.valueAsNumber : this.whole[k])
    const margin = (to - from) / 1000
    this.zoom(from - margin, this.axis.dated ? to + DAY - 1 : to + margin, true)
  }

  scale(factor) {
    const centre = this.data.x[this.point] ?? (this.start + this.end) / 2
    this.zoom(centre - factor * (centre - this.start), centre + factor * (this.end - centre))
  }

  // The row that starts a gap repeats the x before it, so the first of equals is taken.
  nearest(at) {
    const {x} = this.data, next = countBelow(x, at)
    const i = Math.min(Math.max(at - x[next - 1] < x[next] - at ? next - 1 : next, this.first), this.stop - 1)
    return countBelow(x, x[i])
  }

  step(plot, by) {
    const {x} = this.data
    let i = (this.point ?? (by > 0 ? this.first - 1 : this.stop)) + by
    if (by > 0 && x[i] == x[i - 1]) i++
    this.read(plot, this.nearest(x[Math.min(Math.max(i, this.first), this.stop - 1)]))
  }

  read(plot, i) {
    this.hideReadouts()
    if (this.first >= this.stop) return
    this.point = i
    this.plots.forEach(each => showCursor(each, each.pixelOf(this.data.x[i])))
    fillReadout(plot, this, i)
  }

  hideReadouts() {
    this.point = null
    this.plots.forEach(hideReadout)
  }
}
