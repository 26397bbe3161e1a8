// Access to the embedded payload.

const PAYLOAD = JSON.parse(document.getElementById("payload").textContent);
const partitionCache = new Map();

function convertToRows(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, index) => {
    const row = {};
    for (const name of names) row[name] = columns[name][index];
    return row;
  });
}

/** Convert each table from arrays by column name to an array of row objects. */
function convertTables(tables) {
  return Object.fromEntries(Object.entries(tables).map(([name, columns]) => [name, convertToRows(columns)]));
}

export const TABLES = convertTables(PAYLOAD.tables);
const LABS = new Map(TABLES.labs.map((row) => [row.lab, row]));

export const getLabName = (lab) => LABS.get(lab)?.name || lab;
export const getLabUnit = (lab) => LABS.get(lab)?.unit ?? "";
export const hasPartition = (type, key) => `${type}/${key}` in PAYLOAD.parts;

/**
 * Decompress one partition, and cache it.
 * @param {"disease" | "lab" | "map"} type
 * @param {string} key The disease, test or method.
 * @returns {Promise<Object<string, object[]>>} Rows by table name. A table without rows is absent.
 */
export async function loadPartition(type, key) {
  if (!hasPartition(type, key)) return {};
  const path = `${type}/${key}`;
  if (!partitionCache.has(path)) {
    const bytes = Uint8Array.from(atob(PAYLOAD.parts[path]), (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    partitionCache.set(path, convertTables(await new Response(stream).json()));
  }
  return partitionCache.get(path);
}

export const getDistinctValues = (rows, key) => [...new Set(rows.map((row) => row[key]))];

const matchesCriteria = (row, criteria) => Object.keys(criteria).every((key) => row[key] === criteria[key]);

/** Return the rows that equal `criteria` in each of its keys. */
export const filterRows = (rows, criteria) => rows.filter((row) => matchesCriteria(row, criteria));

/** Return the first row that equals `criteria` in each of its keys, or undefined. */
export const findRow = (rows, criteria) => rows.find((row) => matchesCriteria(row, criteria));

/** Return whether the lowercase `name` contains every word of `query`, in any order. */
export function matchesQuery(name, query) {
  return query
    .toLowerCase()
    .split(/[\s,]+/)
    .every((word) => name.includes(word));
}
