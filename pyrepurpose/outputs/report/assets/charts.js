// SVG charts. Color is always redundant with a position, fill, dash pattern or label.

import { createDiv, createElement, createSvgElement } from "./dom.js";
import { formatInterval, formatNumber, truncateText } from "./format.js";

export const BLUE = "#0072b2";
export const SKY_BLUE = "#56b4e9";
export const VERMILION = "#d55e00";
export const GRAY = "#76838f";
export const TEXT_COLOR = "#1b2733";
const GRID_COLOR = "#e6eaee";
export const SERIES_STYLES = [
  { color: BLUE, dashArray: "" },
  { color: VERMILION, dashArray: "7 3" },
  { color: "#009e73", dashArray: "2 3" },
  { color: "#cc79a7", dashArray: "9 3 2 3" },
  { color: "#e69f00", dashArray: "4 4" },
  { color: SKY_BLUE, dashArray: "12 4" },
  { color: "#000000", dashArray: "1 3" },
  { color: GRAY, dashArray: "5 2 1 2" },
];
const CHART_WIDTH = 600;
const ROW_HEIGHT = 21;
const CHARACTER_WIDTH = 6.8;

export const getSignColor = (sign) => (sign > 0 ? VERMILION : sign < 0 ? BLUE : GRAY);

/**
 * Create a linear scale whose domain covers 0 and the finite `values`, extended to round ticks.
 * @param {number[]} values
 * @param {number} rangeStart The pixel coordinate of the first tick.
 * @param {number} rangeEnd The pixel coordinate of the last tick.
 * @param {number} minTickStep
 * @returns {(value: number) => number} Maps a value to pixels. Its property `ticks` has the tick values.
 */
function createScale(values, rangeStart, rangeEnd, minTickStep = 0) {
  const finiteValues = values.filter(Number.isFinite);
  const minimum = Math.min(0, ...finiteValues);
  const span = Math.max(0, ...finiteValues) - minimum || 1;
  const magnitude = 10 ** Math.floor(Math.log10(span / 5));
  const step = Math.max(minTickStep, [1, 2, 5, 10].find((factor) => factor * magnitude >= span / 6) * magnitude);
  const firstTick = Math.floor(minimum / step + 1e-9);
  const lastTick = Math.ceil((minimum + span) / step - 1e-9);
  const scale = (value) => rangeStart + ((value / step - firstTick) / (lastTick - firstTick)) * (rangeEnd - rangeStart);
  scale.ticks = Array.from({ length: lastTick - firstTick + 1 }, (_, index) => (firstTick + index) * step);
  return scale;
}

function createFigure(title, width, height, ...children) {
  const attributes = {
    viewBox: `0 0 ${width} ${height}`,
    style: `max-width:${1.2 * width}px`,
    role: "img",
    "aria-label": title,
  };
  return createSvgElement("svg", attributes, children);
}

export function createLine(x1, y1, x2, y2, color, width = 1) {
  return createSvgElement("line", { x1, y1, x2, y2, stroke: color, "stroke-width": width });
}

export function createMarker(cx, cy, color, isHollow) {
  return createSvgElement("circle", {
    cx,
    cy,
    r: 3.5,
    stroke: color,
    "stroke-width": 1.5,
    fill: isHollow ? "#fff" : color,
  });
}

function createText(x, y, text, anchor, className = null) {
  return createSvgElement(
    "text",
    { x, y, "text-anchor": anchor, "dominant-baseline": "middle", class: className },
    text,
  );
}

const createAxisText = (x, y, text, anchor = "middle") => createText(x, y, text, anchor, "axis-text");
const createGroup = (...children) => createSvgElement("g", {}, children);
const createTooltip = (text) => createSvgElement("title", {}, text);
const getGridColor = (tick) => (tick ? GRID_COLOR : GRAY);

/**
 * @typedef {object} ChartRow
 * @property {string} label Drawn in the left margin.
 * @property {string} annotation Drawn in the right margin.
 * @property {string} [tooltip] Defaults to `annotation`.
 * @property {{value: number, color: string}[]} [bars] Each starts at 0.
 * @property {number} [value] The position of a marker.
 * @property {number} [low] The lower end of an error bar.
 * @property {number} [high] The upper end of that error bar.
 * @property {string} [color] The color of the marker and the error bar.
 * @property {boolean} [isHollow] Whether the marker is unfilled.
 */

/**
 * Create a horizontal bar chart or forest plot. Widths and margins are in pixels.
 * @param {string} title The label of the x axis.
 * @param {ChartRow[]} rows
 */
