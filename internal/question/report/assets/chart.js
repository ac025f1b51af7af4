// Makes a section of the page a chart: it fits the window, shows its values to mouse, touch and keyboard,
// and can be saved.
"use strict";

/**
 * @typedef {object} Chart
 * @property {(rows: Row[]) => Row[]} [drawn] The rows to draw, if not those of the data.
 * @property {(rows: Row[]) => string} [note] A sentence on the data, for the caption.
 * @property {(rows: Row[], width: number) => Drawing} draw
 * @property {(row: Row) => any} at The row's place on the x axis, or on the y axis if the chart is `upright`.
 * @property {(row: Row) => string} place That place in words.
 * @property {(row: Row) => number | undefined} [height] The row's place on the y axis, where dots lie so close that x alone cannot tell them apart.
 * @property {(row: Row) => string} value
 * @property {boolean} [upright]
 * @property {boolean} [named] Its rows have series of their own, which the readout names.
 */

/** Each of these draws its chart again. */
const redraws = [];

/** @type {(name: string, type: string, content: string) => void} */
function download(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/**
 * Shows the values at one place of a chart at a time. It returns the function that takes a new drawing.
 * @type {(holder: object, chart: Chart) => (rows: Row[], drawn?: {svg: SVGElement, inner: SVGElement, top: number}) => void}
 */
function addReadout(holder, chart) {
  const box = holder.append("div").attr("class", "readout").attr("role", "status");
  let stops = [], current = -1, drawn, cursor;
  const show = (i) => {
    current = i;
    const stop = stops[i];
    box.text("");
    cursor?.attr("d", !stop ? null : chart.upright ? `M0,${stop.pixel}h10000` : `M${stop.pixel},36V${drawn.inner.height.baseVal.value - 42}`);
    if (!stop) return;
    const left = !chart.upright && stop.pixel > holder.node().clientWidth / 2;
    box.style("left", left ? 0 : null).style("right", left ? null : 0).style("top", chart.upright ? `${drawn.top + stop.pixel + 12}px` : null);
    box.append("b").text(`${chart.place(stop.rows[0])} `);
    for (const row of stop.rows) {
      const line = box.append("div"), named = chart.named ?? (facts.by && !chart.upright);
      if (named) line.append(() => swatch(row.series));
      line.append("span").text(`${named ? `${labelOf(row.series, 20)}: ` : ""}${chart.value(row)} `);
    }
  };
  holder.on("pointerdown pointermove", (event) => {
    if (!stops.length) return;
    const [x, fromTop] = d3.pointer(event, drawn.svg), y = fromTop - drawn.top;
    const along = (stop) => stop.pixel - (chart.upright ? y : x), across = (stop) => d3.min(stop.heights, (height) => Math.abs(height - y)) ?? 0;
    const nearest = d3.minIndex(stops, (stop) => Math.hypot(along(stop), across(stop)));
    if (nearest !== current) show(nearest);
  });
  holder.on("pointerleave", (event) => event.pointerType === "mouse" && show(-1));
  holder.on("focus", () => current < 0 && show(0)).on("blur", () => show(-1));
  holder.on("keydown", (event) => {
    const next = {
      ArrowLeft: current - 1, ArrowUp: current - 1, ArrowRight: current + 1, ArrowDown: current + 1,
      PageUp: current - 10, PageDown: current + 10, Home: 0, End: Infinity,
    }[event.key];
    if (event.key === "Escape") show(-1);
    if (next === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    show(Math.max(0, Math.min(stops.length - 1, next)));
  });
  return (rows, figure) => {
    drawn = figure;
    const yScale = drawn?.inner.scale("y"), scale = chart.upright ? yScale : drawn?.inner.scale("x");
    stops = d3.sort(d3.groups(rows, chart.at).map(([at, rows]) => ({
      pixel: scale.apply(at) + (scale.bandwidth ?? 0) / 2, heights: rows.map((row) => yScale.apply(chart.height?.(row))), rows,
    })), (stop) => stop.pixel);
    cursor = drawn && d3.select(drawn.inner).append("path").attr("class", "cursor").attr("stroke", ink).attr("stroke-opacity", 0.5);
    show(-1);
  };
}

/** @type {(id: string, chart: Chart) => void} */
function addChart(id, chart) {
  const section = d3.select(`#${id}`);
  if (section.empty()) return;
  const name = section.select("h2").text();
  const holder = section.append("div").attr("class", "chart").attr("tabindex", 0).attr("role", "application")
    .attr("aria-roledescription", "chart").attr("aria-label", `${name}. The arrow keys read its values.`);
  const updateReadout = addReadout(holder, chart), note = section.select("p").append("span");
  const rowsToDraw = () => (chart.drawn ? chart.drawn(rowsOf(id)) : rowsOf(id));

  // A saved chart has one size, whatever the window's.
  const savedSVG = () => {
    const width = 640, title = facts.by && !chart.named ? `${name}, by ${facts.by}` : name;
    const caption = `${subject(id)}. ${section.select("p").text()}`;
    return new XMLSerializer().serializeToString(figure(chart.draw(rowsToDraw(), width), width, { title, caption }).svg);
  };
  const save = section.append("div").attr("class", "save");
  const addButton = (label, click) => save.append("button").text(label).attr("aria-label", `${label}: ${name}`).on("click", click);
  addButton("Save SVG", () => download(`${id}.svg`, "image/svg+xml", savedSVG()));
  addButton("Save data", () => download(`${id}.csv`, "text/csv", csvOf(id)));

  let drawnWidth;
  const draw = () => {
    drawnWidth = holder.node().clientWidth;
    const rows = rowsToDraw(), width = Math.max(260, drawnWidth);
    const drawn = rows.length ? figure(chart.draw(rows, width), width) : undefined;
    holder.selectChildren("svg, .none").remove();
    if (drawn) holder.insert(() => drawn.svg, ".readout").attr("aria-hidden", true);
    else holder.insert("p", ".readout").attr("class", "none").text("There is nothing to draw.");
    holder.attr("tabindex", drawn ? 0 : null);
    save.property("hidden", !drawn);
    note.text(chart.note && ` ${chart.note(rowsOf(id))}`);
    updateReadout(rows, drawn);
  };
  draw();
  redraws.push(draw);
  for (const event of ["resize", "load"]) addEventListener(event, () => holder.node().clientWidth !== drawnWidth && draw());
}
