// Draws a chart as one SVG that holds its axes and its key, and for saving its title too.
"use strict";

/**
 * @typedef {{label: string, colour: string, symbol?: object, cut?: boolean}} KeyEntry `cut` lets the label be shortened.
 * @typedef {{x: object, y: object, marks: object[], key?: KeyEntry[], height?: number, marginRight?: number}} Drawing
 *   x and y are Plot's scales, with `ticks` and `tickFormat`, and `uneven` if the ticks are.
 */

const ink = "#1c2530", soft = "#566270", font = "Helvetica, Arial, sans-serif", lineHeight = 16;

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: `12px ${font}` });

/** @type {(text: string) => number} */
const textWidth = (text) => ruler.measureText(text).width;

/** @type {(entry: KeyEntry, letters: number) => string} */
const labelOf = (entry, letters) => (entry.cut ? shorten(entry.label, letters) : entry.label);

/** @type {(parent: object, entry: KeyEntry) => object} */
const addSymbol = (parent, { colour, symbol = d3.symbolSquare }) => parent.append("path").attr("d", d3.symbol(symbol, 64)()).attr("fill", colour);

/** @type {(entry: KeyEntry) => SVGElement} */
function swatch(entry) {
  const svg = d3.create("svg").attr("class", "swatch").attr("viewBox", "-7 -7 14 14").attr("aria-hidden", true);
  addSymbol(svg, entry);
  return svg.node();
}

/**
 * Flows items of the given widths into lines, and returns the place of each.
 * @type {(widths: number[], room: number) => {x: number, line: number}[]}
 */
function flow(widths, room) {
  let x = 0, line = 0;
  return widths.map((width) => {
    if (x > 0 && x + width > room) [x, line] = [0, line + 1];
    x += width;
    return { x: x - width, line };
  });
}

/**
 * These two add lines below `top`, and return the new top.
 * @type {(svg: object, key: KeyEntry[], top: number, width: number, letters: number) => number}
 */
function addKey(svg, key, top, width, letters) {
  const labels = key.map((entry) => labelOf(entry, letters)), places = flow(labels.map((label) => textWidth(label) + 28), width);
  const group = svg.append("g").attr("class", "key");
  key.forEach((entry, i) => {
    const item = group.append("g").attr("transform", `translate(${places[i].x + 7},${top + places[i].line * lineHeight + 8})`);
    addSymbol(item, entry);
    item.append("text").attr("x", 10).attr("y", 4).text(labels[i]);
  });
  return top + (places.at(-1).line + 1) * lineHeight + 4;
}

/** @type {(svg: object, text: string, top: number, width: number) => number} */
function addCaption(svg, text, top, width) {
  const words = text.split(/\s+/), places = flow(words.map((word) => textWidth(`${word} `)), width);
  const lines = d3.groups(words, (_, i) => places[i].line);
  for (const [line, inLine] of lines) svg.append("text").attr("y", top + line * lineHeight + 12).attr("fill", soft).text(inLine.join(" "));
  return top + lines.length * lineHeight + 6;
}

/**
 * The margins follow the ticks' labels, so that no number is cut. The axes are marks of their own, since a
 * log scale's default axis blanks some of the ticks that it is given.
 * @type {(drawing: Drawing, width: number) => SVGElement}
 */
function plot({ x, y, marks, height, marginRight }, width) {
  const labelWidths = ({ ticks, tickFormat }) => ticks.map((tick) => textWidth(tickFormat(tick)));
  const widths = labelWidths(x), widest = d3.max(widths) ?? 0;
  const marginLeft = Math.ceil(Math.max(widest / 2, ...labelWidths(y))) + 14;
  marginRight ??= Math.ceil(widest / 2) + 4;
  const scale = Plot.scale({ x: { ...x, range: [marginLeft, width - marginRight] } });
  let taken = -Infinity;
  const roomy = x.ticks.filter((tick, i) => {
    // Ticks that are evenly spaced stay so.
    const half = (x.uneven ? widths[i] : widest) / 2 + 2, fits = scale.apply(tick) - half >= taken;
    if (fits) taken = scale.apply(tick) + half;
    return fits;
  });
  const axis = ({ tickFormat, label }) => ({ text: tickFormat, label, labelArrow: false });
  return Plot.plot({
    x, y, width, height: height ?? Math.round(Math.min(380, Math.max(250, width * 0.55))),
    marginTop: y.label ? 40 : 4, marginLeft, marginBottom: 42, marginRight,
    marks: [
      y.label ? Plot.gridY(y.ticks) : Plot.gridX(roomy),
      Plot.axisX(roomy, { ...axis(x), labelAnchor: "center", labelOffset: 38 }), Plot.axisY(y.ticks, axis(y)), ...marks,
    ],
    style: { fontSize: "12px", fontFamily: font, color: ink },
  });
}

/**
 * Returns the figure, and the plot in it with its distance from the top.
 * @type {(drawing: Drawing, width: number, heading?: {title: string, caption: string}) => {svg: SVGElement, inner: SVGElement, top: number}}
 */
function figure(drawing, width, heading) {
  const pad = heading ? 12 : 0, room = width - 2 * pad;
  const svg = d3.create("svg").attr("font-family", font).attr("font-size", 12).attr("fill", ink);
  let top = 0;
  if (heading) {
    svg.attr("role", "img").append("title").text(heading.title);
    svg.append("rect").attr("x", -pad).attr("y", -pad).attr("width", "100%").attr("height", "100%").attr("fill", "white");
    svg.append("text").attr("y", 14).attr("font-size", 15).attr("font-weight", "bold").text(heading.title);
    top = addCaption(svg, heading.caption, 20, room);
  }
  if (drawing.key?.length) top = addKey(svg, drawing.key, top, room, heading ? 48 : drawing.key.length > 4 ? 14 : 32);
  const inner = plot(drawing, room), height = top + inner.height.baseVal.value + 2 * pad;
  svg.append("g").attr("transform", `translate(0,${top})`).append(() => inner);
  svg.attr("width", width).attr("height", height).attr("viewBox", [-pad, -pad, width, height].join(" "));
  return { svg: svg.node(), inner, top };
}
