import { AppError } from '../../errors';

export interface Row {
  line: number;
  cells: string[];
}

/** Splits text as RFC 4180 does, but lets a quoted cell be padded. Cells come back trimmed. */
export function* csvRows(text: string, delimiter: string): Generator<Row> {
  const padding = delimiter === '\t' ? ' *' : '[ \\t]*';
  const opening = new RegExp(`${padding}"`, 'y');
  const rest = new RegExp(`[^${delimiter}\\n]*`, 'y');
  let row: Row = { line: 1, cells: [] };

  for (let at = 0, line = 1; at <= text.length; at++) {
    let quoted = '';
    opening.lastIndex = at;
    if (opening.test(text)) {
      const end = closingQuote(text, opening.lastIndex);
      if (end < 0) throw new AppError('Invalid', `Line ${line}: a quotation mark is never closed.`);
      quoted = text.slice(opening.lastIndex, end).replaceAll('""', '"');
      line += quoted.split('\n').length - 1;
      at = end + 1;
    }
    rest.lastIndex = at;
    row.cells.push((quoted + (rest.exec(text)?.[0] ?? '')).trim());
    at = rest.lastIndex;
    if (text[at] === delimiter) continue;
    yield row;
    row = { line: ++line, cells: [] };
  }
}

function closingQuote(text: string, from: number): number {
  let at = text.indexOf('"', from);
  while (at >= 0 && text[at + 1] === '"') at = text.indexOf('"', at + 2);
  return at;
}

/** A spreadsheet runs a cell that starts with one of these, even when it is quoted or padded. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;

export function toCsv(rows: string[][]): string {
  const cell = (value: string): string => {
    const inert = FORMULA.test(value) ? `'${value}` : value;
    // Where the list separator is a semicolon, a formula after one would get a cell of its own.
    const whole = inert.replace(/([;\t\r\n])(?=[\s"]*[=+\-@])/g, "$1'");
    return /[",;\t\r\n]/.test(whole) ? `"${whole.replaceAll('"', '""')}"` : whole;
  };
  return rows.map((row) => `${row.map(cell).join(',')}\r\n`).join('');
}
