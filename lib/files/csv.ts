import { CsvError, parse } from 'csv-parse/browser/esm/sync';
import { lineError } from './text';

export interface Row {
  line: number;
  cells: string[];
}

/** Each row with the line that it starts on. Cells come back trimmed, and a quoted one may be padded. */
export function csvRows(text: string, delimiter: string): Row[] {
  const rows: Row[] = [];
  let line = 1;
  try {
    parse(text, {
      delimiter,
      record_delimiter: '\n',
      ltrim: true,
      relax_quotes: true,
      relax_column_count: true,
      on_record(cells, { lines }) {
        // The library leaves the quotes on a cell that has padding after them.
        rows.push({ line, cells: cells.map((cell) => cell.replace(/^"(.*)"[ \t]+$/s, '$1').trim()) });
        line = lines + 1;
        return null;
      },
    });
  } catch (error) {
    throw error instanceof CsvError ? lineError(line, 'a quotation mark is never closed, or is out of place') : error;
  }
  return rows;
}

const DELIMITERS = [',', ';', '\t', '|'];
/** How far down a header may be. Above it there can be a title, a date and blank rows. */
const HEADER_SEARCH_LINES = 100;

/**
 * The first line whose cells, in lower case, pass for the header, and the rows under it that are neither blank nor
 * comments. Undefined if there is no such line.
 */
export function findTable(text: string, isHeader: (headings: string[]) => boolean): Row[] | undefined {
  const lines = text.split('\n', HEADER_SEARCH_LINES);
  for (const [index, line] of lines.entries()) {
    const headingsBy = (delimiter: string): string[] =>
      line.split(delimiter).map((cell) => cell.replaceAll('"', '').trim().toLowerCase());
    const delimiter = DELIMITERS.find((each) => isHeader(headingsBy(each)));
    if (!delimiter) continue;
    // Blanked rather than cut, so that lines keep their numbers and a stray quote in a title does no harm.
    const body = '\n'.repeat(index) + text.slice(lines.slice(0, index).join('\n').length + Math.min(index, 1));
    const filled = csvRows(body, delimiter).filter(({ cells }) => cells.some(Boolean));
    return filled.filter(({ cells }, at) => at === 0 || !cells[0]?.startsWith('#'));
  }
  return undefined;
}

/** A spreadsheet runs a cell that starts with one of these or its full-width form, even when it is quoted or padded. */
const FORMULA = /^(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])/;

export function toCsv(rows: string[][]): string {
  const cell = (value: string): string => {
    const inert = FORMULA.test(value) ? `'${value}` : value;
    // Where the list separator is a semicolon, a formula after one would get a cell of its own.
    const whole = inert.replace(/([;\t\r\n])(?=[\s"]*[=+\-@])/g, "$1'");
    return /[",;\t\r\n]/.test(whole) ? `"${whole.replaceAll('"', '""')}"` : whole;
  };
  return rows.map((row) => `${row.map(cell).join(',')}\r\n`).join('');
}
