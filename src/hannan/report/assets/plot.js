// One chart. Bokeh draws it; this gives it the points in view, fits its y axis and works its legend.

const FEW_POINTS = 80 // up to which each time is marked
const MANY_POINTS = 1000 // beyond which lines are thin, and stacked areas are averaged

class Plot {
  static async embed(figure, chart) {
    const {roots: [view]} = await Bokeh.embed.embed_item(chart.figure, figure.querySelector(".canvas"))
    return new Plot(figure, chart, view)
  }

  constructor(figure, {marks, percent, log, limits}, view) {
    Object.assign(this, {marks, percent, log, limits, view, model: view.model})
    this.holder = figure.querySelector(".plot")
    this.holder.plot = this.model
    this.aside = figure.querySelector(".aside")
    this.legend = [...figure.querySelectorAll(".legend button")]
    marks.forEach((mark, place) => mark.renderers = this.model.renderers.filter(({name}) => name == String(place)))
    this.resetLegend()
  }

  resetLegend() {
    this.marks.forEach(mark => mark.shown = !mark.hidden)
  }

  // `scene` has the columns of the points in view, the window, and which of the points must not be joined.
  draw(scene) {
    const {x} = scene.data, lines = {x}, heights = []
    const unjoined = values => values.map((value, i) => scene.isSample(x[i]) ? NaN : value)
    const stretch = Math.ceil(x.length / MANY_POINTS), isStacked = this.marks.some(mark => mark.kind == "Layer")
    this.aside.textContent = isStacked && stretch > 1 ? `Drawn as averages of ${stretch} points: zoom in for each.` : ""
    let stack = new Float64Array(x.length)
    for (const mark of this.marks) {
      mark.renderers.forEach(renderer => renderer.visible = mark.shown)
      let edges = mark.kind == "Band" ? [scene.data[mark.low], scene.data[mark.high]] : [scene.data[mark.column]]
      if (mark.kind == "Line") {
        lines[mark.column] = unjoined(edges[0])
        lines[`${mark.column} dots`] = dotsOf(mark, edges[0], scene)
        if (mark.width) mark.renderers[0].glyph.line_width = mark.width * (x.length > MANY_POINTS ? 0.6 : 1)
      } else if (mark.shown) {
        if (mark.kind == "Layer") edges = [stack, stack = stack.map((floor, i) => floor + edges[0][i])]
        mark.renderers[0].data_source.data = outline(scene, ...edges, mark.kind == "Layer" ? stretch : 1)
      }
      if (mark.shown && (mark.label || !this.limits)) heights.push(...edges)
    }
    const line = this.marks.find(mark => mark.kind == "Line")
    if (line) line.renderers[0].data_source.data = lines
    this.legend.forEach(button => button.setAttribute("aria-pressed", this.marks[button.dataset.mark].shown))
    this.model.x_range.setv({start: scene.start, end: scene.end})
    this.fit(heights, scene)
    this.markFuture(scene)
  }

  fit(heights, {data: {x}, start, end, isZoomed}) {
    const [to, from] = this.log ? [Math.log, Math.exp] : [Number, Number]
    let low = Infinity, high = -Infinity
    for (const values of heights) {
      values.forEach((value, i) => {
        if (x[i] < start || x[i] > end || !isFinite(to(value))) return
        low = Math.min(low, to(value))
        high = Math.max(high, to(value))
      })
    }
    if (low > high) low = high = 0
    const margin = 0.06 * (high - low || Math.abs(high) || 1)
    let ends = [from(low - margin), from(high + margin)]
    if (this.limits) {
      const within = [Math.max(ends[0], this.limits[0]), Math.min(ends[1], this.limits[1])]
      ends = !isZoomed ? this.limits : within[0] < within[1] ? within : ends
    }
    this.model.y_range.setv({start: ends[0], end: ends[1]})
  }

  markFuture({future, start, end}) {
    const visible = future != null && future < end
    const [shade, rule] = this.model.center.filter(({name}) => name == "future")
    shade.setv({visible, left: future ?? 0})
    rule.setv({visible, location: future ?? 0})
    this.holder.classList.toggle("has-future", visible)
  }

  // From the left of the holder, in pixels.
  pixelOf(x) {
    return this.view.frame.x_scale.compute(x)
  }

  xAt(pixel) {
    return this.view.frame.x_scale.invert(pixel)
  }

  // Bokeh resizes too late for the printer, so paper gets a copy that scales.
  copyForPrint() {
    this.holder.querySelector(".printed")?.remove()
    this.holder.append(Object.assign(this.view.export("png").canvas, {className: "printed", style: ""}))
  }
}

// A point with no neighbour to join would not be seen without a dot.
function dotsOf(mark, values, scene) {
  if (mark.dots || (scene.isTimeline && !mark.dashed && values.length <= FEW_POINTS)) return values
  const isAlone = i => scene.isSample(scene.data.x[i]) || (isNaN(values[i - 1]) && isNaN(values[i + 1]))
  return values.map((value, i) => mark.label && isAlone(i) ? value : NaN)
}

// Of each `length` values in turn.
function averages(values, length) {
  return Array.from({length: Math.ceil(values.length / length)}, (_, k) => {
    const some = values.subarray(k * length, (k + 1) * length)
    return some.reduce((sum, value) => sum + value, 0) / some.length
  })
}

// A polygon for each unbroken piece, with NaN between them. A lone point is widened, to be seen.
function outline({data: {x}, start, end, isSample}, low, high, stretch) {
  const polygons = {x: [], y: []}
  for (let first = 0, last = 0; first < x.length; first = ++last) {
    if (isNaN(low[first] + high[first])) continue
    while (!isSample(x[last]) && !isNaN(low[last + 1] + high[last + 1])) last++
    const widen = first == last ? (end - start) / 400 : 0
    const [across, lower, upper] = [x, low, high].map(values => averages(values.subarray(first, last + 1), stretch))
    const edge = heights => [heights[0], ...heights, heights.at(-1)]
    const xs = [x[first] - widen, ...across, x[last] + widen]
    polygons.x.push([...xs, ...xs.toReversed(), NaN])
    polygons.y.push([...edge(lower), ...edge(upper).toReversed(), NaN])
  }
  return {x: Float64Array.from(polygons.x.flat()), y: Float64Array.from(polygons.y.flat())}
}
