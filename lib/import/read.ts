import { isCollection, isPair } from 'yaml';
import { AppError } from '../errors';
import { decodeText, isArchive, lineError } from '../files/text';
import { asDocuments, jsonOf, readYaml, type YamlFile } from '../files/yaml';
import { isMap } from '../json';
import { count } from '../numbers';
import { checkImportSize, IN_PARTS, MAX_IMPORT_OBJECTS, type Manifest } from './api';
import { readTeams } from './teams';

const MAX_DOCUMENT_BYTES = 1_000_000;
/** Of one map. An error about a later key is given the map's own line. */
const KEYS_LOCATED = 100;
/** Longer than any field that an error names. */
const MAX_FIELD_LENGTH = 500;

/** The objects in YAML or JSON of any number of documents, with each `List` opened, or in a spreadsheet of teams. */
export function readManifests(bytes: Uint8Array): Manifest[] {
  checkImportSize(bytes.length);
  if (isArchive(bytes)) throw new AppError('Invalid', 'This is a workbook or an archive. Save a spreadsheet as CSV.');
  const text = decodeText(bytes);
  const manifests: Manifest[] = [];
  for (const manifest of (text.includes('apiVersion') ? undefined : readTeams(text)) ?? documentObjects(text)) {
    if (manifests.push(manifest) > MAX_IMPORT_OBJECTS)
      throw new AppError('TooLarge', `The file is over the limit of ${count(MAX_IMPORT_OBJECTS)} objects. ${IN_PARTS}`);
  }
  if (manifests.length === 0) throw new AppError('Invalid', 'There is no object in this file.');
  return manifests;
}

function* documentObjects(text: string): Generator<Manifest> {
  const file = readYaml(asDocuments(text), { maxBytes: MAX_DOCUMENT_BYTES });
  for (const { contents } of file.documents)
    yield* objectsIn(withoutNulls(jsonOf(contents, file.lineOf)), contents, file);
}

/** The line of a field, or of the nearest thing around it that the file has. */
export function lineOf({ lines }: Manifest, field = ''): number {
  const path = field.split(/[.[\]]+/).filter(Boolean);
  while (path.length > 0 && !lines.has(path.join('.'))) path.pop();
  return lines.get(path.join('.')) ?? 1;
}

/** Kubernetes treats a null field as an absent one, and `kubectl -o yaml` writes some. A null label is an empty one. */
function withoutNulls(value: unknown, field = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item) ?? null);
  if (!isMap(value)) return value ?? undefined;
  const empty = field === 'labels' || field === 'annotations' ? '' : undefined;
  const entries = Object.entries(value).map(([key, inner]) => [key, withoutNulls(inner, key) ?? empty]);
  return Object.fromEntries(entries.filter(([, inner]) => inner !== undefined));
}

function objectsIn(value: unknown, node: unknown, file: YamlFile): Manifest[] {
  const child = (key: string | number): unknown => (isCollection(node) && node.get(key, true)) || node;
  if (value === undefined) return [];
  if (Array.isArray(value)) return value.flatMap((item, index) => objectsIn(item, child(index), file));
  if (typeof value !== 'object' || value === null)
    throw lineError(
      file.lineOf(node),
      'expected a Kubernetes object here, with apiVersion, kind and metadata, or a CSV header with "organisation" and another column',
    );

  const content = value as Record<string, unknown>;
  if (isList(content)) return objectsIn(content.items, child('items'), file);
  if (content.kind === 'List') throw lineError(file.lineOf(node), 'a List must hold its objects under "items"');
  return [{ content, lines: new Map([['', file.lineOf(node)], ...linesIn(node, '', file)]) }];
}

/** Its items make a list, as for kubectl, whatever its kind is called. One without any must hold nothing else either. */
function isList({ items, ...rest }: Record<string, unknown>): boolean {
  if (Array.isArray(items)) return rest.spec === undefined;
  const isBare = Object.keys(rest).every((key) => ['apiVersion', 'kind', 'metadata'].includes(key));
  return items === undefined && isBare && typeof rest.kind === 'string' && rest.kind.endsWith('List');
}

function* linesIn(node: unknown, prefix: string, file: YamlFile): Generator<[string, number]> {
  if (!isCollection(node) || prefix.length > MAX_FIELD_LENGTH) return;
  for (const [index, item] of node.items.entries()) {
    if (isPair(item) && index === KEYS_LOCATED) return;
    const path = prefix + (isPair(item) ? String(item.key) : index);
    yield [path, file.lineOf(isPair(item) ? item.key : item)];
    yield* linesIn(isPair(item) ? item.value : item, `${path}.`, file);
  }
}
