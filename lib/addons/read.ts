import { JSONStringify } from 'json-with-bigint';
import { isCollection } from 'yaml';
import { RESERVED_NAMESPACE } from '../access/request';
import { AppError, isAppError, orUndefined } from '../errors';
import { decodeText, isArchive, lineError } from '../files/text';
import { asDocuments, jsonOf, readYaml, type YamlFile } from '../files/yaml';
import { byteLength } from '../fit';
import { isMap } from '../json';
import { KPLANE_NAMESPACE } from '../kplane';
import type { CustomResourceDefinition } from '../kube/core';
import { labelFault } from '../kube/dns';
import { RBAC_GROUP } from '../kube/resources';
import { count } from '../numbers';
import { addonLabel, isAddonLabel, withoutCreationMark } from '../schemas/addon';
import { grantsOf, type Content } from '../snapshots/contents';
import { checkAddonSize, MAX_ADDON_BYTES, MAX_ADDON_OBJECTS } from './limits';
import { describeObject, groupKindOf, identityOf, isCrd, type AddonObject } from './objects';

/** The API server refuses a larger request. */
const MAX_OBJECT_BYTES = 3 * 2 ** 20;
const API_VERSION = /^([a-z0-9][a-z0-9.-]{0,252}\/)?[a-z][a-z0-9-]{0,62}$/;
const KIND = /^[A-Z][A-Za-z0-9-]{0,62}$/;
const NAME = /^(?!\.\.?$)[^/%\p{Cc}]{1,253}$/u;

const CLOSED_NAMESPACES = new Map([
  [KPLANE_NAMESPACE, "holds the control plane's own credentials"],
  [RESERVED_NAMESPACE, 'may be shared between tenants on kplane'],
]);

export interface AddonSource {
  name: string;
  /** `place` says where a file is kept, such as `ConfigMap crds, key all.yaml`. */
  files: { place?: string; bytes: Uint8Array }[];
}

export const sizeOf = ({ files }: AddonSource): number => files.reduce((sum, { bytes }) => sum + bytes.length, 0);

/** The objects of an add-on, each ready to be applied. An error names the file, the document and the line. */
export function readAddon(source: AddonSource): AddonObject[] {
  checkAddonSize(sizeOf(source));
  const objects = new Map<string, AddonObject>();
  for (const { place, bytes } of source.files) {
    let number = 1;
    try {
      if (isArchive(bytes)) throw new AppError('Invalid', 'This is an archive. Render it to YAML first.');
      const file = readYaml(asDocuments(decodeText(bytes)), { maxBytes: MAX_ADDON_BYTES });
      for (const { contents } of file.documents) {
        for (const [content, line] of itemsIn(jsonOf(contents, file.lineOf, { keepsBigints: true }), contents, file)) {
          const object = objectOf(content, source.name, line);
          if (objects.has(identityOf(object)))
            throw lineError(line, `the ${describeObject(object)} is given twice. Remove one`);
          if (objects.set(identityOf(object), object).size > MAX_ADDON_OBJECTS)
            throw lineError(line, `an add-on can hold ${count(MAX_ADDON_OBJECTS)} objects. Divide it`, 'TooLarge');
        }
        number++;
      }
    } catch (error) {
      if (!isAppError(error)) throw error;
      const { code, message, details } = error;
      const document = place ? `${place}, document ${number}` : `Document ${number}`;
      const placed = details.line
        ? message.replace(/^Line/, `${document}, line`)
        : [place ?? [], message].flat().join(': ');
      throw new AppError(code, placed, { ...details, field: 'manifests' });
    }
  }
  // A render that failed leaves an empty file, which must not take everything out of the fleet.
  if (objects.size === 0)
    throw new AppError('Invalid', 'The manifests hold no object. Add one, or delete the add-on.', {
      field: 'manifests',
    });
  return [...objects.values()];
}

/** Opens each `List`, as kubectl does. */
function* itemsIn(value: unknown, node: unknown, file: YamlFile): Generator<[content: unknown, line: number]> {
  const child = (key: string | number): unknown => (isCollection(node) && node.get(key, true)) || node;
  if (Array.isArray(value)) for (const [index, item] of value.entries()) yield* itemsIn(item, child(index), file);
  else if (isMap(value) && String(value.kind).endsWith('List') && 'items' in value)
    yield* itemsIn(value.items, child('items'), file);
  else if (value !== null) yield [value, file.lineOf(node)];
}