export function createRowChart(
  title,
  rows,
  { width = CHART_WIDTH, marginLeft = 205, marginRight = 60, formatTick = formatNumber, minTickStep = 0 } = {},
) {
  const bottom = rows.length * ROW_HEIGHT + 4;
  const values = rows.flatMap((row) => [row.value, row.low, row.high, ...(row.bars ?? []).map((bar) => bar.value)]);
  const scaleX = createScale(values, marginLeft + 12, width - marginRight - 10, minTickStep);
  const rowGroups = rows.map((row, index) => {
    const y = (index + 0.5) * ROW_HEIGHT + 2;
    return createGroup(
      createTooltip(`${row.label}: ${row.tooltip ?? row.annotation}`),
      createText(marginLeft, y, truncateText(row.label, Math.floor(marginLeft / CHARACTER_WIDTH)), "end"),
      (row.bars ?? []).map(({ value, color }) =>
        createSvgElement("rect", {
          x: Math.min(scaleX(0), scaleX(value)),
          y: y - 6.5,
          width: Math.abs(scaleX(value) - scaleX(0)),
          height: 13,
          rx: 1.5,
          fill: color,
        }),
      ),
      Number.isFinite(row.low) && createLine(scaleX(row.low), y, scaleX(row.high), y, row.color ?? TEXT_COLOR, 1.5),
      Number.isFinite(row.value) && createMarker(scaleX(row.value), y, row.color, row.isHollow),
      createAxisText(width - marginRight, y, row.annotation, "start"),
    );
  });
  return createFigure(
    title,
    width,
    bottom + 38,
    scaleX.ticks.map((tick) => [
      createLine(scaleX(tick), 0, scaleX(tick), bottom, getGridColor(tick)),
      createAxisText(scaleX(tick), bottom + 10, formatTick(tick)),
    ]),
    createAxisText((marginLeft + width - marginRight) / 2, bottom + 28, title),
    rowGroups,
  );
}

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {{color: string, dashArray: string}} style
 * @property {{x: number, y: number, low?: number, high?: number, tooltip?: string}[]} points
 * @property {boolean} [hasMarkers] Whether to draw markers and error bars. Defaults to true.
 */

/**
 * @param {Series[]} seriesList
 * @param {object} options
 * @param {[number, string][]} options.xTicks The position and label of each tick, ascending.
 * @param {string} options.xTitle
 * @param {string} options.yTitle
 * @param {number} [options.xPadding] Extends the domain beyond the outer ticks, in data units.
 * @param {?number} [options.exposureStart] The plot is shaded from this x value on.
 * @param {number} [options.height] In pixels.
 */
export function createLineChart(
  seriesList,
  { xTicks, xTitle, yTitle, xPadding = 0, exposureStart = null, height = 300 },
) {
  const [left, right, top, bottom] = [58, CHART_WIDTH - 14, 12, height - 44];
  const [minX, maxX] = [xTicks[0][0] - xPadding, xTicks.at(-1)[0] + xPadding];
  const scaleX = (value) => left + ((value - minX) / (maxX - minX || 1)) * (right - left);
  const yValues = seriesList.flatMap(({ points }) => points.flatMap(({ y, low, high }) => [y, low, high]));
  const scaleY = createScale(yValues, bottom, top);
  const seriesGroups = seriesList.map(({ name, points, hasMarkers = true, style: { color, dashArray } }, index) => {
    // Each series is offset horizontally, so that error bars do not overlap.
    const offset = hasMarkers ? 5 * (index - (seriesList.length - 1) / 2) : 0;
    const getX = (point) => scaleX(point.x) + offset;
    const createPoint = (point) =>
      createGroup(
        createTooltip(
          `${name}: ${formatNumber(point.y)} ${point.low === null ? "" : `(${formatInterval(point.low, point.high)})`} ${point.tooltip ?? ""}`,
        ),
        point.low !== null &&
          createLine(getX(point), scaleY(point.low), getX(point), scaleY(point.high), `${color}90`, 1.3),
        createMarker(getX(point), scaleY(point.y), color),
      );
    const coordinates = points.map((point) => `${getX(point)},${scaleY(point.y)}`).join(" ");
    return createGroup(
      createSvgElement(
        "polyline",
        { points: coordinates, fill: "none", stroke: color, "stroke-width": 2, "stroke-dasharray": dashArray },
        createTooltip(name),
      ),
      hasMarkers && points.map(createPoint),
    );
  });
  return createFigure(
    `${yTitle} by ${xTitle}`,
    CHART_WIDTH,
    height,
    exposureStart !== null && [
      createSvgElement("rect", {
        x: scaleX(exposureStart),
        y: top,
        width: right - scaleX(exposureStart),
        height: bottom - top,
        fill: "#e5f1f8",
      }),
      createAxisText(right - 6, top + 10, "after the start", "end"),
    ],
    scaleY.ticks.map((tick) => [
      createLine(left, scaleY(tick), right, scaleY(tick), getGridColor(tick)),
      createAxisText(left - 7, scaleY(tick), formatNumber(tick), "end"),
    ]),
    xTicks.map(([tick, label]) => createAxisText(scaleX(tick), bottom + 13, label)),
    createAxisText((left + right) / 2, height - 9, xTitle),
    createSvgElement(
      "g",
      { transform: `translate(9 ${(top + bottom) / 2}) rotate(-90)` },
      createAxisText(0, 0, yTitle),
    ),
    seriesGroups.reverse(),
  );
}

/** @param {Series[]} seriesList */
export function createLegend(seriesList) {
  const createEntry = ({ name, style: { color, dashArray } }) => {
    const path = createSvgElement("path", {
      d: "M0 4H30",
      stroke: color,
      "stroke-width": 2.5,
      "stroke-dasharray": dashArray,
    });
    return createElement("span", {}, createSvgElement("svg", { viewBox: "0 0 30 8" }, path), name);
  };
  return createDiv("legend", seriesList.map(createEntry));
}
