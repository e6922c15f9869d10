import { isAlias, isMap, isScalar, isSeq, type Document, type YAMLMap } from 'yaml';
import { AppError } from '../../errors';
import { findTable } from '../../files/csv';
import { decodeText, isArchive, lineError, Mistakes } from '../../files/text';
import { readYaml, type YamlFile } from '../../files/yaml';
import { labelFault } from '../../kube/dns';

const MAX_BYTES = 10_000_000;

/** Call it with a file's size before reading the file. */
export function checkMappingSize(bytes: number): void {
  if (bytes > MAX_BYTES) throw new AppError('TooLarge', 'The mapping file is over 10 MB.');
}

function decode(bytes: Uint8Array): string {
  if (isArchive(bytes)) {
    throw new AppError('Invalid', 'The mapping file is a workbook or an archive. Save it as CSV.');
  }
  // A spreadsheet may save its other columns in a legacy encoding.
  return decodeText(bytes, { fatal: false });
}

const quote = (text: string): string => JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);

/**
 * Reads a CSV, YAML or JSON file that assigns namespaces to the `known` control planes. A row with no namespace
 * assigns nothing, so an exported file can be filled in bit by bit.
 */
export function readMapping(bytes: Uint8Array, known: ReadonlySet<string>): Record<string, string> {
  checkMappingSize(bytes.length);
  const text = decode(bytes);
  const entries = tableEntries(text) ?? documentEntries(text, MAX_BYTES);
  if (!entries) {
    const expected = 'a header row with "name" and "namespace", or YAML or JSON that maps names to namespaces';
    throw new AppError('Invalid', `The mapping file ${text.trim() ? `needs ${expected}` : 'is empty'}.`);
  }

  const lines = new Map<string, number>();
  const mistakes = new Mistakes();
  for (const { line, name, namespace } of entries) {
    if (!name) mistakes.add(line, 'the name is missing');
    else if (!known.has(name)) mistakes.add(line, `there is no cluster-scoped control plane named ${quote(name)}`);
    if (!namespace) continue;
    const earlier = lines.get(name);
    if (!earlier) lines.set(name, line);
    else if (known.has(name)) mistakes.add(line, `${quote(name)} was already assigned on line ${earlier}`);
    const fault = labelFault(namespace);
    if (fault) mistakes.add(line, `the namespace ${quote(namespace)} ${fault}`);
  }
  mistakes.throwIfAny();
  if (lines.size === 0) throw new AppError('Invalid', 'The mapping file assigns no namespace.');
  return Object.fromEntries(
    entries.filter(({ namespace }) => namespace).map(({ name, namespace }) => [name, namespace]),
  );
}

/** One assignment as it was written, not yet checked. */
interface Entry {
  line: number;
  name: string;
  namespace: string;
}

const HEADINGS = ['name', 'namespace'];

/** The rows under the first line that has the two headings, or undefined if there is no such line. */
function tableEntries(text: string): Entry[] | undefined {
  const [header, ...rows] = findTable(text, (headings) => HEADINGS.every((each) => headings.includes(each))) ?? [];
  if (!header) return undefined;
  const headings = header.cells.map((cell) => cell.toLowerCase());
  const columns = HEADINGS.map((heading) => {
    const column = headings.indexOf(heading);
    if (column !== headings.lastIndexOf(heading))
      throw lineError(header.line, `there are two columns named "${heading}"`);
    return column;
  });
  return rows.map(({ line, cells }) => {
    const [name = '', namespace = ''] = columns.map((column) => cells[column]);
    return { line, name, namespace };
  });
}

/**
 * YAML or JSON: a map from name to namespace or a list of `{name, namespace}`, bare or under `assignments`.
 * Undefined if the text is neither a map nor a list.
 */
function documentEntries(text: string, maxBytes: number): Entry[] | undefined {
  const file = readYaml(text, { maxBytes, asTyped: true });
  const documents = [...file.documents];
  return documents.length > 0 ? documents.flatMap((document) => entriesOf(document, file)) : undefined;
}

function entriesOf(document: Document, { lineOf }: YamlFile): Entry[] {
  const textOf = (node: unknown): string => {
    const value = isAlias(node) ? node.resolve(document) : node;
    if (!value) return '';
    if (!isScalar(value)) throw lineError(lineOf(node), 'expected a name here, and found a list or a map');
    return value.type === 'PLAIN' && /^(null|~)$/i.test(String(value.value)) ? '' : String(value.value).trim();
  };
  const field = (map: YAMLMap, name: string): unknown => {
    const [first, second] = map.items.filter(({ key }) => textOf(key).toLowerCase() === name);
    if (second) throw lineError(lineOf(second.key), `"${name}" is given twice`);
    return first?.value;
  };

  const nested = isMap(document.contents) ? field(document.contents, 'assignments') : undefined;
  const root = isMap(nested) || isSeq(nested) ? nested : document.contents;
  if (isMap(root)) {
    return root.items.map(({ key, value }) => ({ line: lineOf(key), name: textOf(key), namespace: textOf(value) }));
  }
  return (isSeq(root) ? root.items : []).map((item) => {
    if (!isMap(item)) throw lineError(lineOf(item), 'expected an item with "name" and "namespace"');
    return { line: lineOf(item), name: textOf(field(item, 'name')), namespace: textOf(field(item, 'namespace')) };
  });
}