function objectOf(content: unknown, addon: string, line: number): AddonObject {
  const refuse = (fault: string): AppError => lineError(line, fault);
  const text = (value: unknown, pattern: RegExp, field: string, example: string): string => {
    if (typeof value === 'string' && pattern.test(value)) return value;
    const found = value === undefined || value === null ? '' : `, and has ${JSONStringify(value).slice(0, 80)}`;
    const advice = isMap(value) ? '. If the file is a template, render it first' : '';
    throw refuse(`this object needs ${field}, such as "${example}"${found}${advice}`);
  };
  const map = (value: unknown, field: string): Record<string, unknown> => {
    if (value === undefined || value === null || isMap(value)) return value ?? {};
    throw refuse(`${field} must be a map`);
  };
  if (!isMap(content)) throw refuse('expected a Kubernetes object here, with apiVersion, kind and metadata');
  const apiVersion = text(content.apiVersion, API_VERSION, 'an apiVersion', 'apps/v1');
  const kind = text(content.kind, KIND, 'a kind', 'Deployment');
  const given = map(content.metadata, 'metadata');
  const name = text(given.name, NAME, 'text for its metadata.name', 'widgets');
  const namespace = given.namespace === '' ? undefined : (given.namespace ?? undefined);
  if (namespace !== undefined && typeof namespace !== 'string') throw refuse('put metadata.namespace in quotes');
  const fault = namespace && labelFault(namespace);
  if (fault) throw refuse(`metadata.namespace ${fault}`);

  const type = groupKindOf({ apiVersion, kind });
  const home = type === 'Namespace' ? name : (namespace ?? '');
  if (CLOSED_NAMESPACES.has(home))
    throw refuse(`the namespace "${home}" ${CLOSED_NAMESPACES.get(home)}, so an add-on cannot use it. Choose another`);
  const annotations = map(given.annotations, 'metadata.annotations');
  if ('helm.sh/hook' in annotations && !/install|upgrade/.test(String(annotations['helm.sh/hook'])))
    throw refuse(
      'this is a Helm hook for tests, rollbacks or deletion, which would run at once. Render with --no-hooks',
    );
  if (Array.isArray(given.ownerReferences) && given.ownerReferences.length > 0)
    throw refuse('ownerReferences name objects of one cluster by their UID. Remove them');

  const labels = Object.entries(map(given.labels, 'metadata.labels')).filter(([key]) => !isAddonLabel(key));
  const isAggregated = type === `ClusterRole.${RBAC_GROUP}` && Boolean(content.aggregationRule);
  // What a server writes is left out, so that the output of "kubectl get" can be used as it is.
  const json = JSONStringify({
    ...content,
    metadata: {
      name,
      namespace,
      labels: Object.fromEntries([...labels, [addonLabel(addon), 'true']]),
      annotations: withoutCreationMark(annotations),
      finalizers: given.finalizers ?? undefined,
    },
    status: undefined,
    // Kubernetes fills in these rules, so stating them would be a conflict for ever.
    ...(isAggregated && { rules: undefined }),
  });
  if (byteLength(json) > MAX_OBJECT_BYTES)
    throw lineError(line, 'this object is over 3 MB, which Kubernetes refuses. Make it smaller', 'TooLarge');

  const isBinding = /^(Cluster)?RoleBinding\.rbac\./.test(type);
  if (isBinding && !(isMap(content.roleRef) && [content.subjects ?? []].flat().every(isMap)))
    throw refuse('a binding needs a roleRef, and a list of subjects');
  const subjects = [content.subjects ?? []].flat();
  const binding = { ...content, subjects } as unknown as Content;
  const grants = isBinding ? grantsOf(`${kind.toLowerCase()}s.${RBAC_GROUP}`, binding) : undefined;
  const isSecret =
    type === 'Secret' && Object.keys({ ...(content.data ?? {}), ...(content.stringData ?? {}) }).length > 0;
  const serves = isCrd({ apiVersion, kind }) ? servedBy(content) : undefined;
  return { apiVersion, kind, namespace, name, json, serves, grants, isSecret: isSecret || undefined };
}

/** A CRD of the wrong shape is left for the API server to refuse. */
function servedBy(crd: object): AddonObject['serves'] {
  return orUndefined(() => {
    const { group, names, versions } = (crd as CustomResourceDefinition).spec;
    const version = versions.find(({ served }) => served);
    return version && { apiVersion: `${group}/${version.name}`, kind: String(names.kind) };
  });
}
