import { isAlias, isMap, isScalar, isSeq, type Document, type YAMLMap } from 'yaml';
import { findTable } from '../../files/csv';
import { lineError } from '../../files/text';
import { readYaml, type YamlFile } from '../../files/yaml';

/** One assignment as it was written, not yet checked. */
export interface Entry {
  line: number;
  name: string;
  namespace: string;
}

const HEADINGS = ['name', 'namespace'];

/** The rows under the first line that has the two headings, or undefined if there is no such line. */
export function tableEntries(text: string): Entry[] | undefined {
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
export function documentEntries(text: string, maxBytes: number): Entry[] | undefined {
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
