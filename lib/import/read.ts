import { isCollection, isPair, type Document } from 'yaml';
import { AppError, messageOf } from '../errors';
import { decodeText, lineError } from '../files/text';
import { readYaml, type YamlFile } from '../files/yaml';
import { checkImportSize, MAX_IMPORT_BYTES } from './api';

const MAX_OBJECTS = 2_000;
/** Longer than any field that an error names. */
const MAX_FIELD_LENGTH = 500;

/** One object of a file, not yet checked. It is plain data, so that a worker can send it. */
export interface Manifest {
  content: Record<string, unknown>;
  /** The line of each field by its dotted path, and of the object itself by the empty one. */
  lines: Map<string, number>;
}

/** The objects in YAML or JSON of any number of documents, with each `List` opened. */
export function readManifests(bytes: Uint8Array): Manifest[] {
  checkImportSize(bytes.length);
  const file = readYaml(asDocuments(decodeText(bytes)), { maxBytes: MAX_IMPORT_BYTES });
  const manifests = file.documents.flatMap((document) => objectsIn(valueOf(document, file), document.contents, file));
  if (manifests.length === 0) throw new AppError('Invalid', 'There is no object in this file.');
  if (manifests.length > MAX_OBJECTS)
    throw new AppError('TooLarge', `The file has ${manifests.length} objects, and the limit is ${MAX_OBJECTS}.`);
  return manifests;
}

/** The line of a field, or of the nearest thing around it that the file has. */
export function lineOf({ lines }: Manifest, field = ''): number {
  const path = field.split(/[.[\]]+/).filter(Boolean);
  while (path.length > 0 && !lines.has(path.join('.'))) path.pop();
  return lines.get(path.join('.')) ?? 1;
}

/** Blanks a Markdown fence, and parts JSON objects that follow one another as jq prints them. No line moves. */
function asDocuments(text: string): string {
  const unfenced = text.replace(/^```\w*[ \t]*$/gm, '');
  return /^\s*\{/.test(unfenced) ? unfenced.replace(/\}(\s*\n)\{/g, '}$1--- {') : unfenced;
}

/** As plain JSON. Kubernetes treats a null field as an absent one, and `kubectl -o yaml` writes some. */
function valueOf(document: Document, file: YamlFile): unknown {
  try {
    const text = JSON.stringify(document.toJS({ maxAliasCount: -1 }));
    return JSON.parse(text, function (this: unknown, _, value: unknown) {
      return value === null && !Array.isArray(this) ? undefined : value;
    });
  } catch (error) {
    throw lineError(file.lineOf(document.contents), `this cannot be read (${messageOf(error)})`);
  }
}

function objectsIn(value: unknown, node: unknown, file: YamlFile): Manifest[] {
  const child = (key: string | number): unknown => (isCollection(node) && node.get(key, true)) || node;
  if (value === undefined) return [];
  if (Array.isArray(value)) return value.flatMap((item, index) => objectsIn(item, child(index), file));
  if (typeof value !== 'object' || value === null)
    throw lineError(file.lineOf(node), 'expected a Kubernetes object here, with apiVersion, kind and metadata');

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
    const path = prefix + (isPair(item) ? String(item.key) : index);
    yield [path, file.lineOf(isPair(item) ? item.key : item)];
    yield* linesIn(isPair(item) ? item.value : item, `${path}.`, file);
  }
}
