import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isAppError } from '../../errors';
import { csvRows, toCsv } from '../../files/csv';
import { readMapping } from './read';

const KNOWN = new Set(['dev', '007', 'name', 'assignments']);
const read = (file) => readMapping(typeof file === 'string' ? Buffer.from(file) : file, KNOWN);
const CSV = 'name,namespace\ndev,team-a\n007,no\n';

test.each([
  ['plain CSV', CSV],
  ['a BOM and CRLF', `\ufeff${CSV.replaceAll('\n', '\r\n')}`],
  ['bare CR', CSV.replaceAll('\n', '\r')],
  ['UTF-16', Buffer.from(`\ufeff${CSV.replaceAll(',', '\t')}`, 'utf16le')],
  ['a legacy encoding in another column', Buffer.from('name,namespace,owner\ndev,team-a,Zoë\n007,no,', 'latin1')],
  ['an empty cell between tabs', 'name\towner\tnamespace\ndev\t\tteam-a\n007\t\tno'],
  ['big-endian UTF-16', Buffer.from(`\ufeff${CSV}`, 'utf16le').swap16()],
  ['semicolons and a hint', `sep=;\n${CSV.replaceAll(',', ';')}`],
  ['headings in another case and order', ' NAMESPACE , Owner, Name\nteam-a,"Doe, ""J""\nand co",dev\n "no" ,, 007 '],
  ['a title and blank rows', `Our 5" plan, by name;;\n\n,\nname,namespace\n\ndev,team-a\n,\n007,no\n\n`],
  ['a row left unfilled', `${CSV}name,\n`],
  ['a YAML map', '# plan\ndev: team-a\n007: no\nname:\n'],
  ['a YAML list', '---\n- Name: dev\n  namespace: team-a\n- {name: 007, namespace: no}\n'],
  ['JSON with tabs', '{\n\t"assignments": {\n\t\t"dev": "team-a",\n\t\t"007": "no"\n\t}\n}'],
  ['a JSON list', '[{"name":"dev","namespace":"team-a"},{"name":"007","namespace":"no"}]'],
])('reads %s', (_, file) => expect(read(file)).toEqual({ dev: 'team-a', '007': 'no' }));

test.each([
  ['Plan\n\nname,namespace\ndev,a\nprod,b', 'Line 5: there is no cluster-scoped control plane named "prod"'],
  ['name,namespace,note\ndev,a,"two\nlines"\ndev,a', 'Line 4: "dev" was already assigned on line 2'],
  ['{\n"dev": "a",\n"dev": "b"\n}', 'Line 3: "dev" was already assigned on line 2'],
  ['name,namespace\ndev,Team A', 'Line 2: the namespace "Team A" contains "T"'],
  ['name,namespace\n,a', 'Line 2: the name is missing'],
  ['name,namespace\n"dev,a', 'Line 2: a quotation mark is never closed'],
  ['name,namespace,Name\ndev,a,b', 'Line 1: there are two columns named "name"'],
  ['dev: a\n007: [b]', 'Line 2: expected a name'],
  ['dev: a\n007: "b', 'Line 2: the quotation mark " is not closed'],
  ['dev,team-a', 'needs a header row'],
  ['name,namespace\n', 'assigns no namespace'],
  [' \n', 'is empty'],
  [Buffer.from(CSV, 'utf16le'), 'UTF-16 without a byte order mark'],
  [`dev: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, 'nested more than 64'],
  [Buffer.from('PK\x03\x04'), 'Save it as CSV'],
  [Buffer.alloc(10_000_001), 'over 10 MB'],
])('refuses with the cause: %#', (file, message) => expect(() => read(file)).toThrow(message));

test('any text is either read or refused with a message of ours', () => {
  const piece = fc.constantFrom(
    'name',
    'namespace',
    'dev',
    'a',
    ',',
    ';',
    '\n',
    '"',
    ': ',
    '- ',
    '[',
    ']',
    '{',
    '}',
    '&x ',
    '*x',
    '? ',
    ' ',
  );
  const property = fc.property(fc.array(piece, { maxLength: 14 }), (pieces) => {
    try {
      expect(Object.keys(read(pieces.join(''))).every((name) => KNOWN.has(name))).toBe(true);
    } catch (error) {
      if (!isAppError(error)) throw error;
    }
  });
  fc.assert(property, { seed: 3, numRuns: 3000 });
});

test('exported CSV has no live formula, whichever separator the spreadsheet splits on', () => {
  const cell = fc.string({ unit: fc.constantFrom(...'=+-@;,"\t\n a1') });
  const property = fc.property(fc.array(cell, { minLength: 1 }), (cells) => {
    const [row] = csvRows(toCsv([cells]), ',');
    expect(row.cells).toHaveLength(cells.length);
    for (const part of row.cells.flatMap((text) => text.split(/[;\t\n]/))) expect(part).not.toMatch(/^\s*[=+\-@]/);
  });
  fc.assert(property, { seed: 3, numRuns: 1000 });
});
