import { isMap, isSeq, parseDocument, type Document, type YAMLMap } from 'yaml';
import { AppError } from '../errors';
import { toYaml } from '../kube/manifest';

export interface KubeconfigEntry {
  name: string;
  cluster: object;
  user: object;
  /** For the context, unless it is in the file already and has one. */
  namespace?: string;
}

/** Every value is kept as the text that it is, so that nothing of the user's is read one way and written another. */
const VERBATIM = { schema: 'failsafe' } as const;
const isNothing = (value: unknown): boolean => [undefined, null, '', 'null', '~'].includes(value as string);
const nodeOf = (value: object): unknown => parseDocument(toYaml(value), VERBATIM).contents;

/** The namespace that a kubeconfig gives a context: empty if it gives none, and undefined if it lacks the context. */
export function namespaceOfContext(text: string, name: string): string | undefined {
  const entry = entryOf(parseDocument(text, VERBATIM), 'contexts', name);
  return entry && String(entry.getIn(['context', 'namespace']) ?? '');
}

/**
 * The arguments of the plugin of the user with this name. They are empty if there is no such plugin, and undefined if
 * no context, cluster or user has the name.
 */
export function pluginArgumentsOf(text: string, name: string): string[] | undefined {
  const file = parseDocument(text, VERBATIM);
  if (!['contexts', 'clusters', 'users'].some((list) => entryOf(file, list, name))) return undefined;
  const args = entryOf(file, 'users', name)?.getIn(['user', 'exec', 'args']);
  return isSeq(args) ? args.items.map(String) : [];
}

function entryOf(file: Document, list: string, name: string): YAMLMap | undefined {
  const entries = file.get(list);
  return isSeq(entries) ? entries.items.filter(isMap).find((each) => each.get('name') === name) : undefined;
}

/**
 * Adds or replaces one context and makes it the current one. Everything else stays, comments too. The client library's
 * export would drop comments and every field that it does not know, such as `tokenFile`.
 */
export function mergeKubeconfig(text: string, { name, cluster, user, namespace }: KubeconfigEntry): string {
  const file = parseDocument(text, VERBATIM);
  const fault = (cause: string): AppError => new AppError('Invalid', `It is not a kubeconfig: ${cause}`);
  if (file.errors[0]) throw fault(file.errors[0].message.split('\n')[0]?.replace(/:$/, '.') ?? '');
  if (isNothing(file.toJS())) Object.assign(file, { contents: nodeOf({ apiVersion: 'v1', kind: 'Config' }) });
  if (!isMap(file.contents)) throw fault('it holds no mapping.');
  if ((file.get('kind') ?? 'Config') !== 'Config') throw fault(`its kind is "${String(file.get('kind'))}".`);

  function put(list: string, key: string, fields: object, kept?: string): void {
    if (isNothing(file.get(list))) file.set(list, nodeOf([]));
    const entries = file.get(list);
    if (!isSeq(entries)) throw fault(`"${list}" is not a list.`);
    if (entries.items.length === 0) entries.flow = false;
    const index = entries.items.findIndex((entry) => isMap(entry) && entry.get('name') === name);
    const earlier = kept && index >= 0 && entries.getIn([index, key, kept]);
    entries.set(
      index < 0 ? entries.items.length : index,
      nodeOf({ name, [key]: { ...fields, ...(earlier ? { [kept]: earlier } : {}) } }),
    );
  }
  put('clusters', 'cluster', cluster);
  put('users', 'user', user);
  put('contexts', 'context', { cluster: name, user: name, ...(namespace && { namespace }) }, 'namespace');
  file.set('current-context', name);
  return file.toString({ lineWidth: 0, indentSeq: false });
}
